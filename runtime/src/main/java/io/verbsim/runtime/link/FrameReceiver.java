package io.verbsim.runtime.link;

import io.netty.buffer.ByteBuf;

/** The receiving side of a cable. Called on its owner's thread, never from inside a call on the {@link Link}. */
public interface FrameReceiver {
    /** The buffer is lent for the duration of the call. */
    void onFrame(ByteBuf buffer, int offset, int length);

    /** The buffer holds the marker's frame, and is lent for the duration of the call. */
    default void onMarker(Marker marker, ByteBuf buffer, int offset, int length) {}

    /** The frames that arrived together have all been delivered. */
    default void onBatchEnd() {}

    /** The link wants frames again, after {@link Link#writable} was false. */
    default void onWritable() {}

    /** The other end has gone. */
    void onClosed();
}
