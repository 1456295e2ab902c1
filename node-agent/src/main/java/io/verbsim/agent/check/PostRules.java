package io.verbsim.agent.check;

import io.verbsim.agent.memory.Key;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import java.util.function.Supplier;

/** Enters a new request's memory, and checks it against the requests that are outstanding. */
record PostRules(InFlight inFlight, Regions regions, Reports reports) {
    /** One request is compared with so many others at most. */
    private static final int MAX_COMPARED = 64;

    /** Remote addresses may have any value, and a range needs room above and below. */
    private static final long ADDRESS_MASK = -1L >>> 2;

    void check(Request request) {
        Post post = request.post;
        if (post.has(WrFlag.WR_FLAG_FENCE)) {
            request.queue.fencedAt = request.position;
        }
        regions.checkKeys(request);
        if (post.hasSource() || post.hasTarget()) {
            post.sges().forEach(sge -> check(request, sge));
        }
        checkRemote(request);
        checkInvalidation(request);
        checkCq(request);
    }

    private void check(Request request, Post.Sge sge) {
        if (request.post.hasSource() && request.post.has(WrFlag.WR_FLAG_INLINE)) {
            checkInline(request, sge.address(), sge.address() + sge.length());
            return;
        }
        Key key = sge.length() == 0 ? null : regions.resolve(request, sge);
        if (key == null) {
            return;
        }
        request.keys.add(key);
        inFlight.byKey.put(key, request);
        long end = sge.address() - key.iova() + sge.length();
        for (long offset = end - sge.length(), step; offset != end; offset += step) {
            step = Math.min(end - offset, key.contiguousAt(offset));
            long start = key.addressAt(offset);
            if (!regions.checkStale(key, offset, step, request) && start >= 0) {
                compare(request, start, start + step);
                request.ranges.add(inFlight.of(request.post).add(start, start + step, request));
            }
        }
    }

    /** The driver copies inline data during the post, which no fence delays. */
    private void checkInline(Request request, long start, long end) {
        for (Ranges.Range range : inFlight.results.overlapping(start, end, 1)) {
            Request earlier = range.oldest();
            if (!earlier.live()) {
                continue;
            }
            reports.error(
                    CheckCause.TARGET_READ_EARLY,
                    () -> request + " copies " + range.shared(start, end) + " inline, which " + earlier
                            + " may not have stored yet; poll its completion first",
                    request.call("posted"),
                    earlier.call("the earlier request was posted"));
        }
    }

    private void compare(Request request, long start, long end) {
        for (Ranges targets : List.of(inFlight.results, inFlight.receives)) {
            for (Ranges.Range range : targets.overlapping(start, end, MAX_COMPARED)) {
                request.shared = true;
                range.oldest().shared = true;
                if (request.post.hasSource() && !range.oldest().post.isReceive()) {
                    checkForwarding(request, range, start, end);
                } else {
                    noteOverlap(request, range.oldest(), () -> range.shared(start, end));
                }
            }
        }
        if (request.post.hasTarget()) {
            for (Ranges.Range range : inFlight.sources.overlapping(start, end)) {
                request.shared = true;
                range.users.forEach(source -> source.shared = true);
                checkOverwriting(request, range, start, end);
            }
        }
    }

    private void noteOverlap(Request request, Request earlier, Supplier<String> bytes) {
        if (!request.equals(earlier)) {
            reports.note(
                    CheckCause.TARGETS_OVERLAP,
                    () -> request + (request.post.hasSource() ? " sends " : " stores into ") + bytes.get() + ", which "
                            + earlier + " also stores into, and whose completion has not been polled",
                    request.call("posted"),
                    earlier.call("the earlier request was posted"));
        }
    }

    /** A request sends what a read or an atomic is to bring. Only a fence on their own QP makes it wait for that. */
    private void checkForwarding(Request request, Ranges.Range range, long start, long end) {
        range.users.stream()
                .filter(earlier -> !isFenced(earlier, request))
                .findFirst()
                .ifPresent(earlier -> reports.error(
                        CheckCause.MISSING_FENCE,
                        () -> request + " sends " + range.shared(start, end) + ", which " + earlier
                                + " may not have stored yet; " + remedy(earlier, request),
                        request.call("posted"),
                        earlier.call("the earlier request was posted")));
    }

