package io.verbsim.runtime.local;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.unix.PeerCredentials;
import io.netty.handler.codec.DecoderException;
import io.verbsim.runtime.incident.Caller;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An accepted Unix socket. One whose peer sends without reading is closed, which bounds what waits for it. */
final class UnixPeer extends SimpleChannelInboundHandler<ByteBuf> implements LocalPeer {
    private static final Logger LOG = LoggerFactory.getLogger(UnixPeer.class);

    private static final int MAX_NAME = 64;
    private static final Pattern MEMLOCK = Pattern.compile("Max locked memory +(\\d{1,18}) ");

    private final EpollDomainSocketChannel socket;
    private final PeerCredentials credentials;
    private final int ownUser;
    private final Function<LocalPeer, Receiver> acceptor;
    private @Nullable Receiver receiver;
    private int unwritten;
    private boolean behind;

    UnixPeer(EpollDomainSocketChannel socket, int ownUser, Function<LocalPeer, Receiver> acceptor) throws IOException {
        this.socket = socket;
        this.credentials = socket.peerCredentials();
        this.ownUser = ownUser;
        this.acceptor = acceptor;
    }

    @Override
    public int pid() {
        return credentials.pid();
    }

    @Override
    public Caller caller() {
        try {
            Path program = Files.readSymbolicLink(Path.of("/proc/" + pid() + "/exe"));
            return new Caller(
                    Ascii.truncate(
                            CharMatcher.javaIsoControl().removeFrom(String.valueOf(program.getFileName())),
                            MAX_NAME,
                            "..."),
                    pid());
        } catch (IOException ended) {
            return new Caller("a program", pid());
        }
    }

    @Override
    public boolean isSameUser() {
        return credentials.uid() == ownUser;
    }

    @Override
    public long lockableBytes() {
        try {
            Matcher limit = MEMLOCK.matcher(Files.readString(Path.of("/proc/" + pid() + "/limits")));
            return limit.find() ? Long.parseLong(limit.group(1)) : Long.MAX_VALUE;
        } catch (IOException ended) {
            return Long.MAX_VALUE;
        }
    }

    @Override
    public ProcessMemory openMemory(long guard) throws IOException {
        return new ProcessMemory(pid(), guard);
    }

    @Override
    public void send(LocalMessage message) {
        write(message.encode(socket.alloc().directBuffer()));
    }

    @Override
    public void sendBare(ByteBuf bytes) {
        write(socket.alloc().directBuffer().writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes()));
    }

    @Override
    public boolean behind() {
        return behind;
    }

    @Override
    public void close() {
        socket.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        receiver = acceptor.apply(this);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
        if (!socket.isWritable()) {
            close();
        } else if (receiver != null) {
            receiver.onMessage(LocalMessage.decode(frame));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (receiver != null) {
            receiver.onClosed();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException || cause instanceof DecoderException) {
            LOG.debug("Closing the connection from process {}: {}", pid(), cause.getMessage());
        } else {
            LOG.error("Closing the connection from process {}", pid(), cause);
        }
        close();
    }

    private void write(ByteBuf bytes) {
        unwritten++;
        socket.writeAndFlush(bytes).addListener(written -> {
            if (--unwritten == 0 && behind) {
                behind = false;
                if (receiver != null && written.isSuccess()) {
                    receiver.onCaughtUp();
                }
            }
        });
        behind = unwritten > 0;
    }
}
