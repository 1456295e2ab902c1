package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/** Shows WQEs segment by segment. */
public final class WqeDump {
    private WqeDump() {}

    /**
     * Decodes a send WQE whose first word is intact.
     *
     * @param stampedFrom the offset from which the chunks of a consumed WQE have been stamped, if they have
     */
    public static EntryDump send(EntryDump wqe, QpLayout layout, int stampedFrom) {
        ControlSegment control = wqe.view(new ControlSegment(), 0);
        WqeOpcode opcode = WqeOpcode.ofCode(control.opcode());
        int size = Math.min(control.size(), wqe.bytes.capacity());
        control(wqe, control, opcode, layout.format());
        if (opcode == null) {
            return wqe;
        }
        int data = layout.format() == WqeFormat.CONNECTED ? connected(wqe, opcode) : datagram(wqe, layout);
        dataSegments(wqe, data, Math.min(size, stampedFrom));
        if (stampedFrom < size) {
            stamps(wqe, stampedFrom, size)
                    .note("Stamped for the next lap from byte %d on, so the rest is not decoded.", stampedFrom);
        }
        return wqe;
    }

    /** Chunks whose first word has been replaced. */
    public static EntryDump stamps(EntryDump wqe, int from, int to) {
        for (int at = from; at < to; at += SqGeometry.CHUNK) {
            wqe.segment("stamped", at, Math.min(SqGeometry.CHUNK, to - at)).hex("stamp", wqe.bytes.getInt(at));
        }
        return wqe;
    }

    /** The scatter list that starts at an offset. */
    public static EntryDump receive(EntryDump wqe, int start, int maxSge) {
        for (int sge = 0; sge < maxSge; sge++) {
            DataSegment data = wqe.view(new DataSegment(), start + sge * DataSegment.LENGTH);
            wqe.segment(data.endsList() ? "end" : "data", data.offset(), DataSegment.LENGTH)
                    .sge(data.byteCount(), data.lkey(), data.address());
            if (data.endsList()) {
                break;
            }
        }
        return wqe.summary("RECV");
    }

    private static void control(EntryDump wqe, ControlSegment control, @Nullable WqeOpcode opcode, WqeFormat format) {
        String name =
                opcode != null ? opcode.operationName() : control.opcode() == WqeOpcode.NOP ? "NOP" : RingDump.UNKNOWN;
        SegmentDump fields = wqe.summary(name)
                .segment("ctrl", 0, ControlSegment.LENGTH)
                .bit("owner", control.firstWordHas(ControlSegment.OWNER))
                .code("opcode", name, control.opcode())
                .number("ds", control.size() / DataSegment.LENGTH)
                .flag("NEC", control.firstWordHas(ControlSegment.NO_ERROR_COMPLETION))
                .flag("FENCE", control.fence())
                .flag("SIGNALED", control.signaled());
        if (format == WqeFormat.MLX) {
            // All else is in the packet's own headers.
            return;
        }
        fields.flag("STRONG_ORDER", (control.flags() & ControlSegment.STRONG_ORDER) != 0)
                .flag("SOLICITED", (control.flags() & ControlSegment.SOLICITED) != 0);
        if (opcode != null && opcode.hasImmediate()) {
            fields.hex("imm", control.immediate());
        } else if (opcode == WqeOpcode.SEND_INVALIDATE) {
            fields.hex("invalidate_rkey", control.immediate());
        }
    }

    /** This and the next return where the data starts. */
    private static int connected(EntryDump wqe, WqeOpcode opcode) {
        int at = ControlSegment.LENGTH;
        Mapping mapping = new Mapping();
        switch (opcode.shape()) {
            case SEND -> {}
            case RDMA, ATOMIC, MASKED_ATOMIC -> remote(wqe, opcode);
            case LOCAL_INVALIDATE ->
                wqe.segment("inval", at, LocalInvalidateSegment.LENGTH)
                        .hex("key", wqe.view(new LocalInvalidateSegment(), at).key());
            case BIND -> {
                wqe.view(new BindSegment(), at).read(mapping);
                wqe.segment("bind", at, BindSegment.LENGTH).bind(mapping).number("type", mapping.type2 ? 2 : 1);
            }
            case FAST_REGISTER -> {
                FastRegisterSegment request = wqe.view(new FastRegisterSegment(), at);
                request.read(mapping);
                wqe.segment("fastreg", at, FastRegisterSegment.LENGTH)
                        .fastRegister(mapping)
                        .hex("page_list", request.pageList());
            }
        }
        return opcode.dataOffset();
    }

    private static int datagram(EntryDump wqe, QpLayout layout) {
        if (layout.format() == WqeFormat.MLX) {
            return ControlSegment.LENGTH;
        }
        DatagramSegment datagram = wqe.view(new DatagramSegment(), ControlSegment.LENGTH);
        AddressVector to = new AddressVector();
        datagram.read(layout.link(), to);
        wqe.segment("dgram", datagram.offset(), DatagramSegment.LENGTH)
                .number("pd", datagram.pd())
                .destination(to)
                .number("dqpn", datagram.remoteQp())
                .hex("qkey", datagram.qkey());
        return datagram.offset() + DatagramSegment.LENGTH;
    }

    private static void remote(EntryDump wqe, WqeOpcode opcode) {
        RemoteAddressSegment remote = wqe.view(new RemoteAddressSegment(), ControlSegment.LENGTH);
        wqe.segment("raddr", remote.offset(), RemoteAddressSegment.LENGTH)
                .hex("remote_addr", remote.address())
                .hex("rkey", remote.rkey());
        if (!opcode.isAtomic()) {
            return;
        }
        AtomicSegment atomic = wqe.view(new AtomicSegment(), remote.offset() + RemoteAddressSegment.LENGTH);
        SegmentDump fields = wqe.segment("atomic", atomic.offset(), opcode.dataOffset() - atomic.offset());
        switch (opcode) {
            case FETCH_ADD -> fields.hex("add", atomic.swapOrAdd());
            case MASKED_FETCH_ADD -> fields.hex("add", atomic.swapOrAdd()).hex("boundaries", atomic.compare());
            default -> fields.hex("swap", atomic.swapOrAdd()).hex("compare", atomic.compare());
        }
        if (opcode == WqeOpcode.MASKED_COMPARE_SWAP) {
            fields.hex("swap_mask", atomic.swapMask()).hex("compare_mask", atomic.compareMask());
        }
    }

    private static void dataSegments(EntryDump wqe, int start, int end) {
        for (int at = start; at < end; ) {
            DataSegment data = wqe.view(new DataSegment(), at);
            int length = DataSegment.LENGTH;
            if (data.isInline()) {
                length = Sizes.align(DataSegment.INLINE_HEADER + Math.min(data.inlineLength(), end - at), length);
                wqe.segment("inline", at, Math.min(length, end - at)).number("length", data.inlineLength());
            } else {
                wqe.segment("data", at, length).sge(data.byteCount(), data.lkey(), data.address());
            }
            at += length;
        }
    }
}
