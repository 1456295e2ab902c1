package io.verbsim.runtime.local;

import io.netty.buffer.ByteBuf;
import io.verbsim.runtime.incident.Caller;
import java.io.IOException;

/** A connection from a process on this machine, whose identity the kernel vouches for. */
public interface LocalPeer {
    /** Hears of one connection, on the host's thread. */
    interface Receiver {
        /** The body is lent for the call. */
        void onMessage(LocalMessage message);

        /** The peer has made room for all that was {@link #behind}. */
        void onCaughtUp();

        void onClosed();
    }

    /** Zero if the process is outside this one's PID namespace. */
    int pid();

    /** The name of its program's file, and its pid. */
    Caller caller();

    boolean isSameUser();

    /** Its {@code ulimit -l} in bytes, or {@link Long#MAX_VALUE} if it has none. */
    long lockableBytes();

    /** See {@link ProcessMemory#ProcessMemory}. */
    ProcessMemory openMemory(long guard) throws IOException;

    void send(LocalMessage message);

    /** Sends bytes with no header. */
    void sendBare(ByteBuf bytes);

    /** Whether something that was sent is not yet there for the peer to read. */
    boolean behind();

    void close();
}
