package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.adapter.AdapterCq;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqLayout;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.agent.device.cxgb3.format.Doorbell;
import io.verbsim.agent.device.cxgb3.format.Operation;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.WrOpcode;
import java.util.Objects;

/** The hardware end of a CQ. All that it knows of the consumer comes from doorbells. */
public final class Cxgb3AdapterCq implements AdapterCq {
    private final AddressSpace rings;
    private final Ring ring;
    private final CqEntry entry = new CqEntry();
    private int producer;
    private int credits;
    private int armed = Doorbell.DISARM;

    public Cxgb3AdapterCq(AddressSpace rings, CqLayout layout, int firstIndex) {
        this.rings = rings;
        this.ring = layout.ring();
        this.producer = firstIndex;
        this.credits = ring.slots();
    }

    /** A request for any completion outranks a later one for solicited completions. */
    @Override
    public boolean onDoorbell(long word) {
        int command = Doorbell.commandOf(word);
        if (command >= 0) {
            credits = (int) Math.min(ring.slots(), (long) credits + command);
        } else {
            armed = command == Doorbell.DISARM ? Doorbell.DISARM : Math.max(armed, command);
        }
        return false;
    }

    @Override
    public boolean full() {
        return credits == 0;
    }

    @Override
    public boolean write(Cqe cqe) {
        encode(cqe);
        entry.store(rings, ring, producer++);
        credits--;
        boolean solicited = entry.failed() || (!cqe.send && cqe.solicited);
        boolean fires = armed == Doorbell.ARM_ANY || (armed == Doorbell.ARM_SOLICITED && solicited);
        armed = fires ? Doorbell.DISARM : armed;
        return fires;
    }

    private void encode(Cqe cqe) {
        CqeStatus status = switch (cqe.status) {
            case WC_STATUS_SUCCESS -> CqeStatus.SUCCESS;
            case WC_STATUS_WR_FLUSH_ERR -> CqeStatus.FLUSHED;
            default -> cqe.iwarp ? CqeStatus.of(cqe.failedCheck) : CqeStatus.INFINIBAND;
        };
        if (cqe.send) {
            encodeSend(cqe, status);
        } else {
            boolean known = cqe.iwarp || status == CqeStatus.SUCCESS;
            boolean invalidated = known && cqe.opcode == WrOpcode.WR_OPCODE_SEND_WITH_INV;
            entry.begin(cqe.qpNumber, false, RdmaOp.send(invalidated, known && cqe.solicited), status.code())
                    .byteCount(known ? cqe.byteLength : 0)
                    .inbound(invalidated ? cqe.immediateOrKey : 0, cqe.iwarp ? cqe.msn : cqe.wqeIndex + 1);
        }
        if (status == CqeStatus.INFINIBAND) {
            entry.byteCount(cqe.status.getNumber());
        }
    }

    /** On iWARP a read ends with its response, which is a message of its own and names no WQE. */
    private void encodeSend(Cqe cqe, CqeStatus status) {
        Operation operation = Objects.requireNonNullElse(Operation.of(cqe.opcode), Operation.SEND);
        if (cqe.iwarp && operation.isRead() && status == CqeStatus.SUCCESS) {
            entry.begin(cqe.qpNumber, false, RdmaOp.READ_RESPONSE, status.code())
                    .inbound(cqe.immediateOrKey, 0);
        } else {
            entry.begin(cqe.qpNumber, true, operation.rdmaOp(cqe.solicited), status.code())
                    .byteCount(operation.isRead() ? cqe.byteLength : 0)
                    .index(cqe.wqeIndex);
        }
    }
}
