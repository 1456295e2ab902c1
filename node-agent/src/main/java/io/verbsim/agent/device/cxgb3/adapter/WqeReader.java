package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.cxgb3.format.BindSegment;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.DataSegment;
import io.verbsim.agent.device.cxgb3.format.FastRegisterSegment;
import io.verbsim.agent.device.cxgb3.format.GatherSegment;
import io.verbsim.agent.device.cxgb3.format.InvalidateSegment;
import io.verbsim.agent.device.cxgb3.format.Operation;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.cxgb3.format.ReceiveSegment;
import io.verbsim.agent.device.cxgb3.format.RequestSegment;
import io.verbsim.agent.device.cxgb3.format.TptEntry;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WrOpcode;
import org.jspecify.annotations.Nullable;

/** Decodes the WQE that the adapter has loaded. It trusts no count, length or opcode. */
public final class WqeReader {
    final WqeBuffer wqe = new WqeBuffer();

    private final TptEntry entry = new TptEntry();
    private final AddressSpace card;

    public WqeReader(AddressSpace card) {
        this.card = card;
    }

    /** The address is where the WQE stays, and with it its inline data. */
    void readSend(QpLayout qp, long address, boolean iwarp, SendWqe into) {
        WqeHeader header = wqe.header;
        into.index = header.index();
        into.opcode = WrOpcode.WR_OPCODE_SEND;
        into.prebuilt = false;
        into.signaled = header.has(WqeHeader.COMPLETION) || (iwarp && header.opcode() == WqeHeader.READ);
        into.solicited = header.has(WqeHeader.SOLICITED);
        into.fence = header.has(WqeHeader.READ_FENCE | WqeHeader.LOCAL_FENCE);
        into.strongOrder = false;
        into.data.clear();
        String flaw = header.part() != WqeHeader.WHOLE && header.opcode() != WqeHeader.FAST_REGISTER
                ? "is only part of a request"
                : readBody(address, into);
        if (flaw == null
                && !qp.kernel()
                && Operation.require(into.opcode.getNumber()).kernelOnly()) {
            flaw = "is one that only a kernel QP may post";
        }
        into.defect = flaw == null
                ? null
                : Reason.of(
                        DeviceCause.MALFORMED_WQE,
                        "a WQE of QP %d, with opcode 0x%x and %d flits, %s",
                        qp.number(),
                        header.opcode(),
                        header.flits(),
                        flaw);
    }

    /** A receive that makes no sense holds no bytes. */
    void readReceive(QpLayout qp, RecvWqe into) {
        into.data.clear();
        if (wqe.header.part() != WqeHeader.WHOLE
                || wqe.header.flits() != ReceiveSegment.FLITS
                || wqe.receive.count() > Cxgb3Limits.MAX_SGE) {
            return;
        }
        for (int index = 0; index < wqe.receive.count(); index++) {
            DataSegment sge = wqe.sge(ReceiveSegment.SGES_AT, index);
            TptEntry region = entry.load(card, sge.stag());
            // An STag with no usable entry is STag0, or one that the key table will refuse whatever the address.
            boolean byPage = qp.kernel() && wqe.receive.pageSize(index) != ReceiveSegment.VIRTUAL && region.isUsable();
            into.data.add(
                    byPage ? region.addressOf(wqe.receive.pblIndex(index), sge.address()) : sge.address(),
                    sge.length(),
                    sge.stag());
        }
    }

    /** Returns what is wrong with the WQE, as the end of a sentence, or null. So do the methods below. */
    private @Nullable String readBody(long address, SendWqe into) {
        return switch (wqe.header.opcode()) {
            case WqeHeader.SEND -> readSendBody(address, into);
            case WqeHeader.WRITE -> readWrite(address, into);
            case WqeHeader.READ -> readRead(into);
            case WqeHeader.FAST_REGISTER -> readFastRegister(into);
            case WqeHeader.INVALIDATE -> readInvalidate(into);
            case WqeHeader.BIND -> readBind(into);
            default -> "is of no known kind";
        };
    }

    private @Nullable String readSendBody(long address, SendWqe into) {
        int rdmaOp = wqe.request.rdmaOp();
        into.opcode = RdmaOp.invalidates(rdmaOp) ? WrOpcode.WR_OPCODE_SEND_WITH_INV : WrOpcode.WR_OPCODE_SEND;
        into.solicited = RdmaOp.solicits(rdmaOp);
        into.invalidateKey = wqe.request.stag();
        return RdmaOp.isSend(rdmaOp) ? readGather(wqe.sendGather, address, into) : wrongRdmaOp();
    }

