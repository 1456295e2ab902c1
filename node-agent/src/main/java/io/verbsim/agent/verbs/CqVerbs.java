package io.verbsim.agent.verbs;

import io.verbsim.agent.device.format.Layout;
import io.verbsim.v1.IncidentRecord;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The completion queues of a context. */
public final class CqVerbs {
    final Handles<Cq> handles;
    private final Context context;
    private final Node node;

    CqVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.handles = new Handles<>(node.cqNumbers, context.heap());
    }

    /** The function is given the number of the new CQ, and says where its ring lies. */
    public Cq create(int entries, IntFunction<Layout.OfCq> rings) {
        Checks.inRange("cqe", entries, 1, node.attributes.getMaxCqe());
        return get(handles.create(HeapCost.CQ, number -> new Cq(context, number, rings.apply(number))));
    }

    public Cq get(int number) {
        return handles.get(number);
    }

    /** The function is given the CQ's layout, and says where its new ring lies. */
    public void resize(Cq cq, int entries, UnaryOperator<Layout.OfCq> rings) {
        Checks.inRange("cqe", entries, 1, node.attributes.getMaxCqe());
        cq.resize(rings);
    }

    public Stream<IncidentRecord.Builder> stalls() {
        return handles.all().flatMap(Cq::stalls);
    }

    public void destroy(int number) {
        handles.destroy(number, this::destroy);
    }

    void close() {
        handles.destroyAll(this::destroy);
    }

    private void destroy(Cq cq) {
        cq.users.requireNone();
        node.releaseCompletions();
        context.cqEvents().removeIf(event -> event.getCq() == cq.number());
        context.events().removeIf(event -> event.getCq() == cq.number());
    }
}
