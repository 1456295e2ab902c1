package io.verbsim.agent.verbs;

import io.verbsim.agent.device.Queues;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.CreateSrqResponse;
import io.verbsim.v1.ModifySrqRequest;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SrqAttr;
import java.util.List;

/** The shared receive queues of a context. */
public final class SrqVerbs {
    private final Context context;
    private final Node node;
    private final Handles<Srq> srqs;

    SrqVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.srqs = new Handles<>(node.srqNumbers);
    }

    public CreateSrqResponse create(CreateSrqRequest request) {
        return create(request, node.device);
    }

    public CreateSrqResponse create(CreateSrqRequest request, Queues queues) {
        node.requireAny(node.attributes.getMaxSrq(), "SRQs");
        int srq = srqs.create(number -> new Srq(
                context,
                number,
                context.keys().pd(request.getPd()),
                Checks.inRange("max_wr", request.getMaxWr(), 1, node.attributes.getMaxSrqWr()),
                Checks.atMost("max_sge", request.getMaxSge(), node.attributes.getMaxSrqSge()),
                queues));
        return CreateSrqResponse.newBuilder().setSrq(srq).setAttr(query(srq)).build();
    }

    public void modify(ModifySrqRequest request) {
        Srq srq = get(request.getSrq());
        if (request.hasSrqLimit()) {
            srq.arm(request.getSrqLimit());
        }
    }

    public SrqAttr query(int number) {
        return get(number).attributes();
    }

    public void post(int number, List<RecvWr> requests) {
        get(number).driver.postRecv(requests);
    }

    public void destroy(int number) {
        srqs.destroy(number, Srq::destroy);
    }

    Srq get(int number) {
        return srqs.get(number);
    }

    void close() {
        srqs.destroyAll(Srq::destroy);
    }
}
