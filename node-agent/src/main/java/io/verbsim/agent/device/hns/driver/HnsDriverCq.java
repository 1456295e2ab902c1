package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.OwnerBitCq;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqLayout;
import io.verbsim.agent.device.hns.format.CqeDump;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.Owner;
import io.verbsim.v1.Wc;
import java.util.function.LongSupplier;

/** The software end of a CQ. It is here that a failed QP starts to be flushed, since the adapter never does that. */
public final class HnsDriverCq extends OwnerBitCq<HnsDriverQp> {
    private final CqLayout layout;
    private final CqEntry entry;
    private final LongSupplier nowNs;
    private int armSequence = Doorbell.FIRST_SEQUENCE;

    /** The consumer index goes on from {@code start}. */
    public HnsDriverCq(DriverContext context, CqLayout layout, CqEntry entry, int start, LongSupplier nowNs) {
        super(context, layout.number(), layout.ring(), entry, start);
        this.layout = layout;
        this.entry = entry;
        this.nowNs = nowNs;
    }

    @Override
    public CqLayout layout() {
        return layout;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        // The entries in the ring are the client's already, and must not make the card fire at once.
        context.ring(Doorbell.OFFSET, Doorbell.arm(layout, written(), solicitedOnly, armSequence));
    }

    @Override
    public void onEvent() {
        armSequence++;
    }

    @Override
    protected boolean isValid(int index) {
        return Owner.isValid(context.rings(), layout.ring(), index);
    }

    @Override
    protected void load(int index) {
        entry.load(context.rings(), layout.ring(), index);
    }

    @Override
    protected void store(int index) {
        entry.publish(context.rings(), layout.ring(), index);
    }

    @Override
    protected void onConsumed() {
        if (layout.record() == Doorbell.NO_RECORD) {
            context.ring(Doorbell.OFFSET, Doorbell.consumed(layout.number(), consumer()));
        } else {
            Doorbell.CQ_CONSUMED.writeRecord(context.rings(), layout.record(), consumer());
        }
    }

    /** A CQE has no time in it, so a completion gets the time at which it is read. */
    @Override
    protected void read(HnsDriverQp qp, Wc.Builder completion) {
        if (CompletionReader.read(entry, qp, completion.setTimestampNs(nowNs.getAsLong()))) {
            context.moveToError(entry.qpNumber());
        }
    }

    @Override
    protected EntryDump show(int index, boolean datagram) {
        return CqeDump.of(context.rings(), layout.ring(), index, entry, datagram);
    }

    @Override
    protected boolean strayEndsPoll() {
        return true;
    }
}
