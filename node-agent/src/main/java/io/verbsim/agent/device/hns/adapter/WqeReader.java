package io.verbsim.agent.device.hns.adapter;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.hns.format.ConnectedWqe;
import io.verbsim.agent.device.hns.format.DataSegment;
import io.verbsim.agent.device.hns.format.DatagramWqe;
import io.verbsim.agent.device.hns.format.FastRegisterWqe;
import io.verbsim.agent.device.hns.format.HnsLimits;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.device.hns.format.SendHeader;
import io.verbsim.agent.device.hns.format.WqeCopy;
import io.verbsim.agent.device.hns.format.WqeOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WrOpcode;
import org.jspecify.annotations.Nullable;

/**
 * Decodes send WQEs. It works on a private copy, so a driver cannot change a WQE between a check and its use, and it
 * reads no field that the opcode has no use for, since drivers leave those stale.
 */
public final class WqeReader {
    private final WqeCopy copy = new WqeCopy();
    private final SendHeader header = copy.header;

    /** Decodes the WQE at an index. One with a defect has no data. */
    void read(AddressSpace rings, QpLayout layout, int index, SendWqe wqe) {
        copy.load(rings, layout.send(), index);
        WqeOpcode opcode = WqeOpcode.ofCode(header.opcode());
        wqe.opcode = opcode == null ? WrOpcode.WR_OPCODE_SEND : opcode.operation();
        wqe.signaled = header.signaled() || layout.signalAll();
        wqe.solicited = header.solicited();
        wqe.strongOrder = !layout.datagram() && header.strongOrder();
        wqe.fence = wqe.strongOrder || (!layout.datagram() && header.fence());
        wqe.immediate = header.immediateOrKey();
        wqe.invalidateKey = header.immediateOrKey();
        wqe.data.clear();
        if (opcode == null) {
            wqe.defect = malformed("the WQE has opcode %d, which is no operation of hns", header.opcode());
        } else if (layout.datagram()) {
            wqe.defect = readDatagram(rings, layout, index, opcode, wqe);
        } else {
            wqe.defect = readConnected(rings, layout, index, opcode, wqe);
        }
        if (wqe.defect != null) {
            wqe.data.clear();
        }
    }

    private @Nullable Reason readDatagram(
            AddressSpace rings, QpLayout layout, int index, WqeOpcode opcode, SendWqe wqe) {
        copy.datagram.read(wqe.destination);
        wqe.remoteQp = copy.datagram.remoteQp();
        wqe.qkey = copy.datagram.qkey();
        if (!opcode.fitsDatagram()) {
            return Reason.of(DeviceCause.UNSUPPORTED_OPERATION, "a UD QP cannot carry out %s", opcode.operationName());
        }
        if (copy.datagram.pd() != layout.pd()) {
            return malformed("the WQE names PD %d, and its QP is in PD %d", copy.datagram.pd(), layout.pd());
        }
        return header.inline() ? readInline(layout, index, wqe.data) : readSegments(rings, layout, wqe.data);
    }

    private @Nullable Reason readConnected(
            AddressSpace rings, QpLayout layout, int index, WqeOpcode opcode, SendWqe wqe) {
        wqe.remoteAddress = copy.connected.remoteAddress();
        wqe.rkey = copy.connected.rkey();
        return switch (opcode) {
            case LOCAL_INVALIDATE -> null;
            case BIND -> {
                copy.bind.read(wqe.mapping);
                yield null;
            }
            case FAST_REGISTER -> readFastRegister(rings, wqe.mapping);
            case COMPARE_SWAP, FETCH_ADD, MASKED_COMPARE_SWAP, MASKED_FETCH_ADD ->
                readAtomic(rings, layout, opcode, wqe);
            case RDMA_READ ->
                header.inline()
                        ? malformed("RDMA_READ cannot be inline, because its SGEs take the response")
                        : readSegments(rings, layout, wqe.data);
            default -> header.inline() ? readInline(layout, index, wqe.data) : readSegments(rings, layout, wqe.data);
        };
    }

