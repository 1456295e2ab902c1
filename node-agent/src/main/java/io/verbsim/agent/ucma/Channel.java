package io.verbsim.agent.ucma;

import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.HeapShare;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.local.LocalMessage;
import io.verbsim.runtime.local.LocalPeer;
import io.verbsim.v1.ErrorNumber;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * An rdma_event_channel: its ids, and their unread events. The program's descriptor is a socket, which holds one byte
 * while there are events. The program takes the byte out when the answer to a command tells it to.
 */
final class Channel implements LocalPeer.Receiver {
    /** Of the handshakes that were still waiting when their program ended. */
    private static final int MAX_REMEMBERED = 8;

    final HeapShare heap;
    final Caller caller;
    final Map<Integer, Id> ids = new LinkedHashMap<>();
    final Map<Integer, Group> groups = new HashMap<>();

    private final LocalPeer peer;
    private final IncidentSink incidents;
    private final Runnable onClosed;
    private final Set<Event> unread = new LinkedHashSet<>();
    private boolean readable;

    Channel(LocalPeer peer, HeapShare heap, IncidentSink incidents, Runnable onClosed) {
        this.incidents = incidents;
        this.peer = peer;
        this.heap = heap;
        this.caller = peer.caller();
        this.onClosed = onClosed;
    }

    Id id(int handle) {
        Id id = ids.get(handle);
        if (id == null) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENOENT,
                    Reason.of(VerbsCause.NO_SUCH_OBJECT, "the event channel has no id %d", handle));
        }
        return id;
    }

    void add(Event event) {
        unread.add(event);
        event.owner.unread.add(event);
        if (!readable) {
            readable = true;
            peer.sendBare(Unpooled.wrappedBuffer(new byte[1]));
        }
    }

    void remove(Event event) {
        unread.remove(event);
        event.owner.unread.remove(event);
    }

    Optional<Event> take() {
        Optional<Event> first = unread.stream().findFirst();
        first.ifPresent(this::remove);
        return first;
    }

    /** Whether the program has to take the byte out. */
    boolean settle() {
        boolean stale = readable && unread.isEmpty();
        readable &= !stale;
        return stale;
    }

    @Override
    public void onMessage(LocalMessage message) {
        peer.close();
    }

    @Override
    public void onCaughtUp() {}

    @Override
    public void onClosed() {
        ids.values().stream()
                .flatMap(id -> id.waiting().stream())
                .limit(MAX_REMEMBERED)
                .forEach(wait -> incidents.record(wait.toBuilder()));
        List.copyOf(ids.values()).forEach(Id::destroy);
        heap.close();
        onClosed.run();
    }
}
