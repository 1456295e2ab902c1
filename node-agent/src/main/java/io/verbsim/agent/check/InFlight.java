package io.verbsim.agent.check;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.verbsim.agent.memory.Key;
import java.util.HashMap;
import java.util.Map;

/** The memory that the outstanding requests of a context use. */
final class InFlight {
    final Ranges sources = new Ranges();

    /** The targets of reads and atomics. */
    final Ranges results = new Ranges();

    final Ranges receives = new Ranges();
    final SetMultimap<Key, Request> byKey = LinkedHashMultimap.create();
    final Map<Long, Request> bySerial = new HashMap<>();

    /** Counts what can tell the program about its peers: receives, results, writes by a peer, and bytes from a socket. */
    long news;

    Ranges of(Post post) {
        return post.isReceive() ? receives : post.hasTarget() ? results : sources;
    }

    void remove(Request request) {
        request.ranges.forEach(range -> range.remove(request));
        request.keys.forEach(key -> byKey.remove(key, request));
        bySerial.remove(request.post.serial(), request);
        if (request.remote != null) {
            request.remote.remove(request);
        }
        if (request.loadsCq && request.queue.cq != null) {
            request.queue.cq.add(request, -1);
        }
    }
}
