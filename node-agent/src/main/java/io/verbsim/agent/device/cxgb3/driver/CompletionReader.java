package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.agent.device.cxgb3.format.Operation;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;

/**
 * Turns the CQEs of one QP into completions, in posting order. An entry that comes out of turn is parked until the
 * requests before it have been reported.
 */
final class CompletionReader {
    /** The result for an entry that reports no request. */
    static final int NOTHING = -1;

    private final QpProfile qp;
    private final Cxgb3SendQueue sends;
    private final Cxgb3ReceiveQueue receives;
    private final CqEntry own = new CqEntry();

    CompletionReader(QpProfile qp, Cxgb3SendQueue sends, Cxgb3ReceiveQueue receives) {
        this.qp = qp;

        this.sends = sends;
        this.receives = receives;
    }

    /**
     * Fills in the completion that an entry of this CQ stands for, and leaves the entry with the type of its queue.
     * Returns how many unsignaled requests it passes over, or {@link #NOTHING}.
     */
    int read(Cxgb3DriverCq cq, CqEntry entry, Wc.Builder completion) {
        boolean response = !entry.isSend() && entry.opcode() == RdmaOp.READ_RESPONSE;
        if (!cq.equals(qp.cq(response || entry.isSend()))) {
            return NOTHING;
        }
        if (entry.isSoftware() && entry.failed()) {
            return flushOne(cq, entry, completion);
        }
        if (response && !matchWithRead(entry)) {
            return skip(entry.failed());
        }
        if (entry.opcode() == RdmaOp.TERMINATE) {
            return skip(true);
        }
        if (entry.isSend()) {
            boolean ownerless = entry.opcode() == RdmaOp.READ_RESPONSE || !sends.isPending(entry.index());
            return ownerless ? skip(entry.failed()) : readSend(cq, entry, completion);
        }
        return entry.opcode() == RdmaOp.WRITE || !receives.hasPending() ? skip(true) : readReceive(entry, completion);
    }

    /** A read response names no request. It becomes an SQ entry for the oldest read. */
    private boolean matchWithRead(CqEntry entry) {
        if (entry.stag() == CqEntry.OPENING_STAG) {
            return false;
        }
        int read = sends.claimOldestRead();
        if (sends.isPending(read)) {
            int byteCount = entry.failed() ? entry.byteCount() : sends.readLength(read);
            entry.begin(qp.number(), true, RdmaOp.READ_REQUEST, entry.status())
                    .index(read)
                    .byteCount(byteCount);
        }
        return sends.isPending(read);
    }

    private int readSend(Cxgb3DriverCq cq, CqEntry entry, Wc.Builder completion) {
        int count = entry.index();
        if (entry.failed() || qp.status().inError()) {
            for (int earlier = sends.requests.peeked(); earlier != count; earlier++) {
                if (sends.isSignaled(earlier)) {
                    // The failure has overtaken a request, which must not be lost.
                    cq.putBack(entry);
                    return reportSend(earlier, flushed(true), completion);
                }
            }
        } else if (!entry.isSoftware() && (count != sends.requests.peeked() || isSilentRead(count))) {
            sends.park(count);
            unpark(cq);
            return NOTHING;
        }
        int passedOver = reportSend(count, entry, completion);
        mark(entry.failed());
        unpark(cq);
        return passedOver;
    }

    private boolean isSilentRead(int count) {
        return sends.operation(count).isRead() && !sends.isSignaled(count);
    }

    private void unpark(Cxgb3DriverCq cq) {
        int count = sends.unpark(qp.runsRc());
        if (sends.isPending(count)) {
            cq.putBack(own.begin(qp.number(), true, sends.operation(count).rdmaOp(false), CqeStatus.SUCCESS.code())
                    .software()
                    .index(count)
                    .byteCount(sends.readLength(count)));
        }
    }

    private int readReceive(CqEntry entry, Wc.Builder completion) {
        if (!entry.failed() && !qp.status().inError() && entry.msn() != receives.requests.peeked() + 1) {
            int stag = entry.stag();
            entry.begin(qp.number(), false, entry.opcode(), CqeStatus.MSN.code())
                    .inbound(stag, 0);
        }
        reportReceive(entry, completion);
        mark(entry.failed());
        return 0;
    }

    /** One software entry stands for the flush of a whole queue, up to the count that it names. */
    private int flushOne(Cxgb3DriverCq cq, CqEntry marker, Wc.Builder completion) {
        int next = (marker.isSend() ? sends.requests : receives.requests).peeked();
        if (marker.index() - next <= 0) {
            return NOTHING;
        }
        cq.putBack(marker);
        mark(true);
        if (marker.isSend()) {
            return reportSend(next, marker, completion);
        }
        reportReceive(marker, completion);
        return 0;
    }

    private int reportSend(int count, CqEntry entry, Wc.Builder completion) {
        int passedOver = count - sends.requests.peeked();
        Operation operation = sends.operation(count);
        completion.setOpcode(WorkRequests.completionOf(operation.verb())).setWrId(sends.report(count));
        describe(entry, completion);
        if (operation.isRead() && !entry.failed()) {
            completion.setByteLen(entry.byteCount());
        }
        return passedOver;
    }

    private void reportReceive(CqEntry entry, Wc.Builder completion) {
        describe(entry, completion.setOpcode(WcOpcode.WC_OPCODE_RECV).setWrId(receives.requests.peek(0)));
        completion.setByteLen(entry.failed() ? 0 : entry.byteCount());
        if (RdmaOp.invalidates(entry.opcode()) && (qp.kernel() || qp.runsRc())) {
            completion.setWcFlags(WcFlag.WC_FLAG_WITH_INV_VALUE).setInvalidatedRkey(entry.stag());
        }
    }

    private void describe(CqEntry entry, Wc.Builder completion) {
        completion
                .setQpNum(qp.number())
                .setVendorErr(entry.status())
                .setStatus(qp.status().inError() ? WcStatus.WC_STATUS_WR_FLUSH_ERR : CqeStatus.completionOf(entry));
    }

    private CqEntry flushed(boolean send) {
        return own.begin(qp.number(), send, RdmaOp.SEND, CqeStatus.FLUSHED.code());
    }

    private int skip(boolean error) {
        mark(error);
        return NOTHING;
    }

    /** On RC the transport flushes, and an error in one CQ must not spoil earlier successes in the other. */
    private void mark(boolean error) {
        if (error && !qp.runsRc()) {
            qp.status().inError(true);
        }
    }
}
