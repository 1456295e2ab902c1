package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.BindSegment;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.DataSegment;
import io.verbsim.agent.device.cxgb3.format.FastRegisterSegment;
import io.verbsim.agent.device.cxgb3.format.GatherSegment;
import io.verbsim.agent.device.cxgb3.format.InvalidateSegment;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.cxgb3.format.ReceiveSegment;
import io.verbsim.agent.device.cxgb3.format.RequestSegment;
import io.verbsim.agent.device.cxgb3.format.WqeHeader;
import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.v1.RingRecord;

/** Shows the ring that sends and receives share, slot by slot. Flits past a slot's length are stale, and left out. */
final class WqeDump {
    private static final int LAST_FLIT = WqeHeader.SLOT - WqeHeader.FLIT;

    private final QpProfile qp;
    private final WorkQueue sends;
    private final WorkQueue receives;

    /** The counts of the oldest requests shown so far. */
    private int send;

    private int receive;

    private WqeDump(QpProfile qp, WorkQueue sends, WorkQueue receives) {
        this.qp = qp;
        this.sends = sends;
        this.receives = receives;
        this.send = sends.posted();
        this.receive = receives.posted();
    }

    static RingRecord of(QpProfile qp, WorkRing ring, WorkQueue sends, WorkQueue receives, int limit) {
        WqeDump walker = new WqeDump(qp, sends, receives);
        RingDump dump = new RingDump("WQ", qp.layout().ring(), ring.next(), limit)
                .holdsAtLeast(ring.slotsUsed())
                .walk(walker::older);
        int lapped = Math.max(0, walker.send - sends.consumed()) + Math.max(0, walker.receive - receives.consumed());
        if (dump.wantsMore() && lapped > 0) {
            dump.note("Outstanding requests among them: %d. The adapter works from its own copies.", lapped);
        }
        return dump.build();
    }

    private EntryDump older(int index) {
        EntryDump wqe = new EntryDump(qp.rings(), qp.layout().ring(), index);
        WqeHeader header = wqe.view(new WqeHeader(), 0);
        boolean fragment = header.part() == WqeHeader.END;
        SegmentDump fields = header(wqe, header, fragment ? WqeHeader.FLIT : 2 * WqeHeader.FLIT);
        if (fragment) {
            pages(wqe, WqeHeader.FLIT, FastRegisterSegment.PAGES_IN_FIRST_SLOT, header);
            sends.label(wqe.summary("FAST_REG_MR, continued"), send - 1);
        } else if (header.opcode() == WqeHeader.RECEIVE) {
            receive(wqe);
            receives.label(wqe, --receive);
        } else {
            fields.number("sq_wptr", header.index());
            body(wqe, header);
            sends.label(wqe, --send);
        }
        if (!qp.kernel() && qp.layout().ring().slotOf(index) == 0 && wqe.bytes.getLongLE(QpLayout.ERROR_WORD) != 0) {
            wqe.segment("error", QpLayout.ERROR_WORD, WqeHeader.FLIT)
                    .hex("wq_in_err", wqe.bytes.getLongLE(QpLayout.ERROR_WORD));
        }
        wqe.segment("gen", LAST_FLIT, WqeHeader.FLIT).number("gen", header.lastGeneration());
        return wqe;
    }

    private static SegmentDump header(EntryDump wqe, WqeHeader header, int length) {
        String name = switch (header.opcode()) {
            case WqeHeader.SEND -> "SEND";
            case WqeHeader.WRITE -> "RDMA_WRITE";
            case WqeHeader.READ -> "RDMA_READ";
            case WqeHeader.RECEIVE -> "RECV";
            case WqeHeader.BIND -> "BIND_MW";
            case WqeHeader.FAST_REGISTER -> "FAST_REG_MR";
            case WqeHeader.INVALIDATE -> "LOCAL_INV";
            default -> RingDump.UNKNOWN;
        };
        return wqe.summary(name)
                .segment("header", 0, length)
                .number("gen", header.generation())
                .code("opcode", name, header.opcode())
                .flag("SOP", (header.part() & WqeHeader.START) != 0)
                .flag("EOP", (header.part() & WqeHeader.END) != 0)
                .flag("COMPLETION", header.has(WqeHeader.COMPLETION))
                .flag("NOTIFY", header.has(WqeHeader.NOTIFY))
                .flag("SOLICITED", header.has(WqeHeader.SOLICITED))
                .flag("READ_FENCE", header.has(WqeHeader.READ_FENCE))
                .flag("LOCAL_FENCE", header.has(WqeHeader.LOCAL_FENCE))
                .number("flits", header.flits());
    }

