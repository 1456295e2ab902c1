package io.verbsim.agent.device.cxgb3.driver;

import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.memory.Heap;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.Wc;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The software end of a CQ. Entries come from the software CQ first, then from the ring. One that yields a completion
 * keeps its slot until that is consumed; any other gives it back at once.
 */
public final class Cxgb3DriverCq implements DriverCq {
    /** An entry of the software CQ, or what a completion that has been peeked at holds. Instances are reused. */
    private static final class Held {
        final CqEntry entry = new CqEntry();
        int slots;
        int passedOver;
    }

    private final Heap rings;
    private final CqLayout layout;
    private final LongSupplier nowNs;
    private final Doorbells doorbells;
    private final NumberMap<Cxgb3DriverQp> qps = new NumberMap<>();

    // Both are bounded by the ring and the work queues.
    private final Deque<Held> software = new ArrayDeque<>(1);
    private final Deque<Held> peeked = new ArrayDeque<>(1);

    private final Deque<Held> spare = new ArrayDeque<>(1);
    private int next;

    public Cxgb3DriverCq(DriverContext context, CqLayout layout, int firstIndex, LongSupplier nowNs) {
        this.rings = context.rings();
        this.layout = layout;
        this.next = firstIndex;
        this.nowNs = nowNs;
        this.doorbells = context;
    }

    @Override
    public CqLayout layout() {
        return layout;
    }

    @Override
    public boolean peek(Wc.Builder completion) {
        flushEndedQps();
        boolean hasSlot = false;
        for (Held held; (held = software.isEmpty() ? fromRing() : software.remove()) != null; ) {
            // The slot of a parked entry goes to its completion, if that follows at once.
            command(hasSlot ? held.slots : 0);
            hasSlot |= held.slots > 0;
            Cxgb3DriverQp qp = qps.find(held.entry.qpNumber());
            held.passedOver = qp == null ? CompletionReader.NOTHING : qp.completions.read(this, held.entry, completion);
            if (held.passedOver != CompletionReader.NOTHING) {
                held.slots = hasSlot ? 1 : 0;
                peeked.add(held);
                // A CQE has no room for the time at which it was written.
                completion.setTimestampNs(nowNs.getAsLong());
                return true;
            }
            spare.push(held);
        }
        command(hasSlot ? 1 : 0);
        return false;
    }

    @Override
    public void consume(int count) {
        Objects.checkFromIndexSize(0, count, peeked.size());
        for (int done = 0; done < count; done++) {
            Held held = peeked.remove();
            qps.get(held.entry.qpNumber()).consume(held.entry.isSend(), held.passedOver);
            release(held);
        }
    }

    @Override
    public void arm(boolean solicitedOnly) {
        command(solicitedOnly ? Doorbell.ARM_SOLICITED : Doorbell.ARM_ANY);
    }

    /** An event that a flush has raised leaves the adapter armed. */
    @Override
    public void onEvent() {
        command(Doorbell.DISARM);
    }

    @Override
    public RingRecord dump(int qpNumber, boolean datagram, int limit) {
        return CqeDump.of(rings, layout.ring(), next, unconsumed(), qpNumber, limit);
    }

    @Override
    public void destroy() {
        rings.free(layout.ring().address());
    }

    /** The count of entries read from the ring. */
    public int next() {
        return next;
    }

    void attach(Cxgb3DriverQp qp) {
        qps.put(qp.number(), qp);
    }

    void detach(Cxgb3DriverQp qp) {
        qps.remove(qp.number());
    }

    /** Makes a copy of the entry the next one to be read. */
    void putBack(CqEntry entry) {
        Held held = take(0);
        held.entry.copyFrom(entry);
        software.push(held);
    }

    /** Flushes one queue of a QP up to a count, after all the entries that there are now. */
    void flush(int qpNumber, boolean send, int upTo) {
        emptyRing();
        Held marker = take(0);
        marker.entry
                .begin(qpNumber, send, RdmaOp.SEND, CqeStatus.FLUSHED.code())
                .software()
                .index(upTo);
        software.add(marker);
    }

    /** How many entries of one queue of a QP have not been consumed. */
    int countEntries(int qpNumber, boolean send) {
        emptyRing();
        return (int) unconsumed()
                .filter(entry -> entry.qpNumber() == qpNumber
                        && send == (entry.isSend() || entry.opcode() == RdmaOp.READ_RESPONSE))
                .count();
    }

    void removeEntriesOf(int qpNumber) {
        emptyRing();
        for (Deque<Held> entries : List.of(peeked, software)) {
            for (int left = entries.size(); left > 0; left--) {
                Held held = entries.remove();
                if (held.entry.qpNumber() == qpNumber) {
                    release(held);
                } else {
                    entries.add(held);
                }
            }
        }
    }

    private Stream<CqEntry> unconsumed() {
        return Stream.concat(peeked.stream(), software.stream()).map(held -> held.entry);
    }

    private void flushEndedQps() {
        if (rings.readInt(layout.errorWord()) != 0) {
            rings.writeInt(layout.errorWord(), 0);
            qps.values().forEach(Cxgb3DriverQp::flushIfDue);
        }
    }

    /** Moves the ring's entries to the software CQ, where they still count against the capacity. */
    private void emptyRing() {
        for (Held held; (held = fromRing()) != null; ) {
            software.add(held);
        }
    }

    private @Nullable Held fromRing() {
        if (!CqEntry.isValid(rings, layout.ring(), next)) {
            return null;
        }
        Held held = take(1);
        held.entry.load(rings, layout.ring(), next++);
        return held;
    }

    private Held take(int slots) {
        Held held = spare.isEmpty() ? new Held() : spare.pop();
        held.slots = slots;
        return held;
    }

    private void release(Held held) {
        command(held.slots);
        spare.push(held);
    }

    /** Arms or disarms the CQ, or gives back so many slots. */
    private void command(int command) {
        if (command != 0) {
            doorbells.ring(Doorbell.CQ, Doorbell.of(layout.number(), command));
        }
    }
}
