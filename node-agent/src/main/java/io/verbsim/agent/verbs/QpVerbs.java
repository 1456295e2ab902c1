package io.verbsim.agent.verbs;

import com.google.common.collect.Sets;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.Queues;
import io.verbsim.agent.transport.Port;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.CreateQpResponse;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The queue pairs of a context. */
public final class QpVerbs {
    private final Context context;
    private final Node node;
    private final Handles<Qp> qps;
    private boolean overrunPending;

    QpVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.qps = new Handles<>(node.qpNumbers);
    }

    public CreateQpResponse create(CreateQpRequest request) {
        return create(request, node.device);
    }

    public CreateQpResponse create(CreateQpRequest request, Queues queues) {
        int qp = qps.create(number -> build(request, number, queues));
        return CreateQpResponse.newBuilder()
                .setQpNum(qp)
                .setCap(get(qp).query().getCap())
                .build();
    }

    public Qp get(int number) {
        return qps.get(number);
    }

    public void destroy(int number) {
        qps.destroy(number, Qp::destroy);
    }

    /** Any QP may have new WQEs. */
    public void onPosted() {
        qps.all().forEach(Qp::onPosted);
    }

    public void failAll(Reason reason) {
        qps.all().forEach(qp -> qp.fail(reason));
    }

    /** An overrun is found in the middle of a transport's work, so its QPs fail in a task of their own. */
    void onOverrun() {
        if (!overrunPending) {
            overrunPending = true;
            node.scheduler.execute(() -> {
                overrunPending = false;
                qps.all().forEach(Qp::checkCqs);
            });
        }
    }

    Stream<Qp> all() {
        return qps.all();
    }

    void close() {
        qps.destroyAll(Qp::destroy);
    }

    private Qp build(CreateQpRequest request, int number, Queues queues) {
        DeviceAttr device = node.attributes;
        QpType type = request.getQpType();
        if (type == QpType.QP_TYPE_UNSPECIFIED || type == QpType.UNRECOGNIZED) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "qp_type must be RC, UC or UD");
        }
        if (!device.getQpTypesList().contains(type)) {
            throw node.lacks(node.device.traits().missingQpType(), Words.name(type) + " QPs");
        }
        Srq srq = request.hasSrq() ? context.srqs().get(request.getSrq()) : null;
        Qp.Uses uses = new Qp.Uses(
                context.keys().pd(request.getPd()),
                context.cqs().get(request.getSendCq()),
                context.cqs().get(request.getRecvCq()),
                srq);
        QpCap cap = srq == null
                ? request.getCap()
                : request.getCap().toBuilder()
                        .clearMaxRecvWr()
                        .clearMaxRecvSge()
                        .build();
        Checks.atMost("max_send_wr", cap.getMaxSendWr(), device.getMaxQpWr());
        Checks.atMost("max_recv_wr", cap.getMaxRecvWr(), device.getMaxQpWr());
        Checks.atMost("max_send_sge", cap.getMaxSendSge(), device.getMaxSge());
        Checks.atMost("max_recv_sge", cap.getMaxRecvSge(), device.getMaxSge());
        Checks.atMost("max_inline_data", cap.getMaxInlineData(), Port.MAX_MTU);
        return new Qp(
                context,
                new QpSpec(
                        number,
                        type,
                        request.getPd(),
                        cap,
                        request.getSqSigAll(),
                        operations(request),
                        uses.sendCq().driver(),
                        uses.recvCq().driver(),
                        srq == null ? null : srq.driver),
                uses,
                queues);
    }

    private Set<WrOpcode> operations(CreateQpRequest request) {
        List<WrOpcode> offered = node.attributes.getOperationsList();
        for (WrOpcode operation : request.getOperationsList()) {
            if (!offered.contains(operation)) {
                throw node.lacks(ErrorNumber.ERROR_NUMBER_EOPNOTSUPP, "operation " + Words.name(operation));
            }
        }
        return Sets.immutableEnumSet(request.getOperationsCount() == 0 ? offered : request.getOperationsList());
    }
}