    private static void body(EntryDump wqe, WqeHeader header) {
        switch (header.opcode()) {
            case WqeHeader.SEND -> send(wqe, header);
            case WqeHeader.WRITE -> {
                remote(wqe, "write");
                gather(wqe, GatherSegment.AT_IN_WRITE, header);
            }
            case WqeHeader.READ -> {
                boolean invalidates = request(wqe).invalidatesSink();
                remote(wqe, "read").bit("local_inv", invalidates);
                sge(wqe, RequestSegment.SINK_AT);
                wqe.summary(invalidates ? "RDMA_READ_WITH_INV" : "RDMA_READ");
            }
            case WqeHeader.FAST_REGISTER -> {
                FastRegisterSegment body = wqe.view(new FastRegisterSegment(), FastRegisterSegment.AT);
                int pagesAt = FastRegisterSegment.flits(0) * WqeHeader.FLIT;
                body.describe(wqe.segment("fastreg", body.offset(), pagesAt - body.offset()));
                pages(wqe, pagesAt, 0, header);
            }
            case WqeHeader.INVALIDATE ->
                rest(wqe, "inval", InvalidateSegment.AT, header)
                        .hex(
                                "stag",
                                wqe.view(new InvalidateSegment(), InvalidateSegment.AT)
                                        .stag());
            case WqeHeader.BIND ->
                wqe.view(new BindSegment(), BindSegment.AT).describe(rest(wqe, "bind", BindSegment.AT, header));
            default -> rest(wqe, "body", RequestSegment.AT, header);
        }
    }

    private static void send(EntryDump wqe, WqeHeader header) {
        RequestSegment request = request(wqe);
        SegmentDump fields = wqe.segment("send", request.offset(), GatherSegment.AT_IN_SEND - request.offset())
                .code("rdmaop", RdmaOp.name(request.rdmaOp()), request.rdmaOp());
        if (RdmaOp.invalidates(request.rdmaOp())) {
            fields.hex("invalidate_stag", request.stag());
            wqe.summary("SEND_WITH_INV");
        }
        gather(wqe, GatherSegment.AT_IN_SEND, header);
    }

    private static SegmentDump remote(EntryDump wqe, String name) {
        RequestSegment request = request(wqe);
        return wqe.segment(name, request.offset(), RequestSegment.SINK_AT - request.offset())
                .code("rdmaop", RdmaOp.name(request.rdmaOp()), request.rdmaOp())
                .hex("remote_stag", request.stag())
                .hex("remote_addr", request.address());
    }

    private static void gather(EntryDump wqe, int at, WqeHeader header) {
        GatherSegment gather = wqe.view(new GatherSegment(), at);
        wqe.segment("gather", at, gather.dataOffset() - at)
                .number("length", gather.total())
                .number("num_sge", gather.count());
        if (gather.count() == 0 && gather.total() > 0) {
            rest(wqe, "inline", gather.dataOffset(), header).number("length", gather.total());
        }
        for (int index = 0; index < Math.min(gather.count(), Cxgb3Limits.MAX_SGE); index++) {
            sge(wqe, gather.dataOffset() + index * DataSegment.LENGTH);
        }
    }

    /** Unused SGEs are zero, and left out. */
    private void receive(EntryDump wqe) {
        ReceiveSegment body = wqe.view(new ReceiveSegment(), ReceiveSegment.AT);
        int count = (int) Math.min(body.count(), Cxgb3Limits.MAX_SGE);
        SegmentDump sizes = wqe.segment("recv", body.offset(), ReceiveSegment.SGES_AT - body.offset())
                .number("num_sge", body.count());
        for (int index = 0; index < count; index++) {
            sge(wqe, ReceiveSegment.SGES_AT + index * DataSegment.LENGTH);
        }
        if (qp.kernel()) {
            int at = ReceiveSegment.SGES_AT + Cxgb3Limits.MAX_SGE * DataSegment.LENGTH;
            SegmentDump indexes = wqe.segment("pbl", at, Cxgb3Limits.MAX_SGE * Integer.BYTES);
            for (int index = 0; index < count; index++) {
                sizes.number("page_size[" + index + "]", body.pageSize(index));
                indexes.number("pbl_index[" + index + "]", body.pblIndex(index));
            }
        }
    }

    private static void sge(EntryDump wqe, int at) {
        DataSegment sge = wqe.view(new DataSegment(), at);
        wqe.segment("sge", at, DataSegment.LENGTH)
                .hex("stag", sge.stag())
                .number("length", sge.length())
                .hex("addr", sge.address());
    }

    /** The page addresses from an offset to the slot's length. */
    private static void pages(EntryDump wqe, int from, int firstPage, WqeHeader header) {
        for (int row = from; row < end(header); row += DataSegment.LENGTH) {
            int length = Math.min(DataSegment.LENGTH, end(header) - row);
            SegmentDump fields = wqe.segment("pages", row, length);
            for (int at = row; at < row + length; at += Long.BYTES) {
                fields.hex("page[" + (firstPage + (at - from) / Long.BYTES) + "]", wqe.bytes.getLong(at));
            }
        }
    }

    private static RequestSegment request(EntryDump wqe) {
        return wqe.view(new RequestSegment(), RequestSegment.AT);
    }

    private static SegmentDump rest(EntryDump wqe, String name, int from, WqeHeader header) {
        return wqe.segment(name, from, Math.max(0, end(header) - from));
    }

    private static int end(WqeHeader header) {
        return Math.min(header.flits(), WqeHeader.MAX_FLITS) * WqeHeader.FLIT;
    }
}
