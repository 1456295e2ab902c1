package io.verbsim.agent.transport;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Opcode;
import org.jspecify.annotations.Nullable;

/** The receive that a QP is filling, from its own queue or an SRQ. It is held until it is completed. */
public class ReceiveEngine {
    /** The entry that {@link #complete} writes, for the transport to describe the message in. */
    public final Cqe cqe = new Cqe();

    protected final QpSetup setup;
    private final ReceiveSource source;
    private final Dma dma;
    private final RecvWqe wqe = new RecvWqe();
    private final MessageCursor cursor = new MessageCursor();
    protected boolean holding;

    public ReceiveEngine(Dma ofQp, QpSetup setup) {
        QpSetup.Shared shared = setup.shared();
        this.setup = setup;
        this.source = shared == null ? setup.adapter() : shared.receives();
        this.dma = shared == null ? ofQp : new Dma(ofQp.keys(), shared.accessor(), setup.rings());
        cqe.qpNumber = setup.number();
        cqe.datagram = setup.service() == Opcode.Service.UD;
    }

    /** Makes sure that a receive is held, or returns false if none is posted. */
    public boolean take() {
        if (!holding && source.nextRecv(wqe)) {
            holding = true;
            cursor.open(wqe.data, Access.LOCAL_WRITE);
        }
        return holding;
    }

    public Reason noneReason() {
        return Reason.of(
                TransportCause.NO_RECEIVE,
                "%s of QP %d has no receive posted",
                setup.shared() == null ? "the receive queue" : "the SRQ",
                setup.number());
    }

    /** Why the held receive has no room for that many bytes, or null if it has. */
    public @Nullable Reason lackOfRoom(long length) {
        if (length <= wqe.data.totalLength()) {
            return null;
        }
        return Reason.of(
                TransportCause.RECEIVE_TOO_SMALL,
                "the receive holds %d bytes, but the message needs at least %d%s",
                wqe.data.totalLength(),
                length,
                cqe.datagram ? ", 40 of them for the GRH" : "");
    }

    /** Places bytes for which there is room, or throws {@link MemoryFault}. */
    public void scatter(long offset, ByteBuf from, int index, int length, boolean last) {
        cursor.seek(offset);
        if (last) {
            cursor.endAfter(length);
        }
        try {
            dma.write(cursor, from, index, length);
        } catch (MemoryFault fault) {
            throw new MemoryFault(new Reason(fault.reason().cause(), "in the receive, " + fault.getMessage()));
        }
    }

    /**
     * Stores a whole send in the ring, if the adapter has room for it there. The driver will go by addresses alone, so
     * a receive that a key would refuse or lead elsewhere is left to {@link #scatter}.
     */
    public boolean storeInline(ByteBuf from, int index, int length) {
        cqe.inline = length > 0 && length <= wqe.inlineRoom && dma.isWritableWithoutKeys(wqe.data, length);
        if (cqe.inline) {
            setup.rings().write(wqe.inlineAddress, from, index, length);
        }
        return cqe.inline;
    }

    public void complete(WcStatus status, @Nullable IncidentRecord reason) {
        holding = false;
        cqe.wqeIndex = wqe.index;
        cqe.status = status;
        setup.owner().complete(cqe, reason);
        cqe.inline = false;
    }
}
