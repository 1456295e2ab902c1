package io.verbsim.cli.perf;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.sdk.TransportType;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.DoubleConsumer;

/** Two connected ends, on which a test can run any number of times. */
public final class Pair implements AutoCloseable {
    final Shape shape;
    final End from;
    final End to;
    private final Map<End, AddressHandle> peers = new HashMap<>();

    public Pair(Cluster cluster, String fromNode, String toNode, Shape shape) {
        this.shape = shape;
        from = new End(cluster, capable(cluster.open(fromNode)), shape, 1);
        to = new End(cluster, capable(cluster.open(toNode)), shape, 2);
        if (shape.type() == QueuePair.Type.UD) {
            bringUpDatagrams(from, to);
            bringUpDatagrams(to, from);
        } else if (shape.connectionManager()) {
            connectThroughTheManager();
        } else {
            for (int i = 0; i < shape.qps(); i++) {
                QueuePair.connect(from.qps.get(i), to.qps.get(i), shape.attributes());
            }
        }
        postReceives(to);
        if (!shape.test().bandwidth) {
            postReceives(from);
        }
    }

    private Context capable(Context context) {
        if (!context.device().operations().contains(shape.test().operation)) {
            throw new IllegalStateException(context.node() + " is a "
                    + context.device().device() + ", which has no " + shape.test().operation + ".");
        }
        return context;
    }

    private void bringUpDatagrams(End end, End peer) {
        end.qps.forEach(QueuePair::bringUp);
        peers.put(end, end.qps.get(0).pd().createAh(peer.context.port().address()));
    }

    private void connectThroughTheManager() {
        ConnectionOptions options = ConnectionOptions.defaults()
                .ackTimeout(shape.attributes().timeout().orElseThrow());
        try (Listener listener = to.context.listen(0)) {
            for (int i = 0; i < shape.qps(); i++) {
                Connection connection = from.qps.get(i).startConnect(to.context.node(), listener.port(), options);
                listener.await(End.PATIENCE).accept(to.qps.get(i));
                connection.awaitEstablished();
            }
        }
    }

    private static void postReceives(End end) {
        for (int i = 0; i < end.qps.size() && end.receiveDepth() > 0; i++) {
            end.qps
                    .get(i)
                    .submit(Collections.nCopies(end.receiveDepth(), end.receive(i))
                            .toArray(ReceiveRequest[]::new));
        }
        end.context.flush();
    }

    public TransportType transport() {
        return from.qps.get(0).transport();
    }

    /**
     * Runs the test, and then checks the data that it moved.
     *
     * @param progress is told now and then what share is done
     * @throws IllegalStateException if a request fails or a byte is wrong
     */
    public Result run(Extent extent, DoubleConsumer progress) {
        from.clearInbox();
        to.clearInbox();
        return shape.test().bandwidth
                ? new Bandwidth(this, extent, progress).run()
                : new Latency(this).run(extent, progress);
    }

    /** The test's request from one QP of an end, with the data of the given slot of the outbox. */
    SendRequest request(End end, int qp, int slot) {
        End peer = end == from ? to : from;
        Sge out = end.outbox.sge(end.offset(slot), shape.size());
        Sge in = end.inbox.sge(end.offset(qp), shape.size());
        SendRequest request = switch (shape.test().operation) {
            case RDMA_WRITE -> SendRequest.write(out, peer.inbox.remote(peer.offset(qp)));
            case RDMA_READ -> SendRequest.read(in, peer.outbox.remote(peer.offset(slot)));
            case SEND -> SendRequest.send(out);
            default -> SendRequest.fetchAdd(in, peer.inbox.remote(peer.offset(qp)), 1);
        };
        if (!shape.test().fetches()
                && shape.size() <= Math.min(shape.inlineSize(), end.qps.get(qp).maxInlineData())) {
            request = request.inline();
        }
        AddressHandle ah = peers.get(end);
        return ah == null ? request : request.to(ah, peer.qps.get(qp).number(), QueuePair.DEFAULT_QKEY);
    }

    /** Checks what the given number of requests of a QP, the last with the data of that slot, have left behind. */
    void verify(int qp, int slot, long requests) {
        boolean right;
        if (shape.test().isAtomic()) {
            right = to.inbox.buffer().readLong(to.offset(qp)) == requests
                    && from.inbox.buffer().readLong(from.offset(qp)) == requests - 1;
        } else if (shape.test().fetches()) {
            right = Arrays.equals(from.read(from.inbox, qp), to.read(to.outbox, slot));
        } else {
            // On UC and iWARP a write completes before it has landed.
            to.inbox.buffer().awaitChange(to.lastByte(qp), new byte[1], End.PATIENCE);
            right = Arrays.equals(to.read(to.inbox, qp), from.read(from.outbox, slot));
        }
        if (!right) {
            throw new IllegalStateException("The data that " + from.qps.get(qp) + " moved is wrong.");
        }
    }

    @Override
    public void close() {
        from.context.close();
        to.context.close();
    }
}
