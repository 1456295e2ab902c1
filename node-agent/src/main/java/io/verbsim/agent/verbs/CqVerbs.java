package io.verbsim.agent.verbs;

import io.verbsim.agent.device.Queues;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateCqResponse;
import io.verbsim.v1.Delivery;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The completion queues of a context. */
public final class CqVerbs {
    private final Context context;
    private final Node node;
    private final Handles<Cq> cqs;
    private final Deque<Cq> toPush = new ArrayDeque<>();

    CqVerbs(Context context, Node node) {
        this.context = context;
        this.node = node;
        this.cqs = new Handles<>(node.cqNumbers);
    }

    /** Completions can be pushed only to a context that has a session. */
    public CreateCqResponse create(CreateCqRequest request, boolean session) {
        return create(request, session, node.device);
    }

    public CreateCqResponse create(CreateCqRequest request, boolean session, Queues queues) {
        int entries = Checks.inRange("cqe", request.getCqe(), 1, node.attributes.getMaxCqe());
        Checks.atMost("delivery", request.getDeliveryValue(), Delivery.DELIVERY_PUSH_AUTO_ACK_VALUE);
        Delivery usual = session ? Delivery.DELIVERY_PUSH : Delivery.DELIVERY_POLL;
        Delivery delivery = request.getDelivery() == Delivery.DELIVERY_UNSPECIFIED ? usual : request.getDelivery();
        if (!session && delivery != Delivery.DELIVERY_POLL) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "completions cannot be pushed to a context without a session");
        }
        int cq = cqs.create(number -> new Cq(context, number, entries, delivery, queues));
        return CreateCqResponse.newBuilder()
                .setCq(cq)
                .setCqe(get(cq).driver().capacity())
                .build();
    }

    public Cq get(int number) {
        return cqs.get(number);
    }

    public void destroy(int number) {
        cqs.destroy(number, this::destroy);
    }

    /** Takes the CQ that has waited longest with something for its client. */
    public @Nullable Cq nextToPush() {
        Cq cq = toPush.poll();
        if (cq != null) {
            cq.awaitsPush = false;
        }
        return cq;
    }

    void queueForPush(Cq cq) {
        if (!cq.awaitsPush) {
            cq.awaitsPush = true;
            toPush.add(cq);
        }
    }

    void close() {
        cqs.destroyAll(this::destroy);
    }

    private void destroy(Cq cq) {
        cq.users.requireNone();
        cq.driver().destroy();
        toPush.remove(cq);
        context.cqEvents().removeIf(event -> event.getCq() == cq.number());
        context.events().removeIf(event -> event.getCq() == cq.number());
    }
}
