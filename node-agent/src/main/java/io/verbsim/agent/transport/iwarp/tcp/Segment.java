package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/** A segment that is kept: until it is acknowledged, or until those before it have arrived. It is a list's node too. */
final class Segment {
    final ByteBuf data = Unpooled.buffer(TcpStack.MSS, TcpStack.MSS);
    int sequence;
    int length;

    /** SYN, FIN or neither. */
    int control;

    long sentNs;

    @Nullable
    Segment next;

    int end() {
        return sequence + length + (control == 0 ? 0 : 1);
    }
}
