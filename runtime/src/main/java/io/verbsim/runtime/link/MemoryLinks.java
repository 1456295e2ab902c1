package io.verbsim.runtime.link;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.time.Scheduler;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Opens links between the live hosts of one process. A batch of frames changes hands, and is neither copied nor sent. */
public final class MemoryLinks {
    private record Listener(Scheduler scheduler, LinkAcceptor acceptor) {}

    private final Map<Integer, Listener> listeners = new ConcurrentHashMap<>();
    private final Set<End> open = ConcurrentHashMap.newKeySet();

    public void listen(int port, Scheduler host, LinkAcceptor acceptor) {
        listeners.put(port, new Listener(host, acceptor));
    }

    /** Returns false, and does nothing, unless one of the hosts listens on the port. */
    public boolean dial(int port, Scheduler host, ByteString ticket, LinkDialer dialer) {
        Listener listener = listeners.get(port);
        if (listener == null) {
            return false;
        }
        End near = new End(host);
        End far = new End(listener.scheduler);
        near.other = far;
        far.other = near;
        // What the acceptor sends waits until the dialer has a receiver for it.
        near.paused = true;
        listener.scheduler.execute(() -> {
            FrameReceiver receiver = listener.acceptor.accept(ticket, far);
            if (receiver == null) {
                far.close();
                host.execute(() -> {
                    near.close();
                    dialer.onFailure(LinkDialer.NOT_ACCEPTED);
                });
            } else {
                far.attach(receiver);
                host.execute(() -> {
                    near.pauseReading(false);
                    near.attach(dialer.onOpen(near));
                });
            }
        });
        return true;
    }

    /** Closes the ports and the links of a host, on its thread. */
    public void closeAll(Scheduler host) {
        listeners.values().removeIf(listener -> listener.scheduler == host);
        open.stream().filter(end -> end.host == host).toList().forEach(End::close);
    }

    /** Each is used only on its host's thread. */
    private final class End extends BatchingLink {
        private final Scheduler host;

        /** What has arrived while this end is not reading, in order. */
        private final Deque<Runnable> unread = new ArrayDeque<>();

        /** One batch is kept, so that a conversation of small frames allocates nothing. */
        private @Nullable ByteBuf spare;

        private End other = this;
        private boolean paused;
        private int batchesOut;

        End(Scheduler host) {
            super(host);
            this.host = host;
            open.add(this);
        }

        @Override
        public void pauseReading(boolean paused) {
            this.paused = paused;
            if (!paused) {
                host.execute(this::read);
            }
        }

        @Override
        ByteBuf newBatch() {
            ByteBuf batch = spare != null ? spare.clear() : Sockets.ALLOCATOR.directBuffer(BATCH_LENGTH, BATCH_LENGTH);
            spare = null;
            return batch;
        }

        /**
         * The batch comes back as a timer, and not as a task. An event loop runs tasks until there are none, so a stream of them would keep it
         * from its sockets.
         */
        @Override
        void send(ByteBuf batch) {
            batchesOut++;
            other.arrive(() -> {
                other.deliverAll(batch);
                host.execute(() -> host.schedule(0, () -> onReturned(batch)));
            });
        }

        /** While a batch is out the next goes on filling, so that small frames do not each hold a whole buffer. */
        @Override
        void flush() {
            if (batchesOut == 0) {
                sendBatch();
            }
        }

        @Override
        void disconnect() {
            open.remove(this);
            if (spare != null) {
                spare.release();
                spare = null;
            }
            pauseReading(false);
            other.arrive(other::onOtherEndGone);
        }

        private void onReturned(ByteBuf batch) {
            int length = batch.writerIndex();
            if (spare == null && !closed()) {
                spare = batch;
            } else {
                batch.release();
            }
            batchesOut--;
            onSent(length);
            flush();
        }

        /** Called on the other end's thread. */
        private void arrive(Runnable delivery) {
            host.execute(() -> {
                unread.add(delivery);
                read();
            });
        }

        private void read() {
            while (!paused && !unread.isEmpty()) {
                unread.remove().run();
            }
        }
    }
}
