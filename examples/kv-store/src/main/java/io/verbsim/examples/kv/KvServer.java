package io.verbsim.examples.kv;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;

import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionFailedException;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Holds the table, and tells each client where it is. It takes no part in a get or a put. */
public final class KvServer {
    static final int PORT = 7174;

    private final MemoryRegion table;
    private final CompletionQueue cq;
    private final Listener listener;
    private final Map<Integer, Client> clients = new ConcurrentHashMap<>();

    private record Client(Connection connection, QueuePair qp) {}

    /** Closing the context stops the server. */
    public KvServer(Context context) {
        table = context.allocPd()
                .allocRegion((long) Slot.COUNT * Slot.BYTES, LOCAL_WRITE, REMOTE_READ, REMOTE_WRITE, REMOTE_ATOMIC);
        cq = context.createCq(1);
        listener = context.listen(PORT);
    }

    /** Accepts clients until it is interrupted or its context ends, and then throws. */
    public void serve() {
        for (int id = 1; ; id++) {
            Client client = new Client(listener.await(), table.pd().createQp(QueuePair.Type.RC, cq));
            clients.put(id, client);
            byte[] welcome = ByteBuffer.allocate(RemoteAddress.BYTES + Integer.BYTES)
                    .put(table.remote(0).toBytes())
                    .putInt(id)
                    .array();
            try {
                client.connection()
                        .accept(client.qp(), ConnectionOptions.defaults().privateData(welcome));
            } catch (ConnectionFailedException gaveUp) {
                evict(id);
            }
        }
    }

    /** Frees the locks of a client that seems dead. Its QP goes first, so that it can write no more if it is not. */
    public void evict(int id) {
        Client client = clients.remove(id);
        if (client == null) {
            return;
        }
        client.connection().close();
        client.qp().close();
        for (int slot = 0; slot < Slot.COUNT; slot++) {
            long word = table.buffer().readLong(Slot.wordOffset(slot));
            if (Slot.owner(word) == id) {
                table.buffer().compareSwap(Slot.wordOffset(slot), word, word & ~Slot.OWNER_MASK);
            }
        }
    }
}
