package io.verbsim.agent.device.driver;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.CqeOwner;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.Wc;
import java.util.Objects;
import java.util.function.IntPredicate;

/**
 * The software end of a CQ whose entries are read in place, and each name one request. It keeps the consumer index,
 * and ahead of it the next entry to peek at.
 *
 * @param <Q> what the device needs to know of a QP in order to read its entries
 */
public abstract class OwnerBitCq<Q> implements DriverCq {
    private record User<Q>(Q qp, WqeSlots sends, WqeSlots receives) {}

    protected final DriverContext context;
    private final int number;
    private final Ring ring;

    /** The working copy that {@link #load} fills. */
    private final CqeOwner entry;

    private final NumberMap<User<Q>> users = new NumberMap<>();
    private int consumer;

    /** How many entries from the consumer index on have been peeked at. */
    private int peeked;

    /** The consumer index after the latest removal, which leaves the slots that it frees as they were. */
    private int cleanedTo;

    protected OwnerBitCq(DriverContext context, int number, Ring ring, CqeOwner entry, int consumer) {
        this.context = context;
        this.number = number;
        this.ring = ring;
        this.entry = entry;
        this.consumer = consumer;
    }

    /** Whether the adapter has written the entry at an index. */
    protected abstract boolean isValid(int index);

    protected abstract void load(int index);

    /** Makes the working copy the valid entry at an index. */
    protected abstract void store(int index);

    /** Tells the adapter that the slots before the consumer index are free. */
    protected abstract void onConsumed();

    /** Fills in all but the wr_id from the working copy. */
    protected abstract void read(Q qp, Wc.Builder completion);

    /** Shows the working copy, which was loaded from an index. */
    protected abstract EntryDump show(int index, boolean datagram);

    /** Whether the working copy completes padding, which no application posted. */
    protected boolean isPadding() {
        return false;
    }

    /** Whether a poll ends at an entry that completes no request, rather than going on to the next. */
    protected boolean strayEndsPoll() {
        return false;
    }

    public final int consumer() {
        return consumer;
    }

    /** The index after the latest entry in the ring. */
    protected final int written() {
        int index = consumer + peeked;
        while (isValid(index)) {
            index++;
        }
        return index;
    }

    @Override
    public final boolean peek(Wc.Builder completion) {
        while (loadIfValid(consumer + peeked)) {
            User<Q> user = users.find(entry.qpNumber());
            if (user != null && !isPadding()) {
                peeked++;
                read(user.qp(), completion.setWrId(slots(user).peek(entry.wqeIndex())));
                return true;
            }
            String flaw = user == null ? "which does not use it" : "which completes no request";
            context.report(
                    entry.qpNumber(),
                    Reason.of(
                            DeviceCause.MALFORMED_CQE,
                            "CQ %d had an entry for QP %d, %s",
                            number,
                            entry.qpNumber(),
                            flaw));
            int stray = consumer + peeked;
            remove(stray + 1, index -> index == stray);
            if (strayEndsPoll()) {
                break;
            }
        }
        return false;
    }

    @Override
    public final void consume(int count) {
        Objects.checkFromIndexSize(0, count, peeked);
        for (int done = 0; done < count; done++) {
            load(consumer++);
            slots(users.get(entry.qpNumber())).consume(entry.wqeIndex());
        }
        peeked -= count;
        onConsumed();
    }

    @Override
    public final RingRecord dump(int qpNumber, boolean datagram, int limit) {
        return new RingDump("CQ", ring, producer(), limit)
                .consumer(consumer)
                .walk(index -> {
                    load(index);
                    if (entry.qpNumber() != qpNumber) {
                        return null;
                    }
                    EntryDump shown = show(index, datagram).outstanding(index - consumer >= 0);
                    return Integer.compareUnsigned(cleanedTo - 1 - index, ring.slots()) < 0
                            ? shown.note(
                                    "A QP's entries were removed since, so this may be one of them or a stale copy.")
                            : shown;
                })
                .build();
    }

    @Override
    public final void destroy() {
        context.rings().free(ring.address());
    }

    public final void attach(int qpNumber, Q qp, WqeSlots sends, WqeSlots receives) {
        users.put(qpNumber, new User<>(qp, sends, receives));
    }

    public final void detach(int qpNumber) {
        removeEntriesOf(qpNumber);
        users.remove(qpNumber);
    }

    /** How many entries of one queue of a QP have not been consumed. */
    public final int countEntries(int qpNumber, boolean send) {
        int count = 0;
        for (int index = consumer; loadIfValid(index); index++) {
            count += entry.qpNumber() == qpNumber && entry.isSend() == send ? 1 : 0;
        }
        return count;
    }

    /** The QP's own queues are about to start afresh. An SRQ lives on, so it gets its slots back. */
    public final void removeEntriesOf(int qpNumber) {
        remove(producer(), index -> {
            boolean own = entry.qpNumber() == qpNumber;
            if (own && slots(users.get(qpNumber)) instanceof DriverSrq srq) {
                srq.consume(entry.wqeIndex());
            }
            return own;
        });
    }

    private WqeSlots slots(User<Q> user) {
        return entry.isSend() ? user.sends() : user.receives();
    }

    private int producer() {
        int end = consumer + peeked;
        while (isValid(end)) {
            end++;
        }
        return end;
    }

    /** The adapter's end of the ring cannot move, so older entries slide forward over the gaps. */
    private void remove(int end, IntPredicate doomed) {
        int removed = 0;
        for (int offset = end - consumer - 1; offset >= 0; offset--) {
            int index = consumer + offset;
            load(index);
            if (doomed.test(index)) {
                removed++;
                peeked -= offset < peeked ? 1 : 0;
            } else if (removed > 0) {
                store(index + removed);
            }
        }
        if (removed > 0) {
            consumer += removed;
            cleanedTo = consumer;
            onConsumed();
        }
    }

    private boolean loadIfValid(int index) {
        boolean valid = isValid(index);
        if (valid) {
            load(index);
        }
        return valid;
    }
}
