package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.LinkLayer;
import org.jspecify.annotations.Nullable;

/** A frame, or a marker, on its way through the fabric. */
public final class Transit {
    static final long NOW = -1;

    private final Scheduler scheduler;
    private final AgentLink origin;
    private final LinkLayer linkLayer;
    private ByteBuf buffer = Unpooled.EMPTY_BUFFER;
    private int offset;
    private int length;
    private boolean lent;

    /** When it is where it is. Live, the fabric's thread may be later, and that must not add up over the hops. */
    long timeNs = NOW;

    /** Null until the first switch has read the addresses, and for multicast. */
    @Nullable
    Station destination;

    /** What a multicast frame follows to its end, so that a change of routes cannot duplicate it. */
    Routes.@Nullable Tree tree;

    /** The same for all frames of one direction of a connection. Zero until a switch has needed it. */
    long flow;

    /** Null for a real frame. Interceptors and observers are shown no other. */
    @Nullable
    MarkerTrip marker;

    Transit(Scheduler scheduler, AgentLink origin) {
        this.scheduler = scheduler;
        this.origin = origin;
        linkLayer = origin.linkLayer;
    }

    /** The node that sent it. */
    public Node source() {
        return origin.node;
    }

    AgentLink origin() {
        return origin;
    }

    public LinkLayer linkLayer() {
        return linkLayer;
    }

    public ByteBuf buffer() {
        return buffer;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    /** When it reached the place where it is now. */
    public long timeNs() {
        if (timeNs == NOW) {
            timeNs = scheduler.nowNs();
        }
        return timeNs;
    }

    /** The same frame with bytes of its own, on the heap, which may be changed and kept and need no release. */
    public Transit copy() {
        return with(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(buffer, offset, length)), 0, false);
    }

    /** Starts again as a frame that has just come from the source. */
    void wrap(ByteBuf buffer, int offset, int length, @Nullable MarkerTrip marker) {
        this.marker = marker;
        this.buffer = buffer;
        this.offset = offset;
        this.length = length;
        lent = true;
        timeNs = NOW;
        destination = null;
        tree = null;
        flow = 0;
    }

    /** The frame in a form that outlasts the call. */
    Transit kept() {
        return lent ? copy() : this;
    }

    /** The same bytes, to go their own way. */
    Transit branch() {
        return with(buffer, offset, lent);
    }

    private Transit with(ByteBuf bytes, int start, boolean borrowed) {
        Transit other = new Transit(scheduler, origin);
        other.marker = marker;
        other.buffer = bytes;
        other.offset = start;
        other.length = length;
        other.lent = borrowed;
        other.timeNs = timeNs;
        other.destination = destination;
        other.tree = tree;
        other.flow = flow;
        return other;
    }
}
