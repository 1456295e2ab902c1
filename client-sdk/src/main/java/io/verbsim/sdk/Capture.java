package io.verbsim.sdk;

import io.verbsim.sdk.internal.TimeBase;
import java.io.UncheckedIOException;
import java.time.Duration;

/**
 * A running capture. It ends at its count or duration, when the reader of a pipe that it writes to goes away, or when it
 * or its {@link Cluster} is closed. It is thread-safe.
 */
public final class Capture implements AutoCloseable {
    private final CaptureStream stream;
    private volatile boolean closed;

    Capture(CaptureStream stream) {
        this.stream = stream;
    }

    /**
     * Waits for the capture to end, and for its file to be whole.
     *
     * @throws WaitTimeoutException if it is still running, which it goes on doing
     * @throws UncheckedIOException if the file could not be written
     * @throws UnavailableException if the fabric was lost; the file can be read up to then
     */
    public CaptureSummary await(Duration timeout) {
        if (!stream.awaitEnd(TimeBase.timeoutNs(timeout))) {
            throw new WaitTimeoutException(WaitTimeoutException.sentence(CaptureStream.END, timeout));
        }
        return stop();
    }

    /**
     * Ends the capture if it is running, and returns once its file is whole. Later calls have the same outcome.
     *
     * @throws UncheckedIOException if the file could not be written
     * @throws UnavailableException if the fabric was lost, or nothing could be written for the cluster's timeout
     */
    public CaptureSummary stop() {
        try {
            return new CaptureSummary(stream.stop());
        } finally {
            closed = true;
        }
    }

    boolean isClosed() {
        return closed;
    }

    /** As {@link #stop}, but does nothing if the caller has already been told the outcome. */
    @Override
    public void close() {
        if (!closed) {
            stop();
        }
    }
}
