package io.verbsim.runtime.socket;

import com.google.common.base.Throwables;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;

/** A live host's TCP sockets. They are epoll's where there is epoll, so that Unix sockets can share their loop. */
public final class Sockets {
    /** Netty and gRPC would answer a lack of memory by closing whichever connection asked, so this one reports it. */
    public static final ByteBufAllocator ALLOCATOR = new PooledByteBufAllocator(true) {
        @Override
        protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
            try {
                return super.newDirectBuffer(initialCapacity, maxCapacity);
            } catch (OutOfMemoryError full) {
                Thread thread = Thread.currentThread();
                thread.getUncaughtExceptionHandler().uncaughtException(thread, full);
                throw full;
            }
        }
    };

    private Sockets() {}

    public static IoHandlerFactory handlers() {
        return Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory();
    }

    public static Channel newSocket() {
        return Epoll.isAvailable() ? new EpollSocketChannel() : new NioSocketChannel();
    }

    public static ServerChannel newListener() {
        return Epoll.isAvailable() ? new EpollServerSocketChannel() : new NioServerSocketChannel();
    }

    /** The system's words for a failure, without the name of the call that epoll puts before them. */
    public static String why(Throwable failure) {
        return String.valueOf(Throwables.getRootCause(failure).getMessage())
                .replaceFirst("^\\S+\\(\\.\\.\\) failed[^:]*: ", "");
    }
}
