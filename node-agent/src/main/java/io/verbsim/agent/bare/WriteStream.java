package io.verbsim.agent.bare;

import com.google.common.math.LongMath;
import io.verbsim.agent.device.adapter.AdapterQp;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.transport.QpOwner;
import io.verbsim.agent.transport.QpSetup;
import io.verbsim.agent.transport.ib.IbQp;
import io.verbsim.agent.transport.ib.QpContext;
import io.verbsim.v1.EventType;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Psn;
import java.math.RoundingMode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Two connected RC QPs on bare cards, of which the first writes to the second. */
public final class WriteStream implements AutoCloseable {
    private static final int RETRY_COUNT = 7;
    private static final long TIMEOUT_UNIT_NS = 4096;

    /** The code of an ACK timeout of 4 ms. */
    private static final int LEAST_TIMEOUT = 10;

    private static final int ROUND_TRIPS_IN_TIMEOUT = 8;

    /** A message stays well within half the range of PSNs. */
    private static final long MAX_MESSAGE_PACKETS = 1 << 20;

    /** Hears how a write has ended. It is called from inside the transport, and must not call back. */
    public interface Listener {
        /** The failure is null if all was acknowledged. */
        void onEnded(@Nullable IncidentRecord failure);
    }

    private static final class Write {
        final Listener listener;
        long unposted;

        Write(long bytes, Listener listener) {
            unposted = bytes;
            this.listener = listener;
        }
    }

    private final BareCard from;
    private final BareCard to;
    private final int mtu;
    private final IbQp sender;
    private final IbQp receiver;
    private final Deque<Write> unposted = new ArrayDeque<>(1);
    private final Deque<Write> unfinished = new ArrayDeque<>(1);
    private long arrivedPackets;

    /** Both QPs use it. Only the sender's is ever asked for work. */
    private final class Work implements AdapterQp, QpOwner {
        private final boolean sends;

        Work(boolean sends) {
            this.sends = sends;
        }

        /** The index of a WQE says whether it ends a write. */
        @Override
        public boolean nextSend(SendWqe wqe) {
            Write write = sends ? unposted.peek() : null;
            if (write == null) {
                return false;
            }
            long length =
                    Math.min(write.unposted, Math.min(MAX_MESSAGE_PACKETS, BareCard.MAX_MESSAGE_BYTES / mtu) * mtu);
            write.unposted -= length;
            if (write.unposted == 0) {
                unposted.remove();
            }
            wqe.index = write.unposted == 0 ? 1 : 0;
            wqe.opcode = WrOpcode.WR_OPCODE_RDMA_WRITE;
            wqe.signaled = true;
            wqe.rkey = to.key;
            wqe.data.clear();
            wqe.data.add(0, length, from.key);
            return true;
        }

        @Override
        public void complete(Cqe entry, @Nullable IncidentRecord reason) {
            countArrivals();
            if (entry.status != WcStatus.WC_STATUS_SUCCESS) {
                unposted.clear();
                unfinished.forEach(write -> write.listener.onEnded(reason));
                unfinished.clear();
            } else if (entry.wqeIndex == 1) {
                unfinished.remove().listener.onEnded(null);
            }
        }

        @Override
        public boolean nextRecv(RecvWqe wqe) {
            return false;
        }

        @Override
        public void reset() {}

        @Override
        public boolean onDoorbell(long word) {
            return true;
        }

        @Override
        public void raise(EventType event, @Nullable IncidentRecord reason) {}

        @Override
        public void flushed(IncidentRecord reason) {}
    }

    /** @param flowLabel not zero; on Ethernet it chooses among equal paths */
    public WriteStream(BareCard from, BareCard to, int mtu, int priority, int flowLabel) {
        this.from = from;
        this.to = to;
        this.mtu = mtu;
        sender = qp(from, true);
        receiver = qp(to, false);
        int timeout = timeoutCode(from.port.cable().roundTripNs());
        sender.modify(
                QpState.QP_STATE_RTS,
                new QpContext(
                        from.pathTo(to, priority, flowLabel),
                        receiver.number(),
                        mtu,
                        0,
                        0,
                        0,
                        0,
                        0,
                        timeout,
                        RETRY_COUNT,
                        0),
                false);
        receiver.modify(
                QpState.QP_STATE_RTR,
                new QpContext(
                        to.pathTo(from, priority, flowLabel),
                        sender.number(),
                        mtu,
                        0,
                        Access.REMOTE_WRITE,
                        0,
                        0,
                        0,
                        0,
                        0,
                        0),
                false);
    }

    /** How long a sender on this card may be silent before it gives up. */
    public static long longestSilenceNs(BareCard card) {
        return (RETRY_COUNT + 1)
                * (TIMEOUT_UNIT_NS << timeoutCode(card.port.cable().roundTripNs()));
    }

    /** It follows the earlier writes. */
    public void write(long bytes, Listener listener) {
        Write write = new Write(bytes, listener);
        unposted.add(write);
        unfinished.add(write);
        sender.onPosted();
    }

    public int senderQp() {
        return sender.number();
    }

    public int receiverQp() {
        return receiver.number();
    }

    /** The packets that the receiver has taken, each counted once. */
    public long arrivedPackets() {
        countArrivals();
        return arrivedPackets;
    }

    /** The rate to which congestion control holds the sender, once it has had a CNP. */
    public OptionalDouble allowedBitsPerSecond() {
        return sender.allowedBitsPerSecond();
    }

    /** What the sender knows of why it is not getting on. */
    public Optional<IncidentRecord> stall() {
        return Optional.ofNullable(sender.stall()).map(IncidentRecord.Builder::build);
    }

    @Override
    public void close() {
        sender.destroy();
        receiver.destroy();
    }

    private void countArrivals() {
        arrivedPackets = Psn.unwrap(receiver.receivePsn(), arrivedPackets);
    }

    private IbQp qp(BareCard card, boolean sends) {
        Work work = new Work(sends);
        return new IbQp(
                card.transports,
                new QpSetup(
                        card.nextQpNumber(),
                        Opcode.Service.RC,
                        work,
                        card.domain.memory(),
                        new Accessor(card.domain, "the flow's QP"),
                        null,
                        work));
    }

    private static int timeoutCode(long roundTripNs) {
        return Math.max(
                LEAST_TIMEOUT,
                LongMath.log2(1 + ROUND_TRIPS_IN_TIMEOUT * roundTripNs / TIMEOUT_UNIT_NS, RoundingMode.CEILING));
    }
}
