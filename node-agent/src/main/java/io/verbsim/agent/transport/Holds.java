package io.verbsim.agent.transport;

import io.verbsim.runtime.time.Scheduler;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The destinations, or the priorities, on which a port has been told to send nothing for now, and the senders that wait for each. */
final class Holds {
    private record Hold(long sinceNs, Set<Port.Sender> waiting) {}

    private final Map<Integer, Hold> byDestination = new LinkedHashMap<>();
    private final Scheduler scheduler;
    private final Consumer<Port.Sender> wake;

    /** Every packet asks, and the map would miss the cache. */
    private boolean empty = true;

    Holds(Scheduler scheduler, Consumer<Port.Sender> wake) {
        this.scheduler = scheduler;
        this.wake = wake;
    }

    boolean isEmpty() {
        return empty;
    }

    void add(int destination) {
        empty = false;
        byDestination.putIfAbsent(destination, new Hold(scheduler.nowNs(), new LinkedHashSet<>()));
    }

    /** The senders get their turns in the order in which they came to wait. */
    void remove(int destination) {
        Hold hold = byDestination.remove(destination);
        empty = byDestination.isEmpty();
        if (hold != null) {
            hold.waiting.forEach(wake);
        }
    }

    void clear() {
        List.copyOf(byDestination.keySet()).forEach(this::remove);
    }

    /** Whether the destination is held. If so, the sender is woken when that ends. */
    boolean detain(Port.Sender sender, int destination) {
        Hold hold = byDestination.get(destination);
        if (hold != null) {
            hold.waiting.add(sender);
        }
        return hold != null;
    }

    void forget(Port.Sender sender) {
        byDestination.values().forEach(hold -> hold.waiting.remove(sender));
    }

    /** How long the hold that the sender waits for has lasted, or zero if it waits for none. */
    long heldNs(Port.Sender sender) {
        return byDestination.values().stream()
                .filter(hold -> hold.waiting.contains(sender))
                .mapToLong(hold -> scheduler.nowNs() - hold.sinceNs)
                .max()
                .orElse(0);
    }
}
