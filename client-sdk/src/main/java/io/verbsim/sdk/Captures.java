package io.verbsim.sdk;

import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Records the frames of the fabric as pcapng, which Wireshark reads. It is thread-safe.
 *
 * <pre>{@code
 * try (Capture capture = cluster.captures().start(Path.of("write.pcapng"))) {
 *   qp.post(SendRequest.write(from, to));
 *   cq.await(Duration.ofSeconds(1));
 * }
 * }</pre>
 */
public final class Captures {
    private final Channels channels;
    private final Set<Capture> open = new LinkedHashSet<>();

    Captures(Channels channels) {
        this.channels = channels;
    }

    /** Captures every frame, as {@link #start(Path, CaptureOptions)}. */
    public Capture start(Path file) {
        return start(file, CaptureOptions.defaults());
    }

    /**
     * Returns once the capture is running. The file is created, or emptied, only after the fabric has agreed.
     *
     * @throws RefusedException if a node or link does not exist, or the fabric runs too many captures
     * @throws UncheckedIOException if the file cannot be written
     */
    public Capture start(Path file, CaptureOptions options) {
        return start(CaptureSink.of(file), options);
    }

    /**
     * As {@link #start(Path, CaptureOptions)}, to a stream that is flushed after each write and never closed. In real
     * time a thread of the capture's own writes to it, and may block without holding up anything else.
     */
    public Capture start(OutputStream out, CaptureOptions options) {
        return start(CaptureSink.of(out), options);
    }

    private Capture start(CaptureSink sink, CaptureOptions options) {
        Capture capture = new Capture(CaptureStream.open(channels, options.wire, sink));
        synchronized (open) {
            open.removeIf(Capture::isClosed);
            open.add(capture);
        }
        return capture;
    }

    /** One that fails does not keep the others from ending their files. */
    void closeAll() {
        List<Capture> all;
        synchronized (open) {
            all = List.copyOf(open);
            open.clear();
        }
        RuntimeException first = null;
        for (Capture capture : all) {
            try {
                capture.close();
            } catch (RuntimeException e) {
                first = Objects.requireNonNullElse(first, e);
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
