package io.verbsim.fabric.history;

import io.netty.buffer.ByteBuf;
import io.netty.util.collection.LongObjectHashMap;
import io.netty.util.collection.LongObjectMap;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.forwarding.Witness;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.incident.Cause;
import io.verbsim.runtime.incident.Histories;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.Mad;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Trail} for each {@link Channel}, so that a busy connection cannot push out the last frames of one that has
 * failed. Once there are too many, a new channel takes over the oldest trail. Used only on the fabric's thread.
 */
public final class HeaderHistory implements Witness {
    static final int MAX_CHANNELS = Histories.capacity(4096);

    /** Any odd factor keeps keys distinct. This one spreads them over the slots of the map. */
    private static final long SCATTER = 0x9e37_79b9_7f4a_7c15L;

    private static final long UNREAD = Long.MIN_VALUE;

    /**
     * The packets of a channel, oldest first.
     *
     * @param knownFromNs from when on none is missing
     */
    public record Frames(List<Packet> packets, long knownFromNs) {}

    private final Scheduler scheduler;
    private final LongObjectMap<Trail> byChannel = new LongObjectHashMap<>();
    private final ArrayDeque<Trail> oldestFirst = new ArrayDeque<>();
    private final Glance glance = new Glance();

    public HeaderHistory(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    @Override
    public OfNode watch(Node node) {
        return new Sender(node.address());
    }

    @Override
    public void onDrop(Direction direction, Transit frame, Cause cause) {
        if (glance.read(frame.source().address(), frame.buffer(), frame.offset(), frame.length())) {
            Trail trail = byChannel.get(SCATTER * glance.channel);
            if (trail != null) {
                trail.lose(scheduler.nowNs(), glance, cause, direction.link());
            }
        }
    }

    public Frames read(long channel) {
        Trail trail = byChannel.get(SCATTER * channel);
        return trail == null ? new Frames(List.of(), Long.MIN_VALUE) : trail.read();
    }

    /** The QPs of a node that frames have been sent to, the latest first. */
    public Stream<Integer> recentQps(Node node) {
        return oldestFirst.stream()
                .filter(trail -> Channel.endsAt(trail.channel, node))
                .sorted(Comparator.comparingLong(Trail::latestNs).reversed())
                .map(trail -> Channel.qpNumber(trail.channel))
                .filter(number -> number != Mad.GSI_QP)
                .distinct();
    }

    private Trail trail(long channel) {
        Trail trail = byChannel.get(SCATTER * channel);
        if (trail == null) {
            if (oldestFirst.size() < MAX_CHANNELS) {
                trail = new Trail();
            } else {
                trail = oldestFirst.remove();
                byChannel.remove(SCATTER * trail.channel);
            }
            trail.restart(channel);
            byChannel.put(SCATTER * channel, trail);
            oldestFirst.add(trail);
        }
        return trail;
    }

    /** Reading the clock costs more than all the rest, so the frames of a batch share one time. */
    private final class Sender implements OfNode {
        private final PortAddress address;
        private @Nullable Trail latest;
        private long batchNs = UNREAD;

        Sender(PortAddress address) {
            this.address = address;
        }

        @Override
        public void onFrame(ByteBuf buffer, int offset, int length) {
            if (!glance.read(address, buffer, offset, length)) {
                return;
            }
            if (batchNs == UNREAD) {
                batchNs = scheduler.nowNs();
            }
            if (latest == null || latest.channel != glance.channel) {
                latest = trail(glance.channel);
            }
            latest.add(batchNs, glance);
        }

        @Override
        public void onBatchEnd() {
            batchNs = UNREAD;
        }
    }
}
