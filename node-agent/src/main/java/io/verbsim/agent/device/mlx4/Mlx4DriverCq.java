package io.verbsim.agent.device.mlx4;

import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.Wc;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The software end of a CQ: two cursors over the ring, one that decodes entries and one behind it that frees them. */
final class Mlx4DriverCq implements DriverCq {
    private static final Logger LOG = LoggerFactory.getLogger(Mlx4DriverCq.class);

    private final Heap rings;
    private final CqLayout layout;
    private final LongConsumer armDoorbell;
    private final CompletionReader reader;
    private final CqEntry entry = new CqEntry();
    private final IntObjectMap<Mlx4DriverQp> qps = new IntObjectHashMap<>(2);
    private int consumer;

    /** How many entries from the consumer index on have been peeked at. */
    private int peeked;

    private int armSequence = ArmWord.FIRST_SEQUENCE;

    Mlx4DriverCq(Heap rings, CqLayout layout, LongSupplier nowNs, LongConsumer armDoorbell) {
        this.rings = rings;
        this.layout = layout;
        this.armDoorbell = armDoorbell;
        this.reader = new CompletionReader(layout, nowNs);
        this.consumer = rings.readInt(layout.record());
    }

    @Override
    public int capacity() {
        return layout.capacity();
    }

    @Override
    public boolean peek(Wc.Builder completion) {
        while (loadIfValid(consumer + peeked)) {
            Mlx4DriverQp qp = qps.get(entry.qpNumber());
            if (qp != null && !isPadding()) {
                reader.read(entry, qp.profile(), completion.setWrId(qp.peek(entry)));
                peeked++;
                return true;
            }
            LOG.warn("CQ {} dropped an entry for QP {} that stands for no request", layout.number(), entry.qpNumber());
            int stray = consumer + peeked;
            remove(stray + 1, index -> index == stray);
        }
        return false;
    }

    @Override
    public void consume(int count) {
        Objects.checkFromIndexSize(0, count, peeked);
        for (int done = 0; done < count; done++) {
            entry.load(rings, layout, consumer++);
            qps.get(entry.qpNumber()).consume(entry);
        }
        peeked -= count;
        writeRecord();
    }

    @Override
    public void arm(boolean solicitedOnly) {
        rings.writeInt(layout.armRecord(), ArmWord.of(armSequence, solicitedOnly, consumer));
        long command = ArmWord.of(armSequence, solicitedOnly, layout.number());
        armDoorbell.accept(command << Integer.SIZE | (consumer & CqLayout.INDEX_MASK));
    }

    @Override
    public void onEvent() {
        armSequence++;
    }

    @Override
    public void destroy() {
        rings.free(layout.ring().address());
    }

    void attach(Mlx4DriverQp qp) {
        qps.put(qp.profile().number(), qp);
    }

    void detach(Mlx4DriverQp qp) {
        qps.remove(qp.profile().number());
    }

    /** How many entries of one queue of a QP have not been consumed. */
    int countEntries(int qpNumber, boolean send) {
        int count = 0;
        for (int index = consumer; loadIfValid(index); index++) {
            count += entry.qpNumber() == qpNumber && entry.isSend() == send ? 1 : 0;
        }
        return count;
    }

    void removeEntriesOf(Mlx4DriverQp qp) {
        int end = consumer + peeked;
        while (loadIfValid(end)) {
            end++;
        }
        remove(end, index -> {
            boolean own = entry.qpNumber() == qp.profile().number();
            if (own) {
                qp.discard(entry);
            }
            return own;
        });
    }

    /**
     * Removes entries before {@code end}, each of which is loaded for the test. The adapter's end of the ring cannot
     * move, so older entries slide forward over the gaps, and the consumer index follows them.
     */
    private void remove(int end, IntPredicate doomed) {
        int removed = 0;
        for (int offset = end - consumer - 1; offset >= 0; offset--) {
            int index = consumer + offset;
            entry.load(rings, layout, index);
            if (doomed.test(index)) {
                removed++;
                peeked -= offset < peeked ? 1 : 0;
            } else if (removed > 0) {
                entry.store(rings, layout, index + removed);
            }
        }
        consumer += removed;
        writeRecord();
    }

    private boolean loadIfValid(int index) {
        boolean valid = CqEntry.isValid(rings, layout, index);
        if (valid) {
            entry.load(rings, layout, index);
        }
        return valid;
    }

    private boolean isPadding() {
        return entry.isSend() && entry.opcode() == WqeOpcode.NOP;
    }

    private void writeRecord() {
        rings.writeInt(layout.record(), consumer & CqLayout.INDEX_MASK);
    }
}
