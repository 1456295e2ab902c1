package io.verbsim.fabric.forwarding;

import io.netty.util.NetUtil;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.Mac;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Counts every dropped frame, notes it in the journal, and shows it to observers. */
final class Drops {
    final List<Observer> observers = new CopyOnWriteArrayList<>();

    @Nullable
    Witness witness;

    private final FrameNotes notes;
    private final Frame frame = new Frame();
    private final Ethernet ethernet = new Ethernet();
    private final Lrh lrh = new Lrh();

    Drops(Journal journal, Scheduler scheduler) {
        notes = new FrameNotes(journal, scheduler);
    }

    void drop(Direction direction, Transit lost, boolean crossed, Cause cause, Supplier<String> message) {
        if (lost.marker != null) {
            lost.marker.end();
            return;
        }
        direction.countDrop(cause);
        if (witness != null) {
            witness.onDrop(direction, lost, cause);
        }
        notes.note(direction.link(), lost, cause, message);
        if (!observers.isEmpty()) {
            Reason reason = new Reason(cause, message.get());
            observers.forEach(observer -> observer.onDrop(direction, lost, reason, crossed));
        }
    }

    /** Drops a frame for what the first switch found in its addresses. */
    void misaddressed(Direction via, Transit lost, DropCause cause) {
        drop(via, lost, true, cause, () -> lost.source().name() + " " + whatIsWrong(lost, cause));
    }

    private String whatIsWrong(Transit lost, DropCause cause) {
        boolean onEthernet = lost.linkLayer() == LinkLayer.ETHERNET;
        boolean parsed = frame.parse(lost.linkLayer(), lost.buffer(), lost.offset(), lost.length()) == null;
        ethernet.wrap(lost.buffer(), lost.offset());
        lrh.wrap(lost.buffer(), lost.offset());
        return switch (cause) {
            case RUNT_FRAME -> "sent a frame of " + lost.length() + " bytes, too short to hold its addresses";
            case FORGED_SOURCE -> "sent a frame from " + source(onEthernet, parsed) + ", which is not its own address";
            case LINK_LAYER_MISMATCH ->
                "is on " + (onEthernet ? "Ethernet" : "InfiniBand") + " and sent to " + lost.destination
                        + ", which is on " + (onEthernet ? "InfiniBand" : "Ethernet")
                        + ", and no frame crosses between link layers";
            default -> "sent to " + destination(onEthernet, parsed) + ", which no node has";
        };
    }

    private String source(boolean onEthernet, boolean parsed) {
        if (onEthernet) {
            return "MAC " + Mac.format(ethernet.source())
                    + (parsed ? withIp(frame.ip().source()) : "");
        }
        boolean global = parsed && frame.hasGrh();
        return "LID " + lrh.source()
                + (global
                        ? " with GID "
                                + new Gid(frame.grh().sourceHigh(), frame.grh().sourceLow())
                        : "");
    }

    private String destination(boolean onEthernet, boolean parsed) {
        return onEthernet
                ? "MAC " + Mac.format(ethernet.destination())
                        + (parsed ? withIp(frame.ip().destination()) : "")
                : "LID " + lrh.destination();
    }

    private static String withIp(int address) {
        return " (IP " + NetUtil.intToIpAddress(address) + ")";
    }
}
