package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.CmListenRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.Delivery;
import io.verbsim.v1.QueryDeviceRequest;
import io.verbsim.v1.QueryPortRequest;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An open device on one node. It owns buffers and verbs objects, which no other context can touch, and closing it frees
 * them all. Closing one of them twice, or after its context has ended, does nothing; any other use after a close is an
 * {@link IllegalStateException}.
 *
 * <p>A context and its objects are thread-safe, and a wait blocks no other call. Calls take effect in the order made,
 * and all but {@code submit} have taken effect when they return. There is no order between contexts: {@link #flush}
 * submitted receives before telling a peer that they are there.
 *
 * <p>If the stream to the agent breaks, every waiter and every later call gets an {@link UnavailableException}.
 */
public final class Context implements AutoCloseable {
    static final int PORT = 1;

    private final Session session;
    private volatile @Nullable DeviceInfo device;

    Context(Session session) {
        this.session = session;
    }

    /** The name of the node. */
    public String node() {
        return session.node;
    }

    /** What the device is and what it can do. */
    public DeviceInfo device() {
        DeviceInfo known = device;
        if (known == null) {
            known = session.call(
                    Command.newBuilder().setQueryDevice(QueryDeviceRequest.getDefaultInstance()),
                    reply -> new DeviceInfo(reply.getQueryDevice().getAttr()));
            device = known;
        }
        return known;
    }

    /** Queries the first port. */
    public PortInfo port() {
        return port(PORT);
    }

    /** Queries a port. Ports count from 1. */
    public PortInfo port(int number) {
        return new PortInfo(session.look(queryPort(number)).getQueryPort().getAttr());
    }

    /** For the SDK's own use, which is no sign of a program that spins. */
    PortInfo ownPort() {
        return session.call(
                queryPort(PORT), reply -> new PortInfo(reply.getQueryPort().getAttr()));
    }

    static Command.Builder queryPort(int number) {
        return Command.newBuilder()
                .setQueryPort(QueryPortRequest.newBuilder().setPortNum(Values.count("port number", number)));
    }

    /** Allocates zeroed, page-aligned memory in the agent. It counts against the agent's quota at once. */
    public Buffer allocate(long length) {
        return session.call(
                Command.newBuilder()
                        .setAllocBuffer(AllocBufferRequest.newBuilder().setLength(Values.size("length", length))),
                reply -> new Buffer(session, reply.getAllocBuffer().getAddr(), length));
    }

    /** Allocates a protection domain. */
    public ProtectionDomain allocPd() {
        return session.call(
                Command.newBuilder().setAllocPd(AllocPdRequest.getDefaultInstance()),
                reply -> new ProtectionDomain(this, session, reply.getAllocPd()));
    }

    /** Creates a CQ of at least this capacity, whose slots stay taken until they are polled. */
    public CompletionQueue createCq(int capacity) {
        return createCq(capacity, CompletionQueue.Acknowledgement.ON_POLL);
    }

    /** Creates a CQ of at least this capacity. */
    public CompletionQueue createCq(int capacity, CompletionQueue.Acknowledgement acknowledgement) {
        CreateCqRequest.Builder request = CreateCqRequest.newBuilder()
                .setCqe(Values.count("capacity", capacity))
                .setDelivery(
                        switch (acknowledgement) {
                            case ON_POLL -> Delivery.DELIVERY_PUSH;
                            case AUTOMATIC -> Delivery.DELIVERY_PUSH_AUTO_ACK;
                        });
        return session.call(Command.newBuilder().setCreateCq(request), reply -> {
            CompletionQueue cq = new CompletionQueue(session, reply.getCreateCq(), acknowledgement);
            session.deliveries.cqs.put(cq.handle.number, cq);
            return cq;
        });
    }

    /** Listens for connection requests on a port of the connection manager. Port 0 picks a free one. */
    public Listener listen(int port) {
        return listen(port, 0);
    }

    /** As {@link #listen(int)}, with a limit on the requests that await an answer: at most 1024, which 0 also means. */
    public Listener listen(int port, int backlog) {
        CmListenRequest.Builder request = CmListenRequest.newBuilder()
                .setPort(Values.count("port", port))
                .setBacklog(Values.count("backlog", backlog));
        return session.call(Command.newBuilder().setCmListen(request), reply -> {
            Listener listener = new Listener(session, reply.getCmListen());
            session.deliveries.listeners.put(reply.getCmListen().getCmId(), listener);
            return listener;
        });
    }

    /**
     * The asynchronous events. The inbox keeps the newest 65,536, and counts older ones in {@link Inbox#missed}.
     * Closing an object discards the events about it.
     */
    public Inbox<AsyncEvent> asyncEvents() {
        return session.deliveries.asyncEvents;
    }

    /** As {@link #select(Duration, Collection)}. */
    public List<Inbox<?>> select(Duration timeout, Inbox<?>... inboxes) {
        return select(timeout, List.of(inboxes));
    }

    /**
     * Waits until one of this context's CQs, listeners or event inboxes has something, and takes nothing.
     *
     * @return those that have something, in the order given; empty if the time ran out
     */
    public List<Inbox<?>> select(Duration timeout, Collection<? extends Inbox<?>> inboxes) {
        List<Inbox<?>> watched = List.copyOf(inboxes);
        if (watched.isEmpty()) {
            throw new IllegalArgumentException("A select needs at least one inbox.");
        }
        for (Inbox<?> inbox : watched) {
            if (inbox.session != session) {
                throw new IllegalArgumentException(
                        "This context cannot wait for " + inbox.awaited(1) + ": that belongs to another context.");
            }
        }
        List<Inbox<?>> ready = session.await(
                () -> watched.stream().anyMatch(inbox -> inbox.ready(1)),
                () -> {
                    watched.forEach(Inbox::checkOpen);
                    return watched.stream().filter(inbox -> inbox.ready(1)).toList();
                },
                TimeBase.timeoutNs(timeout),
                () -> watched.stream().map(inbox -> inbox.awaited(1)).collect(Collectors.joining(" or ")));
        return Objects.requireNonNullElse(ready, List.of());
    }

    /**
     * Returns once all that was submitted has been posted. It does not wait for completions.
     *
     * @throws RefusedException for the first submit that was refused since the last such exception
     */
    public void flush() {
        session.flush();
    }

    /** Frees all that the context holds, and ends its waits. It never fails, and a second close does nothing. */
    @Override
    public void close() {
        session.close();
    }

    @Override
    public String toString() {
        return "context on " + node();
    }
}
