package io.verbsim.sdk;

import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.QpCap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How to create a QP, as {@code ibv_qp_init_attr}. It is immutable: each method returns a copy. */
public final class QpOptions {
    private static final QpCap DEFAULTS = QpCap.newBuilder()
            .setMaxSendWr(128)
            .setMaxRecvWr(128)
            .setMaxSendSge(2)
            .setMaxRecvSge(2)
            .setMaxInlineData(32)
            .build();

    final CompletionQueue sendCq;
    final CompletionQueue receiveCq;

    private final @Nullable SharedReceiveQueue srq;
    private final CreateQpRequest wire;

    private QpOptions(
            CompletionQueue sendCq, CompletionQueue receiveCq, @Nullable SharedReceiveQueue srq, CreateQpRequest wire) {
        this.sendCq = Objects.requireNonNull(sendCq);
        this.receiveCq = Objects.requireNonNull(receiveCq);
        this.srq = srq;
        this.wire = wire;
    }

    /** A QP with one CQ for both queues, each of 128 requests with 2 SGEs, and 32 bytes of inline data. */
    public static QpOptions of(QueuePair.Type type, CompletionQueue cq) {
        return new QpOptions(
                cq,
                cq,
                null,
                CreateQpRequest.newBuilder()
                        .setQpTypeValue(Codes.QP_TYPE.encode(type))
                        .setCap(DEFAULTS)
                        .build());
    }

    /** Gives receives a CQ of their own. */
    public QpOptions receiveCq(CompletionQueue cq) {
        return new QpOptions(sendCq, cq, srq, wire);
    }

    /** Takes receives from a shared queue. The QP then has no receive queue, whatever size is set for one. */
    public QpOptions srq(SharedReceiveQueue srq) {
        return new QpOptions(sendCq, receiveCq, Objects.requireNonNull(srq), wire);
    }

    /** How many requests the send queue holds. */
    public QpOptions maxSendWr(int requests) {
        return with(cap().setMaxSendWr(Values.count("send queue depth", requests)));
    }

    /** How many requests the receive queue holds. */
    public QpOptions maxReceiveWr(int requests) {
        return with(cap().setMaxRecvWr(Values.count("receive queue depth", requests)));
    }

    /** How many SGEs a send request may have. */
    public QpOptions maxSendSge(int sges) {
        return with(cap().setMaxSendSge(Values.count("number of SGEs", sges)));
    }

    /** How many SGEs a receive may have. */
    public QpOptions maxReceiveSge(int sges) {
        return with(cap().setMaxRecvSge(Values.count("number of SGEs", sges)));
    }

    /** How many bytes a request may carry inline. A device may grant fewer. */
    public QpOptions maxInlineData(int bytes) {
        return with(cap().setMaxInlineData(Values.count("inline size", bytes)));
    }

    /** Whether even unsignaled requests complete, as {@code sq_sig_all}. They do not by default. */
    public QpOptions signalAll(boolean all) {
        return with(wire.toBuilder().setSqSigAll(all));
    }

    /** Declares what will be posted, so that the rings are sized to fit. By default it is all that the device has. */
    public QpOptions operations(Operation... operations) {
        CreateQpRequest.Builder changed = wire.toBuilder().clearOperations();
        for (Operation operation : operations) {
            changed.addOperationsValue(Codes.OPERATION.encode(operation));
        }
        return with(changed);
    }

    private QpCap.Builder cap() {
        return wire.getCap().toBuilder();
    }

    private QpOptions with(QpCap.Builder cap) {
        return with(wire.toBuilder().setCap(cap));
    }

    private QpOptions with(CreateQpRequest.Builder changed) {
        return new QpOptions(sendCq, receiveCq, srq, changed.build());
    }

    QueuePair.Type type() {
        return Codes.QP_TYPE.decode(wire.getQpTypeValue());
    }

    CreateQpRequest.Builder toWire(Session session) {
        CreateQpRequest.Builder request =
                wire.toBuilder().setSendCq(sendCq.handle.useIn(session)).setRecvCq(receiveCq.handle.useIn(session));
        if (srq != null) {
            request.setSrq(srq.handle.useIn(session))
                    .setCap(cap().setMaxRecvWr(0).setMaxRecvSge(0));
        }
        return request;
    }
}
