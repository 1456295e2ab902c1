package io.verbsim.runtime.link;

import io.netty.buffer.ByteBuf;

/** The sending side of a cable. Used only on its owner's thread. */
public interface Link extends AutoCloseable {
    /** The longest frame that a link carries. */
    int MAX_FRAME_LENGTH = 9216;

    /** The headers of every RDMA packet, and the whole of a CNP, fit in so many bytes. */
    int HEADERS_LENGTH = 104;

    /** Whether the link wants more. It takes frames regardless; {@link FrameReceiver#onWritable} follows a false. */
    boolean writable();

    /** Bytes committed and not yet handed to the other end. */
    long queuedBytes();

    /**
     * Lends the buffer in which the next frame is built, starting at its writer index, which the caller leaves alone.
     * Its bytes are not cleared. A frame that is begun and not committed is forgotten.
     */
    ByteBuf begin(int maxLength);

    /** Sends the frame begun last. Frames leave together once the current task is over. */
    void commit(int length);

    /** Sends a marker in order with the frames. Its frame, which may be empty, is copied. */
    void send(Marker marker, ByteBuf frame, int offset, int length);

    /** Stops or resumes taking from the other end, which then backs up. What has been read already still arrives. */
    default void pauseReading(boolean paused) {}

    /**
     * False for a link that serves only to study timing. Its frames have their true lengths, but only their first
     * {@link #HEADERS_LENGTH} bytes exist, and they have no checksums.
     */
    default boolean carriesPayloads() {
        return true;
    }

    /** Makes a virtual cable instant both ways, for a fabric whose own links account for the time. */
    default void takeNoTime() {}

    @Override
    void close();
}
