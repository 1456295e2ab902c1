package io.verbsim.sdk;

import io.verbsim.v1.CmListenResponse;
import java.util.ArrayList;
import java.util.List;

/**
 * A port on which the connection manager takes requests. Each arrives here as a {@link Connection}, to be accepted or
 * rejected, and in the end closed.
 *
 * <pre>{@code
 * Connection connection = listener.await();
 * qp.init();
 * qp.post(ReceiveRequest.into(region.sge()));
 * connection.accept(qp);
 * }</pre>
 */
public final class Listener extends Inbox<Connection> implements AutoCloseable {
    private final Handle handle;
    private final int port;

    Listener(Session session, CmListenResponse listening) {
        super(session, "a connection request at port " + listening.getPort());
        this.handle = new Handle(session, listening.getCmId(), "listener at port " + listening.getPort());
        this.port = listening.getPort();
    }

    /** The port that it got, which matters if 0 was asked for. */
    public int port() {
        return port;
    }

    /** Stops listening, and rejects the requests that nobody has taken. Other connections go on. */
    @Override
    public void close() {
        List<Connection> untaken = new ArrayList<>();
        handle.close(Connection.destroy(handle), () -> {
            session.deliveries.listeners.remove(handle.number);
            untaken.addAll(items);
            shut(handle);
        });
        List<Connection> rejected;
        synchronized (session.monitor) {
            rejected = List.copyOf(untaken);
        }
        rejected.forEach(Connection::close);
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
