package io.verbsim.agent.transport.iwarp.tcp;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** A segment that is kept: until it is acknowledged, or until those before it have arrived. */
final class Segment {
    final ByteBuf data = Unpooled.buffer(TcpStack.MSS, TcpStack.MSS);
    int sequence;
    int length;

    /** SYN, FIN or neither. */
    int control;

    long sentNs;

    int end() {
        return sequence + length + (control == 0 ? 0 : 1);
    }
}