    private @Nullable String readWrite(long address, SendWqe into) {
        into.opcode = WrOpcode.WR_OPCODE_RDMA_WRITE;
        into.rkey = wqe.request.stag();
        into.remoteAddress = wqe.request.address();
        return wqe.request.rdmaOp() == RdmaOp.WRITE ? readGather(wqe.writeGather, address, into) : wrongRdmaOp();
    }

    private @Nullable String readGather(GatherSegment gather, long address, SendWqe into) {
        if (gather.count() > Cxgb3Limits.MAX_SGE) {
            return "has " + gather.count() + " SGEs";
        }
        if (gather.count() == 0) {
            if (gather.total() > Cxgb3Limits.MAX_INLINE) {
                return "has " + gather.total() + " inline bytes";
            }
            into.data.addInline(address + gather.dataOffset(), (int) gather.total());
        }
        for (int index = 0; index < gather.count(); index++) {
            DataSegment sge = wqe.sge(gather.dataOffset(), index);
            into.data.add(sge.address(), sge.length(), sge.stag());
        }
        return into.data.totalLength() == gather.total()
                ? unlessFlits(gather.flits())
                : "declares " + gather.total() + " bytes, but its SGEs hold " + into.data.totalLength();
    }

    private @Nullable String readRead(SendWqe into) {
        into.opcode =
                wqe.request.invalidatesSink() ? WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV : WrOpcode.WR_OPCODE_RDMA_READ;
        into.rkey = wqe.request.stag();
        into.remoteAddress = wqe.request.address();
        into.invalidateKey = wqe.sink.stag();
        into.data.add(wqe.sink.address(), wqe.sink.length(), wqe.sink.stag());
        return wqe.request.rdmaOp() == RdmaOp.READ_REQUEST ? unlessFlits(RequestSegment.READ_FLITS) : wrongRdmaOp();
    }

    private @Nullable String readFastRegister(SendWqe into) {
        changesKey(WrOpcode.WR_OPCODE_FAST_REG_MR, into);
        FastRegisterSegment body = wqe.fastRegister;
        int pages = body.pageCount();
        boolean fragmented = pages > FastRegisterSegment.PAGES_IN_FIRST_SLOT;
        if (pages > Cxgb3Limits.MAX_FAST_REG_PAGES
                || body.pageShift() > Cxgb3Limits.MAX_PAGE_SHIFT
                || !body.vaBased()) {
            return "maps " + pages + " pages of 2^" + body.pageShift() + " bytes"
                    + (body.vaBased() ? "" : " with no iova");
        }
        if (wqe.header.part() != (fragmented ? WqeHeader.START : WqeHeader.WHOLE)
                || (fragmented && !hasFragment(pages))) {
            return "does not have the slots that its " + pages + " pages need";
        }
        body.readInto(into.mapping);
        return unlessFlits(FastRegisterSegment.flits(pages));
    }

    private boolean hasFragment(int pages) {
        return wqe.fragment.opcode() == WqeHeader.FAST_REGISTER
                && wqe.fragment.part() == WqeHeader.END
                && wqe.fragment.flits() == FastRegisterSegment.fragmentFlits(pages);
    }

    private @Nullable String readInvalidate(SendWqe into) {
        changesKey(WrOpcode.WR_OPCODE_LOCAL_INV, into);
        into.invalidateKey = wqe.invalidate.stag();
        return unlessFlits(InvalidateSegment.FLITS);
    }

    private @Nullable String readBind(SendWqe into) {
        changesKey(WrOpcode.WR_OPCODE_BIND_MW, into);
        wqe.bind.readInto(into.mapping);
        into.mapping.type2 = entry.load(card, into.mapping.key).type() == TptEntry.WINDOW;
        return unlessFlits(BindSegment.FLITS);
    }

    /** An earlier request may have to be sent again, and would then find its key changed. */
    private static void changesKey(WrOpcode opcode, SendWqe into) {
        into.opcode = opcode;
        into.strongOrder = true;
    }

    private @Nullable String unlessFlits(int needed) {
        return wqe.header.flits() == needed ? null : "needs " + needed;
    }

    private String wrongRdmaOp() {
        return "asks for RDMAP operation " + wqe.request.rdmaOp();
    }
}
