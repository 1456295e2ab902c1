package io.verbsim.runtime.link;

import io.netty.buffer.ByteBuf;

/**
 * What an agent sends behind its packets to learn that none of them, and no answer to them, is still in a queue. It
 * travels in order with the frames of a link, but takes no time on the wire, and no counter, capture or fault sees it.
 *
 * <p>Its bytes are a frame with no payload, whose addresses make it take a connection's path, and then these fields. An
 * echo may have no frame, and then goes straight to the agent that waits for it.
 *
 * @param id the sender chooses it, and finds it in the echo
 * @param timeoutNs the timeout that the sender is about to let expire
 * @param isEcho whether it is on its way back
 */
public record Marker(long id, long timeoutNs, boolean isEcho) {
    public static final int LENGTH = 17;

    private static final int ID = 0;
    private static final int TIMEOUT_NS = 8;
    private static final int ECHO = 16;

    public static Marker echo(long id) {
        return new Marker(id, 0, true);
    }

    static Marker read(ByteBuf buffer, int at) {
        return new Marker(buffer.getLong(at + ID), buffer.getLong(at + TIMEOUT_NS), buffer.getBoolean(at + ECHO));
    }

    void write(ByteBuf buffer, int at) {
        buffer.setLong(at + ID, id).setLong(at + TIMEOUT_NS, timeoutNs).setBoolean(at + ECHO, isEcho);
    }
}
