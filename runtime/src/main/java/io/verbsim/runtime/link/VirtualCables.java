package io.verbsim.runtime.link;

import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.runtime.time.Scheduler;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The cables of a virtual network. Each takes a microsecond, whatever it carries, unless it is told to take no time. */
public final class VirtualCables {
    public static final long LATENCY_NS = 1_000;

    private final Scheduler clock;
    private final ArrayDeque<ByteBuf> spareBatches = new ArrayDeque<>();
    private final Set<End> open = new LinkedHashSet<>();
    private @Nullable Tap tap;

    /** A host, as cables know it. */
    public interface Socket {
        String name();

        Scheduler scheduler();
    }

    public VirtualCables(Scheduler clock) {
        this.clock = clock;
    }

    /** Replaces the tap on all cables, or with null removes it. */
    public void tap(@Nullable Tap tap) {
        this.tap = tap;
    }

    /** Shows the ticket to the acceptor now, and lets the dialer hear the answer one crossing later. */
    public void connect(Socket caller, LinkDialer dialer, ByteString ticket, Socket listener, LinkAcceptor acceptor) {
        End near = new End(caller);
        End far = new End(listener);
        near.other = far;
        far.other = near;
        // Scheduled first, so that it comes ahead of any frame that the acceptor sends.
        Scheduler.Scheduled answer = caller.scheduler().schedule(LATENCY_NS, () -> near.attach(dialer.onOpen(near)));
        FrameReceiver receiver = acceptor.accept(ticket, far);
        if (receiver == null) {
            answer.cancel();
            far.close();
            caller.scheduler().schedule(LATENCY_NS, () -> dialer.onFailure(LinkDialer.NOT_ACCEPTED));
        } else {
            far.attach(receiver);
        }
    }

    /** Closes every link of a host. */
    public void unplug(Socket host) {
        open.stream().filter(end -> end.host == host).toList().forEach(End::close);
    }

    /** It can grow, since a tap may add frames. */
    private ByteBuf emptyBatch() {
        ByteBuf spare = spareBatches.pollLast();
        return spare != null ? spare.clear() : Unpooled.buffer(BatchingLink.BATCH_LENGTH);
    }

    private final class End extends BatchingLink {
        private final Socket host;
        private End other = this;
        private long latencyNs = LATENCY_NS;

        /** The deliveries that wait while this end is not reading. */
        private final ArrayDeque<Runnable> unread = new ArrayDeque<>(0);

        private boolean paused;

        End(Socket host) {
            super(host.scheduler());
            this.host = host;
            open.add(this);
        }

        @Override
        public void takeNoTime() {
            latencyNs = 0;
            other.latencyNs = 0;
        }

        @Override
        public void pauseReading(boolean paused) {
            this.paused = paused;
            if (!unread.isEmpty()) {
                host.scheduler().execute(this::read);
            }
        }

        @Override
        ByteBuf newBatch() {
            return emptyBatch();
        }

        @Override
        void send(ByteBuf batch) {
            int length = batch.writerIndex();
            ByteBuf arriving = tap == null ? batch : new Tapping(this).run(tap, batch);
            other.arrive(latencyNs, () -> {
                other.deliverAll(arriving);
                spareBatches.add(arriving);
                onSent(length);
            });
        }

        @Override
        void flush() {
            sendBatch();
        }

        @Override
        void disconnect() {
            open.remove(this);
            if (!other.closed()) {
                other.host.scheduler().schedule(LATENCY_NS, other::onOtherEndGone);
            }
        }

        void arrive(long delayNs, Runnable delivery) {
            host.scheduler().schedule(delayNs, () -> {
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

    /** One batch's way through the tap. What the tap passes at once stays one batch. */
    private final class Tapping {
        private final End sender;
        private final long timeNs = clock.nowNs();
        private final ByteBuf passed = emptyBatch();
        private boolean over;

        Tapping(End sender) {
            this.sender = sender;
        }

        ByteBuf run(Tap tap, ByteBuf batch) {
            while (batch.isReadable()) {
                int prefix = batch.readInt();
                byte[] frame = new byte[BatchingLink.length(prefix)];
                batch.readBytes(frame);
                if (BatchingLink.isMarker(prefix)) {
                    passed.writeInt(prefix).writeBytes(frame);
                } else {
                    tap.onFrame(new TappedFrame(frame));
                }
            }
            over = true;
            spareBatches.add(batch);
            return passed;
        }

        private final class TappedFrame implements Tap.Crossing {
            private final byte[] frame;

            TappedFrame(byte[] frame) {
                this.frame = frame;
            }

            @Override
            public long timeNs() {
                return timeNs;
            }

            @Override
            public String from() {
                return sender.host.name();
            }

            @Override
            public String to() {
                return sender.other.host.name();
            }

            @Override
            public byte[] frame() {
                return frame;
            }

            @Override
            public void deliver(byte[] bytes, long extraDelayNs) {
                if (extraDelayNs == 0 && !over) {
                    passed.writeInt(bytes.length).writeBytes(bytes);
                } else {
                    ByteBuf alone = Unpooled.buffer().writeInt(bytes.length).writeBytes(bytes);
                    sender.other.arrive(sender.latencyNs + extraDelayNs, () -> sender.other.deliverAll(alone));
                }
            }
        }
    }
}
