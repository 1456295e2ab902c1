package io.verbsim.fabric.capture;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.v1.CaptureTotals;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.pcapng.PcapngWriter;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The part of a pcapng file that its reader has yet to take. A frame for which there is no room is only counted. */
final class Spool {
    private static final int MAX_BYTES = 16 << 20;
    private static final int CHUNK_BYTES = 256 << 10;

    private final int snapLength;
    private final long startNs;
    private final ByteBuf newest = Unpooled.buffer();
    private final PcapngWriter writer = new PcapngWriter(newest, "verbsim");
    private final Queue<ByteString> chunks = new ArrayDeque<>();
    private final Map<Place, Tally> tallies = new LinkedHashMap<>();
    private long chunkBytes;
    private long frames;
    private long dropped;
    private long missed;

    private @Nullable Tally lastTally;
    private int lastStart;
    private boolean lastMissed;

    /** An interface has one link type, and a link between switches can carry both. */
    private record Place(String link, String from, LinkLayer linkLayer) {}

    private static final class Tally {
        final PcapngWriter.Interface on;
        long seen;
        long missed;

        Tally(PcapngWriter.Interface on) {
            this.on = on;
        }
    }

    Spool(int snapLength, long startNs) {
        this.snapLength = snapLength;
        this.startNs = startNs;
    }

    long frames() {
        return frames;
    }

    /** Only a dropped frame has a comment. */
    void add(Direction direction, LinkLayer linkLayer, long timeNs, ByteBuf frame, String comment) {
        cutIfFull();
        Tally tally = tallies.computeIfAbsent(
                new Place(direction.link().name(), direction.from().name(), linkLayer),
                place -> new Tally(writer.addInterface(
                        place.linkLayer, snapLength, place.link, "from " + place.from + " to " + direction.to())));
        lastTally = tally;
        lastStart = newest.writerIndex();
        lastMissed = chunkBytes + lastStart >= MAX_BYTES;
        count(tally, 1);
        if (!lastMissed) {
            writer.frame(tally.on, timeNs, frame, 0, frame.capacity(), comment);
            dropped += comment.isEmpty() ? 0 : 1;
        }
    }

    /** Undoes the last call, which added a frame with no comment. */
    void takeBack() {
        newest.writerIndex(lastStart);
        count(Objects.requireNonNull(lastTally), -1);
    }

    private void count(Tally tally, int change) {
        tally.seen += change;
        if (lastMissed) {
            tally.missed += change;
            missed += change;
        } else {
            frames += change;
        }
    }

    void finish(long endNs) {
        if (tallies.isEmpty()) {
            // libpcap refuses a file with no interface.
            writer.addInterface(LinkLayer.ETHERNET, snapLength, "fabric", "no frame was seen");
        }
        for (Tally tally : tallies.values()) {
            cutIfFull();
            writer.statistics(tally.on, startNs, endNs, tally.seen, tally.missed);
        }
    }

    CaptureTotals totals() {
        return CaptureTotals.newBuilder()
                .setFrames(frames)
                .setDropped(dropped)
                .setMissed(missed)
                .build();
    }

    boolean isEmpty() {
        return chunks.isEmpty() && !newest.isReadable();
    }

    boolean hasFullChunk() {
        return newest.readableBytes() >= CHUNK_BYTES;
    }

    /** The oldest blocks, which may be none. */
    ByteString take() {
        ByteString chunk = chunks.poll();
        if (chunk == null) {
            return cut();
        }
        chunkBytes -= chunk.size();
        return chunk;
    }

    private void cutIfFull() {
        if (hasFullChunk()) {
            chunkBytes += newest.readableBytes();
            chunks.add(cut());
        }
    }

    private ByteString cut() {
        ByteString chunk = ByteString.copyFrom(newest.nioBuffer());
        newest.clear();
        return chunk;
    }
}
