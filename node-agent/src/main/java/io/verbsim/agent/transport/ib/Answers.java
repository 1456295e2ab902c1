package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Opcode.Position;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Reth;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The responder resources of an RC QP: its latest reads and atomics, as many as max_dest_rd_atomic. They are both the
 * queue of responses to send and the memory from which a duplicate is answered.
 */
final class Answers {
    /** One read or atomic. Its packets from sendPsn to endPsn are still to be sent. */
    static final class Answer {
        Opcode request = Opcode.RC_READ_REQUEST;
        long firstPsn;
        long endPsn;
        long sendPsn;
        int msn;
        long original;

        /** What is left to send of a read. A duplicate request starts it again from the address that it names. */
        final MessageCursor data = new MessageCursor();

        long arrivalBatch;
        boolean sentInFull;

        void read(Reth reth) {
            data.open(reth.rkey(), reth.address(), Integer.toUnsignedLong(reth.dmaLength()), Access.REMOTE_READ);
        }
    }

    private final IbQp qp;
    private final IbPort port;

    /** Oldest first. */
    private final List<Answer> history = new ArrayList<>(0);

    private boolean owing;

    Answers(IbQp qp, IbPort port) {
        this.qp = qp;
        this.port = port;
    }

    /** Takes a resource for a new request, or throws if the requester cannot have seen the oldest one answered. */
    Answer add(Opcode request, long psn, long packets, int msn) {
        int depth = qp.context().maxDestRdAtomic();
        boolean full = history.size() >= depth;
        if (full
                && (depth == 0
                        || !history.get(0).sentInFull
                        || history.get(0).arrivalBatch == port.physical().batch())) {
            throw Rejection.invalid(
                    TransportCause.TOO_MANY_READS,
                    "more reads and atomics are outstanding than the %d that max_dest_rd_atomic of QP %d allows",
                    depth,
                    qp.number());
        }
        Answer answer = full ? history.remove(0) : new Answer();
        answer.request = request;
        answer.firstPsn = psn;
        answer.endPsn = psn + packets;
        answer.sendPsn = answer.endPsn;
        answer.msn = msn;
        answer.arrivalBatch = port.physical().batch();
        answer.sentInFull = false;
        history.add(answer);
        return answer;
    }

    /** The answer to an earlier request of this kind that had this PSN. */
    @Nullable
    Answer find(Opcode request, long psn) {
        for (int i = 0; i < history.size(); i++) {
            Answer answer = history.get(i);
            if (answer.request == request && answer.firstPsn <= psn && psn < answer.endPsn) {
                return answer;
            }
        }
        return null;
    }

    /** Queues the answer's packets from this PSN on. */
    void owe(Answer answer, long psn) {
        answer.sendPsn = psn;
        owing = true;
    }

    /** The oldest answer with packets still to be sent. */
    @Nullable
    Answer owed() {
        for (int i = 0; owing && i < history.size(); i++) {
            if (history.get(i).sendPsn < history.get(i).endPsn) {
                return history.get(i);
            }
        }
        owing = false;
        return null;
    }

    /** Sends the next packet. A read takes its data from memory now, and throws {@link MemoryFault} if it has gone. */
    void sendNext(Answer answer) {
        Frame frame;
        if (answer.request == Opcode.RC_READ_REQUEST) {
            int length = (int) Math.min(qp.mtu(), answer.data.remaining());
            Position position = Position.of(answer.data.position() == 0, answer.sendPsn + 1 == answer.endPsn);
            frame = qp.begin(
                    Opcode.of(Opcode.Service.RC, Operation.READ_RESPONSE, position, null), answer.sendPsn, length);
            qp.dma().read(answer.data, frame.buffer(), frame.payloadOffset(), length);
        } else {
            frame = qp.begin(Opcode.RC_ATOMIC_ACKNOWLEDGE, answer.sendPsn, 0);
            frame.original(answer.original);
        }
        if (frame.opcode().has(Extension.AETH)) {
            frame.aeth().syndrome(Aeth.ACK).msn(answer.msn);
        }
        port.send(frame);
        answer.sentInFull |= ++answer.sendPsn == answer.endPsn;
    }

    void clear() {
        history.clear();
    }
}
