package io.verbsim.agent.transport.ib;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.wire.Aeth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.Opcode.Operation;
import io.verbsim.wire.Opcode.Position;
import io.verbsim.wire.Reth;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The responder resources of an RC QP: its latest reads and atomics, as many as max_dest_rd_atomic. They are both the
 * queue of responses to send and the memory from which a duplicate is answered.
 */
final class ResponderResources {
    /** One read or atomic. Its packets from sendPsn to endPsn are still to be sent. */
    static final class Response {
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
    private final Dma dma;

    /** Oldest first. */
    private final List<Response> history = new ArrayList<>(0);

    private boolean owing;

    ResponderResources(IbQp qp, IbPort port, Dma dma) {
        this.qp = qp;
        this.port = port;
        this.dma = dma;
    }

    /** Throws if all are taken, and the requester cannot yet have seen the response that frees the oldest. */
    void requireFree() {
        int depth = qp.context().maxDestRdAtomic();
        if (history.size() >= depth
                && (depth == 0 || !history.get(0).sentInFull || history.get(0).arrivalBatch == port.physical.batch())) {
            throw Rejection.invalid(
                    TransportCause.TOO_MANY_READS,
                    "more reads and atomics are outstanding than the %d that max_dest_rd_atomic of QP %d allows",
                    depth,
                    qp.number());
        }
    }

    /** Takes a resource for a request that has passed {@link #requireFree}, and queues its response. */
    Response add(Opcode request, long psn, long packets, int msn) {
        Response response = history.size() >= qp.context().maxDestRdAtomic() ? history.remove(0) : new Response();
        response.request = request;
        response.firstPsn = psn;
        response.endPsn = psn + packets;
        response.msn = msn;
        response.arrivalBatch = port.physical.batch();
        response.sentInFull = false;
        history.add(response);
        owe(response, psn);
        return response;
    }

    /** The response to an earlier request of this kind that had this PSN. */
    @Nullable
    Response find(Opcode request, long psn) {
        for (int i = 0; i < history.size(); i++) {
            Response response = history.get(i);
            if (response.request == request && response.firstPsn <= psn && psn < response.endPsn) {
                return response;
            }
        }
        return null;
    }

    /** Queues the response's packets from this PSN on. */
    void owe(Response response, long psn) {
        response.sendPsn = psn;
        owing = true;
    }

    /** The oldest response with packets still to be sent. */
    @Nullable
    Response owed() {
        for (int i = 0; owing && i < history.size(); i++) {
            if (history.get(i).sendPsn < history.get(i).endPsn) {
                return history.get(i);
            }
        }
        owing = false;
        return null;
    }

    /** Sends the next packet. A read takes its data from memory now, and throws {@link MemoryFault} if it has gone. */
    void sendNext(Response response) {
        Frame frame;
        if (response.request == Opcode.RC_READ_REQUEST) {
            int length = (int) Math.min(qp.mtu(), response.data.remaining());
            Position position = Position.of(response.data.position() == 0, response.sendPsn + 1 == response.endPsn);
            frame = qp.begin(
                    Opcode.of(Opcode.Service.RC, Operation.READ_RESPONSE, position, null), response.sendPsn, length);
            dma.read(response.data, frame.buffer(), frame.payloadOffset(), length);
        } else {
            frame = qp.begin(Opcode.RC_ATOMIC_ACKNOWLEDGE, response.sendPsn, 0);
            frame.original(response.original);
        }
        if (frame.opcode().has(Extension.AETH)) {
            frame.aeth().syndrome(Aeth.ACK).msn(response.msn);
        }
        port.send(frame);
        response.sentInFull |= ++response.sendPsn == response.endPsn;
    }

    void clear() {
        history.clear();
    }
}
