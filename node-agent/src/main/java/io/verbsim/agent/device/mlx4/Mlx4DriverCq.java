package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.CqCursor;
import io.verbsim.agent.device.DriverCq;
import io.verbsim.agent.memory.Heap;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.v1.RingRecord;
import io.verbsim.v1.Wc;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The software end of a CQ. */
final class Mlx4DriverCq implements DriverCq {
    private static final Logger LOG = LoggerFactory.getLogger(Mlx4DriverCq.class);

    private final Heap rings;
    private final CqLayout layout;
    private final LongConsumer armDoorbell;
    private final CompletionReader reader;
    private final CqEntry entry = new CqEntry();
    private final NumberMap<Mlx4DriverQp> qps = new NumberMap<>();
    private final Runnable release = this::release;
    private final CqCursor cursor;
    private int armSequence = ArmWord.FIRST_SEQUENCE;

    Mlx4DriverCq(Heap rings, CqLayout layout, LongSupplier nowNs, LongConsumer armDoorbell) {
        this.rings = rings;
        this.layout = layout;
        this.armDoorbell = armDoorbell;
        this.reader = new CompletionReader(layout, nowNs);
        this.cursor = new CqCursor(new Entries(), rings.readInt(layout.record()));
    }

    @Override
    public int capacity() {
        return layout.capacity();
    }

    @Override
    public boolean peek(Wc.Builder completion) {
        while (cursor.loadNext()) {
            Mlx4DriverQp qp = qps.find(entry.qpNumber());
            if (qp != null && !isPadding()) {
                reader.read(entry, qp.profile(), completion.setWrId(qp.peek(entry)));
                cursor.advance();
                return true;
            }
            LOG.warn("CQ {} dropped an entry for QP {} that stands for no request", layout.number(), entry.qpNumber());
            cursor.dropNext();
        }
        return false;
    }

    @Override
    public void consume(int count) {
        cursor.consume(count, release);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        rings.writeInt(layout.armRecord(), ArmWord.of(armSequence, solicitedOnly, cursor.consumer()));
        long command = ArmWord.of(armSequence, solicitedOnly, layout.number());
        armDoorbell.accept(command << Integer.SIZE | (cursor.consumer() & CqLayout.INDEX_MASK));
    }

    @Override
    public void onEvent() {
        armSequence++;
    }

    @Override
    public RingRecord dump(int qpNumber, int limit) {
        boolean datagram = qps.get(qpNumber).profile().format() != WqeFormat.CONNECTED;
        return cursor.dump(
                layout.ring(),
                limit,
                index -> entry.qpNumber() == qpNumber ? CqeDump.of(rings, layout, index, entry, datagram) : null);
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
        return cursor.count(() -> entry.qpNumber() == qpNumber && entry.isSend() == send);
    }

    void removeEntriesOf(Mlx4DriverQp qp) {
        cursor.removeIf(() -> {
            boolean own = entry.qpNumber() == qp.profile().number();
            if (own) {
                qp.discard(entry);
            }
            return own;
        });
    }

    private void release() {
        qps.get(entry.qpNumber()).consume(entry);
    }

    private boolean isPadding() {
        return entry.isSend() && entry.opcode() == WqeOpcode.NOP;
    }

    private final class Entries implements CqCursor.Entries {
        @Override
        public boolean isValid(int index) {
            return CqEntry.isValid(rings, layout, index);
        }

        @Override
        public void load(int index) {
            entry.load(rings, layout, index);
        }

        @Override
        public void store(int index) {
            entry.store(rings, layout, index);
        }

        @Override
        public void onConsumed(int consumer) {
            rings.writeInt(layout.record(), consumer & CqLayout.INDEX_MASK);
        }
    }
}
