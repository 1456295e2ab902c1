package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.wire.AddressVector;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Shows a send WQE and its slots of the extended SGE ring. */
public final class WqeDump {
    /** The end of the fields that {@link SendHeader} has. */
    private static final int HEADER = 20;

    private final AddressSpace rings;
    private final QpLayout layout;
    private final EntryDump wqe;
    private final WqeCopy copy = new WqeCopy();
    private final SendHeader header = copy.header;

    private WqeDump(AddressSpace rings, QpLayout layout, int index) {
        this.rings = rings;
        this.layout = layout;
        this.wqe = new EntryDump(rings, layout.send(), index);
        copy.load(rings, layout.send(), index);
    }

    public static EntryDump of(AddressSpace rings, QpLayout layout, int index) {
        WqeDump dump = new WqeDump(rings, layout, index);
        dump.decode();
        return dump.wqe;
    }

    private void decode() {
        WqeOpcode opcode = WqeOpcode.ofCode(header.opcode());
        boolean hasData = opcode != null && opcode != WqeOpcode.BIND && opcode != WqeOpcode.FAST_REGISTER;
        String name = opcode == null ? RingDump.UNKNOWN : opcode.operationName();
        SegmentDump control = wqe.summary(name)
                .segment("ctrl", 0, hasData ? HEADER : Integer.BYTES)
                .bit("owner", Owner.BIT.isSet(wqe.bytes))
                .code("opcode", name, header.opcode())
                .flag("SIGNALED", header.signaled())
                .flag("FENCE", header.fence())
                .flag("STRONG_ORDER", header.strongOrder())
                .flag("SOLICITED", header.solicited())
                .flag("INLINE", header.inline());
        if (opcode == null || !hasData) {
            keyOperation(opcode);
        } else if (layout.datagram()) {
            datagram(opcode, control);
        } else {
            connected(opcode, control);
        }
    }

    private void keyOperation(@Nullable WqeOpcode opcode) {
        Mapping mapping = new Mapping();
        if (opcode == WqeOpcode.BIND) {
            copy.bind.read(mapping);
            rest("bind", Integer.BYTES).bind(mapping).number("type", mapping.type2 ? 2 : 1);
        } else if (opcode == WqeOpcode.FAST_REGISTER) {
            copy.fastRegister.read(mapping);
            rest("fastreg", Integer.BYTES)
                    .fastRegister(mapping)
                    .number("pages", copy.fastRegister.pageCount())
                    .hex("page_list", copy.fastRegister.pageList());
        } else {
            rest("unused", Integer.BYTES);
        }
    }

    private void datagram(WqeOpcode opcode, SegmentDump control) {
        AddressVector to = new AddressVector();
        copy.datagram.read(to);
        rest("dgram", HEADER)
                .destination(to)
                .number("dqpn", copy.datagram.remoteQp())
                .hex("qkey", copy.datagram.qkey());
        control.number("pd", copy.datagram.pd());
        if (!header.inline() || header.inlineInExt()) {
            sizes(control).data();
        } else {
            byte[] inline = new byte[Math.min(copy.datagram.inlineLength(), DatagramWqe.MAX_INLINE)];
            for (int at = 0; at < inline.length; at++) {
                inline[at] = wqe.bytes.getByte(DatagramWqe.offsetOfInlineByte(at));
            }
            control.number("length", copy.datagram.inlineLength())
                    .text("inline", HexFormat.of().formatHex(inline));
        }
        immediate(opcode, control);
    }

    private void connected(WqeOpcode opcode, SegmentDump control) {
        sizes(control).immediate(opcode, control);
        SegmentDump remote =
                wqe.segment(opcode.hasRemoteAddress() ? "raddr" : "unused", HEADER, ConnectedWqe.DATA - HEADER);
        if (opcode.hasRemoteAddress()) {
            remote.hex("rkey", copy.connected.rkey()).hex("remote_addr", copy.connected.remoteAddress());
        }
        if (opcode.isAtomic()) {
            atomic(opcode);
        } else {
            data();
        }
    }

    private WqeDump sizes(SegmentDump control) {
        control.number("length", header.length())
                .number("sge_num", header.count())
                .number("ext_start", header.extStart())
                .flag("INLINE_IN_EXT", header.inlineInExt());
        return this;
    }

    private void immediate(WqeOpcode opcode, SegmentDump control) {
        if (opcode.hasImmediate() || opcode.invalidates()) {
            control.hex(opcode.hasImmediate() ? "imm" : "invalidate_rkey", header.immediateOrKey());
        }
    }

    private void atomic(WqeOpcode opcode) {
        dataSegment(0);
        SegmentDump operands = rest("atomic", ConnectedWqe.DATA + DataSegment.LENGTH)
                .hex(opcode.compares() ? "swap" : "add", copy.connected.swapOrAdd());
        if (opcode.compares()) {
            operands.hex("compare", copy.connected.compare());
        }
        if (opcode.isMasked() && loadExt(1) == 1) {
            SegmentDump masks =
                    ext("masks", 0, 1).hex(opcode.compares() ? "swap_mask" : "boundaries", copy.masks.swapMask());
            if (opcode.compares()) {
                masks.hex("compare_mask", copy.masks.compareMask());
            }
        }
    }

    private void data() {
        if (header.inline() && !header.inlineInExt()) {
            rest("inline", ConnectedWqe.DATA).number("length", header.length());
            return;
        }
        int inWqe = header.inline() ? 0 : Math.min(header.count(), layout.segmentsInWqe());
        for (int index = 0; index < inWqe; index++) {
            dataSegment(index);
        }
        if (inWqe < layout.segmentsInWqe()) {
            rest("unused", ConnectedWqe.DATA + inWqe * DataSegment.LENGTH);
        }
        int slots = loadExt(header.count() - inWqe);
        if (header.inline()) {
            ext("inline", 0, slots).number("length", header.length());
            return;
        }
        for (int slot = 0; slot < slots; slot++) {
            copy.segment(layout, inWqe + slot).describe(ext("data", slot, 1));
        }
    }

    private void dataSegment(int index) {
        DataSegment data = copy.segment(layout, index);
        data.describe(wqe.segment("data", data.offset(), DataSegment.LENGTH));
    }

    /** The extended ring has room for a whole lap of WQEs, so the slots of one that is in the ring are intact. */
    private int loadExt(int claimed) {
        int slots = Math.min(claimed, layout.extPerWqe());
        if (slots > 0) {
            copy.loadExt(rings, layout.ext(), header.extStart(), slots * DataSegment.LENGTH);
        }
        return slots;
    }

    private SegmentDump ext(String name, int first, int slots) {
        return wqe.elsewhere(name, copy.ext, first * DataSegment.LENGTH, slots * DataSegment.LENGTH)
                .number("ext_slot", layout.ext().slotOf(header.extStart() + first));
    }

    private SegmentDump rest(String name, int from) {
        return wqe.segment(name, from, SendHeader.WQE_LENGTH - from);
    }
}
