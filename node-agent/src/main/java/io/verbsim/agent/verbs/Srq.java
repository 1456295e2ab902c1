package io.verbsim.agent.verbs;

import io.verbsim.agent.device.adapter.AdapterSrq;
import io.verbsim.agent.device.adapter.ReceiveSource;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.dump.QueueView;
import io.verbsim.agent.device.format.Layout;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.SrqAttr;
import org.jspecify.annotations.Nullable;

/** A shared receive queue, with its limit event. */
public final class Srq implements ReceiveSource {
    final Layout.OfSrq layout;
    final AdapterSrq adapter;
    final Pd pd;
    final Accessor accessor;
    final Users users;
    final int number;
    QueueView.@Nullable OfSrq view;
    private final Context context;

    private int limit;

    Srq(Context context, int number, Pd pd, Layout.OfSrq layout) {
        this.context = context;
        this.number = number;
        this.pd = pd;
        this.layout = layout;
        this.adapter = context.node.adapter.createSrq(context.rings, layout);
        this.view = adapter.view();
        this.accessor = new Accessor(pd.domain(), "SRQ " + number);
        this.users = new Users(accessor.toString());
        pd.users().add(accessor.toString());
        if (context.checker != null) {
            context.checker.addSrq(number, accessor, layout.maxWr());
        }
    }

    @Override
    public boolean nextRecv(RecvWqe wqe) {
        if (!adapter.nextRecv(wqe)) {
            return false;
        }
        if (limit > 0 && adapter.available() < limit) {
            limit = 0;
            context.events()
                    .add(Event.newBuilder()
                            .setType(EventType.EVENT_TYPE_SRQ_LIMIT_REACHED)
                            .setSrq(number)
                            .build());
        }
        return true;
    }

    /** Shows the owner's view of the SRQ in place of the adapter's. */
    public void show(QueueView.OfSrq view) {
        this.view = view;
    }

    void arm(int newLimit) {
        limit = Checks.atMost("srq_limit", newLimit, layout.maxWr());
    }

    SrqAttr attributes() {
        return SrqAttr.newBuilder()
                .setMaxWr(layout.maxWr())
                .setMaxSge(layout.maxSge())
                .setSrqLimit(limit)
                .build();
    }

    void destroy() {
        users.requireNone();
        if (context.checker != null) {
            context.checker.removeSrq(number);
        }

        pd.users().remove(accessor.toString());
        context.events().removeIf(event -> event.getSrq() == number);
    }
}
