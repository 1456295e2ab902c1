package io.verbsim.agent.verbs;

import com.google.common.collect.Sets;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.device.format.QpSpec;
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
import java.util.function.Function;
import java.util.stream.Stream;

/** The queue pairs of a context. */
public final class QpVerbs {
    private final Context context;
    private final Node node;
    final Handles<Qp> handles;
    private boolean overrunPending;

    QpVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.handles = new Handles<>(node.qpNumbers, context.heap());
    }

    /** The function is given a QP that has passed every check but the device's own, and says where its rings lie. */
    public CreateQpResponse create(CreateQpRequest request, Function<QpSpec, Layout.OfQp> rings) {
        int deepest = node.attributes.getMaxQpWr();
        long slots = HeapCost.slots(request.getCap().getMaxSendWr(), deepest, HeapCost.SEND_SLOT)
                + (request.hasSrq()
                        ? 0
                        : HeapCost.slots(request.getCap().getMaxRecvWr(), deepest, HeapCost.RECEIVE_SLOT));
        int qp = handles.create(HeapCost.QP + slots, number -> build(request, number, rings));
        return CreateQpResponse.newBuilder()
                .setQpNum(qp)
                .setCap(get(qp).query().getCap())
                .build();
    }

    public Qp get(int number) {
        return handles.get(number);
    }

    public void destroy(int number) {
        handles.destroy(number, Qp::destroy);
    }

    /** Any QP may have new WQEs. */
    public void onPosted() {
        handles.all().forEach(Qp::onPosted);
    }

    public void failAll(Reason reason) {
        handles.all().forEach(qp -> qp.fail(reason));
    }

    /** An overrun is found in the middle of a transport's work, so its QPs fail in a task of their own. */
    void onOverrun() {
        if (!overrunPending) {
            overrunPending = true;
            node.scheduler.execute(() -> {
                overrunPending = false;
                handles.all().forEach(Qp::checkCqs);
            });
        }
    }

    Stream<Qp> all() {
        return handles.all();
    }

    void close() {
        handles.destroyAll(Qp::destroy);
    }

    private Qp build(CreateQpRequest request, int number, Function<QpSpec, Layout.OfQp> rings) {
        DeviceAttr device = node.attributes;
        QpType type = request.getQpType();
        if (type == QpType.QP_TYPE_UNSPECIFIED || type == QpType.UNRECOGNIZED) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "qp_type must be RC, UC or UD");
        }
        if (!device.getQpTypesList().contains(type)) {
            throw node.lacks(node.traits.missingQpType(), Words.name(type) + " QPs");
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
        QpSpec spec =
                new QpSpec(number, type, request.getPd(), cap, request.getSqSigAll(), operations(request), srq != null);
        return new Qp(context, spec, uses, rings.apply(spec));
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
