package io.verbsim.fabric.forwarding;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.Timetable;
import io.verbsim.wire.LinkLayer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A frame, or a marker, on its way through the fabric. */
public final class Transit extends Timetable.Event {
    static final long NOW = -1;
    static final int UNREAD = Integer.MIN_VALUE;

    private final Forwarder forwarder;
    private AgentLink origin;
    private LinkLayer linkLayer;

    /** A copy has none until someone looks into it. */
    private @Nullable ByteBuf buffer;

    /** The array behind the buffer, if it is a copy. */
    private byte @Nullable [] own;

    private int offset;
    private int length;
    private int storedLength;
    private boolean lent;

    /** The next in the queue in which it waits. */
    @Nullable
    Transit behind;

    /** What {@link Headers} has found in it, once it has had to look. */
    int payloadLength = UNREAD;

    boolean answer;

    /** When it is where it is. Live, the fabric's thread may be later, and that must not add up over the hops. */
    long timeNs = NOW;

    /** Null for multicast, and for a frame that can go nowhere. */
    @Nullable
    Station destination;

    /** What a multicast frame follows to its end, so that a change of routes cannot duplicate it. */
    Routes.@Nullable Tree tree;

    /** The link that it is on or waits for, if it has a destination. */
    @Nullable
    Hop hop;

    /** Null for a real frame. Interceptors and observers are shown no other. */
    @Nullable
    MarkerTrip marker;

    int priority;

    /** The account of the lane by which it has come to where it is, if that has flow control. */
    @Nullable
    Ingress cameBy;

    /** The account that it counts against while it waits. */
    @Nullable
    Ingress parkedBy;

    /** While it is on a link that takes time: the link, and how often any link had gone down before. */
    @Nullable
    Direction via;

    int outagesBefore;

    boolean delivered;

    Transit(Forwarder forwarder, AgentLink origin) {
        this.forwarder = forwarder;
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
        if (buffer == null) {
            buffer = Unpooled.wrappedBuffer(Objects.requireNonNull(own));
        }
        return buffer;
    }

    public int offset() {
        return offset;
    }

    public int length() {
        return length;
    }

    /** How many of its bytes exist. See {@link Link#carriesPayloads}. */
    int storedLength() {
        return storedLength;
    }

    /** It reaches the far end of its link. */
    @Override
    public void happen(long nowNs) {
        forwarder.land(Objects.requireNonNull(via), this, nowNs);
    }

    /** Reads from each cache line that it lies in. */
    int touch() {
        return (int) dueNs() + outagesBefore + (via == null ? 0 : 1);
    }

    /** It waits no more. */
    void unpark(long nowNs) {
        Ingress account = parkedBy;
        parkedBy = null;
        if (account != null) {
            account.release(this, nowNs);
        }
    }

    /** When it reached the place where it is now. */
    public long timeNs() {
        if (timeNs == NOW) {
            timeNs = forwarder.scheduler.nowNs();
        }
        return timeNs;
    }

    /** The same frame with bytes of its own, on the heap, which may be changed and kept and need no release. */
    public Transit copy() {
        return copyInto(new Transit(forwarder, origin));
    }

    /** The other is new, or is a short frame that has been delivered. */
    Transit copyInto(Transit other) {
        if (other.own == null) {
            other.own = new byte[Math.max(storedLength, Link.HEADERS_LENGTH)];
        }
        buffer().getBytes(offset, other.own, 0, storedLength);
        return passOnTo(other);
    }

    /** Whether another short frame may take over its memory once it has been delivered. */
    boolean isReusable() {
        return own != null && own.length == Link.HEADERS_LENGTH && tree == null;
    }

    /** A frame that has waited has left the cache, and its array is one miss where its buffer would be three. */
    void copyTo(ByteBuf out, int index) {
        if (own != null) {
            out.setBytes(index, own, 0, storedLength);
        } else {
            out.setBytes(index, buffer(), offset, storedLength);
        }
    }

    /** Starts again as a frame that has just come from the source. */
    void wrap(ByteBuf buffer, int offset, int length, @Nullable MarkerTrip marker) {
        this.marker = marker;
        this.buffer = buffer;
        this.offset = offset;
        this.length = length;
        storedLength = origin.carriesPayloads ? length : Math.min(length, Link.HEADERS_LENGTH);
        payloadLength = UNREAD;
        lent = true;
        timeNs = NOW;
        destination = null;
        tree = null;
        hop = null;
    }

    /** Whether its bytes are valid only during the call. */
    boolean isLent() {
        return lent;
    }

    /** The same bytes, to go their own way. */
    Transit branch() {
        Transit other = passOnTo(new Transit(forwarder, origin));
        other.buffer = buffer();
        other.offset = offset;
        other.lent = lent;
        other.cameBy = cameBy;
        return other;
    }

    private Transit passOnTo(Transit other) {
        other.origin = origin;
        other.linkLayer = linkLayer;
        other.marker = marker;
        other.length = length;
        other.storedLength = storedLength;
        other.payloadLength = payloadLength;
        other.answer = answer;

        other.timeNs = timeNs;
        other.destination = destination;
        other.tree = tree;
        other.hop = hop;
        other.priority = priority;
        return other;
    }
}
