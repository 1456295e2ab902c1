package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.OwnerBitCq;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.mlx4.format.ArmWord;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.CqeDump;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.v1.Wc;
import java.util.function.LongSupplier;

/** The software end of a CQ. */
public final class Mlx4DriverCq extends OwnerBitCq<QpProfile> {
    private final CqLayout layout;
    private final CqEntry entry;
    private final CompletionReader reader;
    private int armSequence = ArmWord.FIRST_SEQUENCE;

    public Mlx4DriverCq(DriverContext context, CqLayout layout, CqEntry entry, LongSupplier nowNs) {
        super(context, layout.number(), layout.ring(), entry, context.rings().readInt(layout.record()));
        this.layout = layout;
        this.entry = entry;
        this.reader = new CompletionReader(layout, nowNs);
    }

    @Override
    public CqLayout layout() {
        return layout;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        context.rings().writeInt(layout.armRecord(), ArmWord.of(armSequence, solicitedOnly, consumer()));
        // The entries in the ring are the client's already, and must not make the card fire at once.
        context.ring(ArmWord.DOORBELL, ArmWord.doorbell(armSequence, solicitedOnly, layout.number(), written()));
    }

    @Override
    public void onEvent() {
        armSequence++;
    }

    @Override
    protected boolean isValid(int index) {
        return CqEntry.isValid(context.rings(), layout, index);
    }

    @Override
    protected void load(int index) {
        entry.load(context.rings(), layout, index);
    }

    @Override
    protected void store(int index) {
        entry.store(context.rings(), layout, index);
    }

    @Override
    protected void onConsumed() {
        context.rings().writeInt(layout.record(), consumer() & CqLayout.INDEX_MASK);
    }

    @Override
    protected void read(QpProfile qp, Wc.Builder completion) {
        reader.read(entry, qp, completion);
    }

    @Override
    protected EntryDump show(int index, boolean datagram) {
        return CqeDump.of(context.rings(), layout, index, entry, datagram);
    }

    @Override
    protected boolean isPadding() {
        return entry.isSend() && entry.opcode() == WqeOpcode.NOP;
    }
}
