package io.verbsim.runtime.call;

import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Bounds what a host's streams have been given to send and their clients have not read. At the limit no stream is ready
 * for more. Those that then stay unread are ended, the stalest first, so that the others go on.
 */
final class Backlogs {
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

    /** A stream of responses. */
    interface Stream {
        /** There is room again, after {@link #admits} said that there was none. */
        void onRoom();

        /** Ends the stream at once, which frees what it has not sent. */
        void reset(long unreadBytes);
    }

    private static final class Backlog {
        long bytes;
        long sinceNs;
    }

    private final long limit;
    private final Scheduler scheduler;
    private final Timer timer;
    private final Map<Stream, Backlog> stalestFirst = new LinkedHashMap<>();
    private final Set<Stream> waiting = new LinkedHashSet<>();
    private long bytes;

    Backlogs(long limit, Scheduler scheduler) {
        this.limit = limit;
        this.scheduler = scheduler;
        timer = new Timer(scheduler, this::makeRoom);
    }

    /** Whether the stream may be given more. */
    boolean admits(Stream stream) {
        if (bytes < limit) {
            return true;
        }
        waiting.add(stream);
        if (!timer.running()) {
            timer.start(0);
        }
        return false;
    }

    /** The stream has been given a message that its client's window does not take at once. */
    void add(Stream stream, int length) {
        Backlog backlog = stalestFirst.computeIfAbsent(stream, unused -> new Backlog());
        backlog.sinceNs = backlog.bytes == 0 ? scheduler.nowNs() : backlog.sinceNs;
        backlog.bytes += length;
        bytes += length;
        if (bytes >= 2 * limit) {
            timer.start(0);
        }
    }

    /** The stream has sent all that it was given, or has ended. */
    void clear(Stream stream) {
        Backlog backlog = stalestFirst.remove(stream);
        bytes -= backlog == null ? 0 : backlog.bytes;
        waiting.remove(stream);
        if (!waiting.isEmpty() && bytes < limit) {
            timer.start(0);
        }
    }

    private void makeRoom() {
        while (bytes >= limit) {
            Map.Entry<Stream, Backlog> stalest =
                    stalestFirst.entrySet().iterator().next();
            long leftNs = stalest.getValue().sinceNs + PATIENCE_NS - scheduler.nowNs();
            if (bytes < 2 * limit && (waiting.isEmpty() || leftNs > 0)) {
                if (!waiting.isEmpty()) {
                    timer.start(leftNs);
                }
                return;
            }
            clear(stalest.getKey());
            stalest.getKey().reset(stalest.getValue().bytes);
        }
        while (bytes < limit && !waiting.isEmpty()) {
            Stream next = waiting.iterator().next();
            waiting.remove(next);
            next.onRoom();
        }
        if (!waiting.isEmpty()) {
            timer.start(0);
        }
    }
}
