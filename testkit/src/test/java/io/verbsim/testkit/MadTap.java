package io.verbsim.testkit;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.link.Tap;
import io.verbsim.testkit.internal.LocalCluster;
import io.verbsim.wire.Frame;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Mad;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** Watches the frames that nodes send, and decides what becomes of the MADs among them. */
final class MadTap implements Tap {
    /** A MAD as it leaves a node. Changes to it take effect if it is then delivered. */
    record Sent(CmMessage type, Mad mad, Frame frame, Crossing crossing) {
        void deliver() {
            deliverAfter(Duration.ZERO);
        }

        void deliverAfter(Duration delay) {
            frame.seal();
            crossing.deliver(crossing.frame().clone(), delay.toNanos());
        }
    }

    private final LinkLayer linkLayer;
    private final List<Sent> sent = new ArrayList<>();
    private Consumer<Sent> rule = Sent::deliver;

    MadTap(TestCluster cluster) {
        this.linkLayer =
                LinkLayer.valueOf(cluster.client().nodes().get(0).linkLayer().name());
        Cables.tap(cluster, this);
    }

    MadTap rule(Consumer<Sent> rule) {
        this.rule = rule;
        return this;
    }

    /** Applies the fate to the first MADs of a type, and delivers all others. */
    MadTap first(int count, CmMessage type, Consumer<Sent> fate) {
        long last = count(type) + count;
        return rule(mad -> {
            if (mad.type() == type && count(type) <= last) {
                fate.accept(mad);
            } else {
                mad.deliver();
            }
        });
    }

    MadTap lose(int count, CmMessage type) {
        return first(count, type, mad -> {});
    }

    MadTap loseAll(CmMessage type) {
        return lose(Integer.MAX_VALUE, type);
    }

    List<Sent> sent() {
        return sent;
    }

    List<CmMessage> types() {
        return sent.stream().map(Sent::type).toList();
    }

    long count(CmMessage type) {
        return types().stream().filter(type::equals).count();
    }

    Sent first(CmMessage type) {
        return sent.get(types().indexOf(type));
    }

    @Override
    public void onFrame(Crossing crossing) {
        Frame frame = new Frame();
        ByteBuf bytes = Unpooled.wrappedBuffer(crossing.frame());
        if (crossing.from().equals(LocalCluster.FABRIC)
                || frame.parse(linkLayer, bytes, 0, bytes.readableBytes()) != null
                || frame.bth().destinationQp() != Mad.GSI_QP
                || frame.deth().sourceQp() != Mad.GSI_QP) {
            crossing.pass();
            return;
        }
        Mad mad = new Mad();
        mad.wrap(bytes, frame.payloadOffset());
        Sent leaving = new Sent(Objects.requireNonNull(CmMessage.of(mad)), mad, frame, crossing);
        sent.add(leaving);
        rule.accept(leaving);
    }
}
