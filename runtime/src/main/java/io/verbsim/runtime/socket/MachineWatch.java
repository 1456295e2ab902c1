package io.verbsim.runtime.socket;

import com.google.common.math.LongMath;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollTcpInfo;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.unix.IntegerUnixChannelOption;
import java.io.IOException;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Closes a TCP connection once the peer's machine no longer answers. Its kernel answers for a process that is stopped,
 * so only TCP can tell a pause from a machine that has vanished.
 *
 * <p>Keep-alive covers only a connection with nothing to send. TCP_USER_TIMEOUT would cover the others, but Linux's
 * tcp_probe_timer then also ends a connection whose window stays closed, though the peer answers every probe. That is
 * the state of a stopped process with full buffers. So this reads from TCP_INFO what has gone unanswered.
 */
public final class MachineWatch extends ChannelInboundHandlerAdapter {
    /** TCP's timers are set in whole seconds. */
    public static final Duration SHORTEST = Duration.ofSeconds(3);

    /** Linux gives up retransmitting after 924 s, whatever is asked. */
    public static final Duration LONGEST = Duration.ofMinutes(15);

    /** The answer to a single probe may be on its way. */
    private static final int UNANSWERED = 2;

    private static final long RECHECK_MS = 250;
    private static final int IPPROTO_TCP = 6;
    private static final int LONGEST_RTO_SECONDS = 120;
    private static final ChannelOption<Integer> TCP_RTO_MAX_MS =
            new IntegerUnixChannelOption("TCP_RTO_MAX_MS", IPPROTO_TCP, 44);

    /** ETIMEDOUT, or the ICMP error that came while the kernel tried. */
    private static final Pattern KERNEL_GAVE_UP = Pattern.compile("timed out|No route to host|unreachable");

    private final long timeoutMs;
    private final Runnable onVanished;
    private @Nullable Future<?> nextCheck;
    private boolean vanished;

    /** It goes ahead of TLS and HTTP/2 in a pipeline. {@code onVanished} runs before the connection is closed. */
    public MachineWatch(Duration timeout, Runnable onVanished) {
        this.timeoutMs = timeout.toMillis();
        this.onVanished = onVanished;
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        askForProbes(context.channel());
        if (context.channel() instanceof EpollSocketChannel) {
            checkAfter(timeoutMs, context);
        }
        context.fireChannelActive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException
                && KERNEL_GAVE_UP.matcher(Sockets.why(cause)).find()) {
            giveUp(context);
        } else {
            context.fireExceptionCaught(cause);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (nextCheck != null) {
            nextCheck.cancel(false);
        }
        context.fireChannelInactive();
    }

    private void askForProbes(Channel socket) {
        int seconds = (int) LongMath.divide(timeoutMs, 1000 * (UNANSWERED + 1), RoundingMode.CEILING);
        ChannelConfig config = socket.config();
        config.setOption(ChannelOption.SO_KEEPALIVE, true);
        if (!(socket instanceof EpollSocketChannel)) {
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), seconds);
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL), seconds);
            config.setOption(NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT), UNANSWERED);
            return;
        }
        config.setOption(EpollChannelOption.TCP_KEEPIDLE, seconds);
        config.setOption(EpollChannelOption.TCP_KEEPINTVL, seconds);
        config.setOption(EpollChannelOption.TCP_KEEPCNT, UNANSWERED);
        try {
            config.setOption(TCP_RTO_MAX_MS, 1000 * Math.min(seconds, LONGEST_RTO_SECONDS));
        } catch (ChannelException olderKernel) {
            // Its probes of a closed window back off to two minutes, so it takes longer to leave two unanswered.
        }
    }

    private void checkAfter(long delayMs, ChannelHandlerContext context) {
        nextCheck = context.executor().schedule(() -> check(context), delayMs, TimeUnit.MILLISECONDS);
    }

    private void check(ChannelHandlerContext context) {
        if (!context.channel().isActive()) {
            return;
        }
        EpollTcpInfo tcp = ((EpollSocketChannel) context.channel()).tcpInfo();
        long silentMs = Math.min(tcp.lastAckRecv(), tcp.lastDataRecv());
        if (silentMs >= timeoutMs && Math.max(tcp.probes(), tcp.retransmits()) >= UNANSWERED) {
            giveUp(context);
        } else {
            checkAfter(Math.max(RECHECK_MS, timeoutMs - silentMs), context);
        }
    }

    /** With no linger the kernel frees at once what could not be sent. */
    private void giveUp(ChannelHandlerContext context) {
        if (!vanished) {
            vanished = true;
            onVanished.run();
        }
        if (context.channel().isOpen()) {
            context.channel().config().setOption(ChannelOption.SO_LINGER, 0);
            context.close().addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
        }
    }
}
