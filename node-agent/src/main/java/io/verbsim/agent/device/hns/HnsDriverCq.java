package io.verbsim.agent.device.hns;

import io.verbsim.agent.device.CqCursor;
import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.Wc;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** The software end of a CQ. It is here that a failed QP starts to be flushed, since the adapter never does that. */
final class HnsDriverCq implements DriverCq {
    private final DriverContext context;
    private final CqLayout layout;
    private final LongSupplier nowNs;
    private final LongConsumer doorbell;
    private final CqEntry entry = new CqEntry();
    private final NumberMap<HnsDriverQp> qps = new NumberMap<>();
    private final Runnable release = this::release;
    private int armSequence = Doorbell.FIRST_SEQUENCE;

    final CqCursor cursor;

    /** The consumer index goes on from {@code start}. */
    HnsDriverCq(DriverContext context, CqLayout layout, int start, LongSupplier nowNs, LongConsumer doorbell) {
        this.context = context;
        this.layout = layout;
        this.nowNs = nowNs;
        this.doorbell = doorbell;
        this.cursor = new CqCursor(new Entries(), start);
    }

    @Override
    public int capacity() {
        return layout.ring().slots();
    }

    /** A CQE has no time in it, so a completion gets the time at which it is read. */
    @Override
    public boolean peek(Wc.Builder completion) {
        if (!cursor.loadNext()) {
            return false;
        }
        int qpNumber = entry.qpNumber();
        HnsDriverQp qp = qps.find(qpNumber);
        if (qp == null) {
            cursor.dropNext();
            context.report(
                    qpNumber,
                    Reason.of(
                            DeviceCause.MALFORMED_CQE,
                            "CQ %d had an entry for QP %d, which does not use it",
                            layout.number(),
                            qpNumber));
            return false;
        }
        cursor.advance();
        completion.setWrId(qp.peek(entry)).setTimestampNs(nowNs.getAsLong());
        if (CompletionReader.read(entry, qp, completion)) {
            context.moveToError(qpNumber);
        }
        return true;
    }

    @Override
    public void consume(int count) {
        cursor.consume(count, release);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        doorbell.accept(Doorbell.arm(layout, cursor.consumer(), solicitedOnly, armSequence));
    }

    @Override
    public void onEvent() {
        armSequence++;
    }

    @Override
    public RingRecord dump(int qpNumber, int limit) {
        boolean datagram = qps.get(qpNumber).profile.layout().datagram();
        return cursor.dump(
                layout.ring(),
                limit,
                index -> entry.qpNumber() == qpNumber
                        ? CqeDump.of(context.rings(), layout.ring(), index, entry, datagram)
                        : null);
    }

    @Override
    public void destroy() {
        context.rings().free(layout.ring().address());
    }

    void attach(HnsDriverQp qp) {
        qps.put(qp.profile.number(), qp);
    }

    void detach(HnsDriverQp qp) {
        qps.remove(qp.profile.number());
    }

    /** How many entries of one queue of a QP have not been consumed. */
    int countEntries(int qpNumber, boolean send) {
        return cursor.count(() -> entry.qpNumber() == qpNumber && entry.isSend() == send);
    }

    void removeEntriesOf(HnsDriverQp qp) {
        cursor.removeIf(() -> qp.discard(entry));
    }

    private void release() {
        qps.get(entry.qpNumber()).consume(entry);
    }

    private final class Entries implements CqCursor.Entries {
        @Override
        public boolean isValid(int index) {
            return Owner.isValid(context.rings(), layout.ring(), index);
        }

        @Override
        public void load(int index) {
            entry.load(context.rings(), layout.ring(), index);
        }

        @Override
        public void store(int index) {
            entry.publish(context.rings(), layout.ring(), index);
        }

        @Override
        public void onConsumed(int consumer) {
            if (layout.record() == Doorbell.NO_RECORD) {
                doorbell.accept(Doorbell.consumed(layout.number(), consumer));
            } else {
                Doorbell.CQ_CONSUMED.writeRecord(context.rings(), layout.record(), consumer);
            }
        }
    }
}