    private @Nullable Reason readFastRegister(AddressSpace rings, Mapping mapping) {
        FastRegisterWqe request = copy.fastRegister;
        request.read(mapping);
        if (!request.isPlain()) {
            return malformed("the fast-register asks for block mode or a zero-based region");
        }
        if (request.pageCount() > HnsLimits.MAX_FAST_REG_PAGES) {
            return malformed(
                    "the fast-register claims %d pages, and may have %d",
                    request.pageCount(), HnsLimits.MAX_FAST_REG_PAGES);
        }
        try {
            copy.loadPages(rings, request.pageList(), (int) request.pageCount(), mapping);
            return null;
        } catch (MemoryFault fault) {
            return malformed("the page list at 0x%x cannot be read", request.pageList());
        }
    }

    /** The real drivers pass the inline flag on to an atomic, where it means nothing. */
    private @Nullable Reason readAtomic(AddressSpace rings, QpLayout layout, WqeOpcode opcode, SendWqe wqe) {
        if (header.count() != 1) {
            return malformed("the atomic claims %d SGEs, and has room for 1", header.count());
        }
        wqe.swapOrAdd = copy.connected.swapOrAdd();
        wqe.compare = copy.connected.compare();
        if (opcode.isMasked()) {
            Reason defect = checkExt(layout, DataSegment.LENGTH);
            if (defect != null) {
                return defect;
            }
            copy.loadExt(rings, layout.ext(), header.extStart(), DataSegment.LENGTH);
            wqe.swapMask = copy.masks.swapMask();
            wqe.compareMask = copy.masks.compareMask();
            wqe.compare = opcode.compares() ? wqe.compare : copy.masks.swapMask();
        }
        return readSegments(rings, layout, wqe.data);
    }

    private @Nullable Reason readSegments(AddressSpace rings, QpLayout layout, SgeList into) {
        int count = header.count();
        int extBytes = (count - layout.segmentsInWqe()) * DataSegment.LENGTH;
        if (extBytes > 0) {
            Reason defect = checkExt(layout, extBytes);
            if (defect != null) {
                return defect;
            }
            copy.loadExt(rings, layout.ext(), header.extStart(), extBytes);
        }
        for (int index = 0; index < count; index++) {
            copy.segment(layout, index).addTo(into);
        }
        // A total past 32 bits is no defect of the WQE; the transport refuses it as too long.
        return (int) into.totalLength() == header.length()
                ? null
                : malformed(
                        "the WQE claims %d bytes, and its SGEs have %d",
                        Integer.toUnsignedLong(header.length()), into.totalLength());
    }

    private @Nullable Reason readInline(QpLayout layout, int index, SgeList into) {
        if (header.inlineInExt()) {
            return readInlineInExt(layout, into);
        }
        long address = layout.send().addressOf(index);
        long length = layout.datagram() ? copy.datagram.inlineLength() : Integer.toUnsignedLong(header.length());
        if (length > layout.inlineInWqe()) {
            return malformed("the WQE claims %d inline bytes, and has room for %d", length, layout.inlineInWqe());
        }
        if (layout.datagram()) {
            for (int at = 0; at < length; at++) {
                into.addInline(address + DatagramWqe.offsetOfInlineByte(at), 1);
            }
        } else {
            into.addInline(address + ConnectedWqe.DATA, (int) length);
        }
        return null;
    }

    private @Nullable Reason readInlineInExt(QpLayout layout, SgeList into) {
        Reason defect = checkExt(layout, Integer.toUnsignedLong(header.length()));
        if (defect != null) {
            return defect;
        }
        int length = header.length();
        if (header.count() != Sizes.units(length, DataSegment.LENGTH)) {
            return malformed("the WQE claims %d inline bytes in %d extended slots", length, header.count());
        }
        int first = WqeCopy.beforeWrap(layout.ext(), header.extStart(), length);
        into.addInline(layout.ext().addressOf(header.extStart()), first);
        into.addInline(layout.ext().address(), length - first);
        return null;
    }

    private @Nullable Reason checkExt(QpLayout layout, long length) {
        if (length > layout.extBytesPerWqe()) {
            return malformed(
                    "the WQE claims %d bytes of the extended SGE ring, and may have %d",
                    length, layout.extBytesPerWqe());
        }
        return header.extStart() < layout.ext().slots()
                ? null
                : malformed(
                        "the WQE names slot %d of an extended SGE ring of %d",
                        header.extStart(), layout.ext().slots());
    }

    @FormatMethod
    private static Reason malformed(String format, Object... values) {
        return Reason.of(DeviceCause.MALFORMED_WQE, format, values);
    }
}
