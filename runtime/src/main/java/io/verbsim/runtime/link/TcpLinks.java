package io.verbsim.runtime.link;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.verbsim.runtime.socket.Sockets;
import io.verbsim.runtime.socket.UnauthenticatedConnections;
import io.verbsim.runtime.time.Scheduler;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens links over TCP. The caller's first frame is its ticket, and the listener's first frame accepts it. Tickets are
 * handed out over gRPC, so the token that guards gRPC guards links too.
 */
public final class TcpLinks {
    private static final ByteString ACCEPTED = ByteString.copyFrom("verbsim link 1", StandardCharsets.US_ASCII);
    private static final long OPEN_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(10);
    private static final int MIN_READ_LENGTH = 2 << 10;
    private static final int MAX_READ_LENGTH = 256 << 10;

    private final Scheduler scheduler;
    private final Set<TcpLink> open = new HashSet<>();

    private final Encryption encryption;

    /** Puts TLS, if the host has it, at the head of a link's socket. */
    public interface Encryption {
        default void onAccepted(Channel socket) {}

        default void onDialling(Channel socket, HostAndPort address) {}
    }

    public TcpLinks(Scheduler scheduler, Encryption encryption) {
        this.scheduler = scheduler;
        this.encryption = encryption;
    }

    /** No receiver hears any more, while the sockets stay open. */
    public void silenceAll() {
        open.forEach(TcpLink::detach);
    }

    public void closeAll() {
        List.copyOf(open).forEach(TcpLink::close);
    }

    /** The handler for each socket that a listening port accepts. */
    public ChannelHandler listener(LinkAcceptor acceptor) {
        UnauthenticatedConnections unauthenticated = new UnauthenticatedConnections();
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                TcpLink link = newLink(channel);
                encryption.onAccepted(channel);
                channel.pipeline().addLast(link.reader());
                unauthenticated.watch(channel);
                Function<ByteString, @Nullable FrameReceiver> onTicket = ticket -> {
                    // A wrong ticket closes the socket.
                    unauthenticated.admit(channel.localAddress(), channel.remoteAddress());
                    // The answer goes ahead of any frame that the acceptor sends, and is withdrawn if it refuses.
                    send(link, ACCEPTED);
                    return acceptor.accept(ticket, link);
                };
                link.attach(new Opening(link, scheduler, onTicket, why -> {}));
            }
        };
    }

    /** The address is given twice: as it was named, for TLS, and as it was looked up. */
    public void dial(
            EventLoop loop, HostAndPort address, InetSocketAddress resolved, ByteString ticket, LinkDialer dialer) {
        Channel channel = Sockets.newSocket();
        TcpLink link = newLink(channel);
        Opening opening = new Opening(
                link, scheduler, answer -> answer.equals(ACCEPTED) ? dialer.onOpen(link) : null, dialer::onFailure);
        link.attach(opening);
        encryption.onDialling(channel, address);
        new Bootstrap()
                .group(loop)
                .channelFactory((ChannelFactory<Channel>) () -> channel)
                .handler(link.reader())
                .connect(resolved)
                .addListener(connected -> scheduler.execute(() -> {
                    if (connected.isSuccess()) {
                        send(link, ticket);
                    } else {
                        opening.fail(Sockets.why(connected.cause()));
                    }
                }));
    }

    private TcpLink newLink(Channel channel) {
        channel.config()
                .setAllocator(Sockets.ALLOCATOR)
                .setRecvByteBufAllocator(
                        new AdaptiveRecvByteBufAllocator(MIN_READ_LENGTH, MIN_READ_LENGTH, MAX_READ_LENGTH));
        TcpLink link = new TcpLink(channel, scheduler);
        open.add(link);
        channel.closeFuture().addListener(closed -> open.remove(link));
        return link;
    }

    private static void send(Link link, ByteString frame) {
        ByteBuf buffer = link.begin(frame.size());
        buffer.setBytes(buffer.writerIndex(), frame.asReadOnlyByteBuffer());
        link.commit(frame.size());
    }

    /** Receives a link's first frame, and hands the link over to the receiver that the frame earns. */
    private static final class Opening implements FrameReceiver {
        private final TcpLink link;
        private final Function<ByteString, @Nullable FrameReceiver> onFirstFrame;
        private final Consumer<String> onFailure;
        private final Scheduler.Scheduled timeout;
        private boolean failed;

        Opening(
                TcpLink link,
                Scheduler scheduler,
                Function<ByteString, @Nullable FrameReceiver> onFirstFrame,
                Consumer<String> onFailure) {
            this.link = link;
            this.onFirstFrame = onFirstFrame;
            this.onFailure = onFailure;
            this.timeout = scheduler.schedule(OPEN_TIMEOUT_NS, () -> fail("no answer in 10 s"));
        }

        @Override
        public void onFrame(ByteBuf buffer, int offset, int length) {
            timeout.cancel();
            FrameReceiver receiver = onFirstFrame.apply(ByteString.copyFrom(buffer.nioBuffer(offset, length)));
            if (receiver == null) {
                fail("the other end is not a verbsim link");
            } else {
                link.attach(receiver);
            }
        }

        @Override
        public void onClosed() {
            fail(LinkDialer.NOT_ACCEPTED);
        }

        void fail(String why) {
            if (!failed) {
                failed = true;
                timeout.cancel();
                link.abort();
                onFailure.accept(why);
            }
        }
    }
}
