package io.verbsim.runtime.local;

import com.google.common.base.Splitter;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.verbsim.runtime.socket.Sockets;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Unix sockets with names in Linux's abstract namespace, which leave no file behind. */
public final class LocalSockets {
    private LocalSockets() {}

    public static boolean available() {
        return Epoll.isAvailable();
    }

    public static ChannelFuture listen(
            EventLoopGroup loop, String name, Function<LocalPeer, LocalPeer.Receiver> acceptor) {
        return new ServerBootstrap()
                .group(loop)
                .channel(EpollServerDomainSocketChannel.class)
                .childHandler(new ChannelInitializer<EpollDomainSocketChannel>() {
                    @Override
                    protected void initChannel(EpollDomainSocketChannel socket) throws IOException {
                        socket.pipeline()
                                .addLast(
                                        LocalMessage.framing(LocalMessage.MAX_REQUEST),
                                        new UnixPeer(socket, ownUser(), acceptor));
                    }
                })
                .bind(address(name));
    }

    /** Binds a socket to the name, which fails if it is taken. */
    public static ChannelFuture hold(EventLoopGroup loop, String name) {
        return new Bootstrap()
                .group(loop)
                .channel(EpollDomainSocketChannel.class)
                .handler(new ChannelInboundHandlerAdapter())
                .bind(address(name));
    }

    /** Connects, and returns the first message that the listener sends. The caller says how to wait, and how long. */
    public static LocalMessage greeting(String name, Consumer<CompletableFuture<?>> waiting) throws IOException {
        CompletableFuture<LocalMessage> first = new CompletableFuture<>();
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, Sockets.handlers());
        try {
            new Bootstrap()
                    .group(loop)
                    .channel(EpollDomainSocketChannel.class)
                    .handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel socket) {
                            socket.pipeline()
                                    .addLast(LocalMessage.framing(LocalMessage.MAX_GREETING), new FirstMessage(first));
                        }
                    })
                    .connect(address(name))
                    .addListener(connected -> {
                        if (!connected.isSuccess()) {
                            first.completeExceptionally(connected.cause());
                        }
                    });
            waiting.accept(first);
            first.completeExceptionally(new TimeoutException());
            return first.join();
        } catch (CompletionException e) {
            throw new IOException(e.getCause());
        } finally {
            loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
        }
    }

    /** The effective user id of this process. */
    public static int ownUser() throws IOException {
        String ids = Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.startsWith("Uid:"))
                .findFirst()
                .orElseThrow();
        return Integer.parseUnsignedInt(Splitter.on('\t').splitToList(ids).get(2));
    }

    private static DomainSocketAddress address(String name) {
        return new DomainSocketAddress('\0' + name);
    }

    private static final class FirstMessage extends SimpleChannelInboundHandler<ByteBuf> {
        private final CompletableFuture<LocalMessage> first;

        FirstMessage(CompletableFuture<LocalMessage> first) {
            this.first = first;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
            first.complete(LocalMessage.decode(Unpooled.copiedBuffer(frame)));
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            first.completeExceptionally(new EOFException("the listener hung up without a greeting"));
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            first.completeExceptionally(cause);
        }
    }
}