    /** A result comes only after the peer has had all that its own QP sent before, but other QPs keep no order with it. */
    private void checkOverwriting(Request request, Ranges.Range range, long start, long end) {
        Request earlier = range.oldest();
        if (!request.post.isReceive()
                && earlier.live()
                && !earlier.queue.equals(request.queue)
                && !earlier.mayHaveArrived(inFlight.news)) {
            reports.error(
                    CheckCause.MISSING_FENCE,
                    () -> request + " stores into " + range.shared(start, end) + ", which " + earlier
                            + " may not have sent yet; " + remedy(earlier, request),
                    request.call("posted"),
                    earlier.call("the earlier request was posted"));
        }
    }

    /** A responder may carry out a write or an atomic before it has fetched the data of an earlier read. */
    private void checkRemote(Request request) {
        Post post = request.post;
        long start = post.remoteAddress() & ADDRESS_MASK;
        long end = start + post.length();
        if (post.isRead() && end > start) {
            request.remote = request.queue.remoteReads.add(start, end, request);
        } else if (post.isWrite() || post.isAtomic()) {
            for (Ranges.Range range : request.queue.remoteReads.overlapping(start, end, MAX_COMPARED)) {
                range.users.stream()
                        .filter(read -> read.post.key() == post.key() && !isFenced(read, request))
                        .findFirst()
                        .ifPresent(read -> reports.error(
                                CheckCause.MISSING_FENCE,
                                () -> request + " changes the peer's " + range.shared(start, end) + ", which " + read
                                        + " may not have read yet; " + remedy(read, request),
                                request.call("posted"),
                                read.call("the earlier request was posted")));
            }
        }
    }

    private void checkInvalidation(Request request) {
        Key key = request.post.opcode() == WrOpcode.WR_OPCODE_LOCAL_INV ? regions.lookUp(request) : null;
        if (key != null) {
            inFlight.byKey.get(key).stream()
                    .filter(user -> (user.post.isRead() || user.post.isAtomic()) && !isFenced(user, request))
                    .findFirst()
                    .ifPresent(user -> reports.error(
                            CheckCause.MISSING_FENCE,
                            () -> request + " invalidates the key 0x" + Integer.toHexString(key.value())
                                    + ", through which " + user + " may not have stored yet; " + remedy(user, request),
                            request.call("posted"),
                            user.call("the earlier request was posted")));
        }
    }

    /** Sends complete whether or not the program polls. How many receives complete is up to the peer, which may hold back. */
    private void checkCq(Request request) {
        CqLoad cq = request.queue.cq;
        // The driver refuses what is beyond the depth.
        request.loadsCq = cq != null && request.signaled && request.queue.size() <= request.queue.depth;
        if (cq == null || !request.loadsCq) {
            return;
        }
        cq.add(request, 1);
        if (cq.sends + cq.receives > cq.capacity()) {
            reports.add(
                    cq.sends > cq.capacity(),
                    CheckCause.CQ_TOO_SMALL,
                    () -> "with " + request + ", " + Words.count(cq.sends, "signaled send") + " and "
                            + Words.count(cq.receives, "receive") + " are outstanding for CQ " + cq.number
                            + ", which holds " + cq.capacity()
                            + "; it overruns if they complete before the program polls",
                    request.call("posted"));
        }
    }

    /** Whether the earlier read or atomic will have ended when the later request starts. */
    private static boolean isFenced(Request earlier, Request later) {
        return !earlier.live() || (earlier.queue.equals(later.queue) && later.queue.fencedAt > earlier.position);
    }

    private static String remedy(Request earlier, Request later) {
        return earlier.queue.equals(later.queue)
                ? "set IBV_SEND_FENCE, or poll the completion first"
                : "two QPs keep no order, so poll the completion first";
    }
}
