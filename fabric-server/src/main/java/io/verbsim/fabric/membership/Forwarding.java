package io.verbsim.fabric.membership;

import io.netty.buffer.ByteBuf;

/** Where the frames of every link go. */
public interface Forwarding {
    /** The buffer is lent for the duration of the call. */
    void forward(Node from, ByteBuf buffer, int offset, int length);
}
