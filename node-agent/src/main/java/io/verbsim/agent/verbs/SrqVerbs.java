package io.verbsim.agent.verbs;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.CreateSrqResponse;
import io.verbsim.v1.ModifySrqRequest;
import io.verbsim.v1.SrqAttr;
import java.util.function.IntFunction;

/** The shared receive queues of a context. */
public final class SrqVerbs {
    private final Context context;
    private final Node node;
    final Handles<Srq> handles;

    SrqVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.handles = new Handles<>(node.srqNumbers, context.heap());
    }

    /** The function is given the number of the new SRQ, and says where its ring lies. */
    public CreateSrqResponse create(CreateSrqRequest request, IntFunction<Layout.OfSrq> rings) {
        node.requireAny(node.attributes.getMaxSrq(), "SRQs");
        long slots = HeapCost.slots(request.getMaxWr(), node.attributes.getMaxSrqWr(), HeapCost.RECEIVE_SLOT);
        int srq = handles.create(HeapCost.SRQ + slots, number -> {
            Pd pd = context.keys().pd(request.getPd());
            Checks.inRange("max_wr", request.getMaxWr(), 1, node.attributes.getMaxSrqWr());
            Checks.atMost("max_sge", request.getMaxSge(), node.attributes.getMaxSrqSge());
            return new Srq(context, number, pd, rings.apply(number));
        });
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

    public void destroy(int number) {
        handles.destroy(number, Srq::destroy);
    }

    public Srq get(int number) {
        return handles.get(number);
    }

    void close() {
        handles.destroyAll(Srq::destroy);
    }
}
