package io.verbsim.agent.check;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.verbsim.agent.memory.Key;
import io.verbsim.runtime.stack.CallStack;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Checks what a program does to its memory against the requests that are outstanding. */
final class AccessRules {
    private static final int MAX_PEER_RANGES = 1024;

    private final InFlight inFlight;
    private final Reports reports;

    /** What peers have written. A stock program's library sees that a source has changed, and not who changed it. */
    private final RangeSet<Long> writtenByPeers = TreeRangeSet.create();

    private Range<Long> latestByPeer = Range.closedOpen(0L, 0L);

    AccessRules(InFlight inFlight, Reports reports) {
        this.inFlight = inFlight;
        this.reports = reports;
    }

    void onPeerWrite(long start, long end) {
        if (start < latestByPeer.lowerEndpoint() || end > latestByPeer.upperEndpoint()) {
            latestByPeer = Range.closedOpen(start, end);
            writtenByPeers.add(latestByPeer);
            if (writtenByPeers.asRanges().size() > MAX_PEER_RANGES) {
                writtenByPeers.add(writtenByPeers.span());
            }
        }
    }

    /** The library has found that bytes in this range differ from what they were at the post. */
    void onChanged(Request request, long start, long end) {
        if (request.shared || request.reported || writtenByPeers.intersects(Range.closedOpen(start, end))) {
            return;
        }
        // Under an iova, the library has looked at an address that is not the source.
        if (request.ranges.stream().anyMatch(range -> range.start() <= start && end <= range.end())) {
            sourceChanged(
                    request,
                    () -> end - start == 1
                            ? "the " + Ranges.text(start, end)
                            : "bytes among the " + Ranges.text(start, end).replace(" bytes at", " at"),
                    CallStack.UNKNOWN);
        }
    }

    /** The program has given other values to the bytes at both ends of this range. */
    void onWrite(long start, long end, CallStack stack) {
        for (Ranges.Range range : inFlight.sources.overlapping(start, end)) {
            range.users.stream()
                    .filter(request -> !request.reported)
                    .forEach(request -> sourceChanged(request, () -> "the " + range.shared(start, end), stack));
        }
        onTargetUsed(CheckCause.TARGET_WRITTEN_EARLY, start, end, new Finding.Call("written", stack));
    }

    void onRead(long start, long end, CallStack stack) {
        onTargetUsed(CheckCause.TARGET_READ_EARLY, start, end, new Finding.Call("read", stack));
    }

    void onDeregistered(Key region, CallStack stack) {
        inFlight.byKey.get(region).forEach(request -> onReleased(request, new Request.Release("deregistered", stack)));
    }

    void onGone(long start, long end, Request.Release release) {
        Stream.of(inFlight.sources, inFlight.results, inFlight.receives)
                .flatMap(ranges -> ranges.overlapping(start, end).stream())
                .flatMap(range -> range.users.stream())
                .forEach(request -> onReleased(request, release));
    }

    /** A message has come for the receive. */
    void onFilled(Request request) {
        Request.Release release = request.release;
        if (release != null) {
            reports.error(
                    CheckCause.REGION_IN_USE,
                    () -> "a message came for " + request + " after its " + memoryOf(request) + " had been "
                            + release.how(),
                    request.call("posted"),
                    new Finding.Call(release.how(), release.stack()));
        }
    }

    /** A counter or a flag that is written ahead of its completion sends a newer value, which is mostly meant. */
    private void sourceChanged(Request request, Supplier<String> bytes, CallStack stack) {
        if (!request.live()) {
            return;
        }
        request.reported = true;
        boolean heard = request.mayHaveArrived(inFlight.news);
        boolean word = request.post.isWrite() && request.post.length() <= Long.BYTES;
        reports.add(
                !heard && !word,
                CheckCause.SOURCE_CHANGED,
                () -> "the program changed " + bytes.get() + ", in the source of " + request
                        + ", before it had polled the completion; "
                        + (heard
                                ? "that is safe only if the peer had said that the message was there"
                                : "the card may send the new bytes"),
                request.call("posted"),
                new Finding.Call("written", stack));
    }

    /**
     * A program may prepare a receive's memory until it tells its peer to send. It may also read a whole buffer, and
     * look only at the part that is ready.
     */
    private void onTargetUsed(CheckCause cause, long start, long end, Finding.Call call) {
        for (Ranges targets : List.of(inFlight.results, inFlight.receives)) {
            for (Ranges.Range range : targets.overlapping(start, end)) {
                Request request = range.oldest();
                if (!request.live() || (request.post.isReceive() && (request.shared || !request.begun()))) {
                    continue;
                }
                boolean within = range.start() <= start && end <= range.end();
                reports.add(
                        !request.shared && (within || cause == CheckCause.TARGET_WRITTEN_EARLY),
                        cause,
                        () -> "the " + range.shared(start, end) + " in the target of " + request + " were "
                                + call.label() + " before its completion was polled",
                        request.call("posted"),
                        call);
            }
        }
    }

    /** Programs often end with receives posted, which does harm only if a message comes. */
    private void onReleased(Request request, Request.Release release) {
        boolean receive = request.post.isReceive();
        if (!request.live() || request.release != null || (receive && request.begun())) {
            return;
        }
        request.release = release;
        request.reported = true;
        if (receive) {
            return;
        }
        boolean heard = request.mayHaveArrived(inFlight.news);
        reports.add(
                !heard,
                CheckCause.REGION_IN_USE,
                () -> "the " + memoryOf(request) + " of " + request + " were " + release.how()
                        + " before its completion was polled; "
                        + (heard ? "that is safe only if the card needs them no more" : "the card may still use them"),
                request.call("posted"),
                new Finding.Call(release.how(), release.stack()));
    }

    private static String memoryOf(Request request) {
        long start = request.post.sges().get(0).address();
        return Ranges.text(start, start + request.post.length());
    }
}
