package io.verbsim.agent.transport;

import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import org.jspecify.annotations.Nullable;

/** What every transport does with a QP's send WQEs: it fetches them, carries out the local ones, and completes them. */
public class SendEngine {
    public final Dma dma;

    /** The entry that {@link #complete} writes, for the fields that only one transport has. */
    public final Cqe cqe = new Cqe();

    protected final QpSetup setup;
    private final Registrar registrar;

    public SendEngine(Dma dma, QpSetup setup) {
        this.setup = setup;
        this.dma = dma;
        this.registrar = new Registrar(dma.keys());
    }

    /** Whether the request changes a key, and sends nothing. */
    public static boolean isLocal(WrOpcode opcode) {
        return opcode == WrOpcode.WR_OPCODE_FAST_REG_MR
                || opcode == WrOpcode.WR_OPCODE_BIND_MW
                || opcode == WrOpcode.WR_OPCODE_LOCAL_INV;
    }

    public boolean fetch(SendWqe wqe) {
        if (!setup.adapter().nextSend(wqe)) {
            return false;
        }
        setup.owner().onFetched(wqe);
        return true;
    }

    public QpOwner owner() {
        return setup.owner();
    }

    /** Carries out a local request, or throws {@link MemoryFault}. */
    public void changeKey(SendWqe wqe) {
        switch (wqe.opcode) {
            case WR_OPCODE_FAST_REG_MR -> registrar.fastRegister(setup.accessor(), wqe.mapping);
            case WR_OPCODE_BIND_MW -> registrar.bind(setup.accessor(), wqe.mapping);
            default -> invalidate(wqe);
        }
    }

    /** Invalidates the key that the request names, or throws {@link MemoryFault}. */
    public void invalidate(SendWqe wqe) {
        String how = "invalidated by a " + Words.name(wqe.opcode) + " on " + setup.accessor();
        dma.keys().invalidate(setup.accessor(), wqe.invalidateKey, false, how);
    }

    public void complete(SendWqe wqe, WcStatus status, @Nullable IncidentRecord reason) {
        cqe.qpNumber = setup.number();
        cqe.send = true;
        cqe.wqeIndex = wqe.index;
        cqe.status = status;
        cqe.opcode = wqe.opcode;
        cqe.postedNs = wqe.postedNs;
        cqe.byteLength = (int) wqe.data.totalLength();
        setup.owner().complete(cqe, reason);
    }
}
