package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.verbsim.runtime.incident.Reason;
import org.jspecify.annotations.Nullable;

/** The layer above a {@link TcpConnection}. Any of these calls may send on it, close it or abort it. */
public interface TcpUser {
    default void onConnected() {}

    /** The next bytes of the stream, in a buffer that is lent for the call. */
    void onData(ByteBuf buffer, int offset, int length);

    /** It is this connection's turn at the link. Returns whether another is wanted. */
    default boolean onTurn() {
        return false;
    }

    /** The peer has sent its last byte. */
    void onPeerClosed();

    /** The last call: both ends have closed, or else the connection failed. An abort is not reported. */
    void onClosed(@Nullable Reason failure);
}
