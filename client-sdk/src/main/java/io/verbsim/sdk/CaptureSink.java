package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a capture goes. A file is not touched before the first write. Used by one thread at a time. */
final class CaptureSink {
    private final @Nullable File file;
    private @Nullable OutputStream out;
    private @Nullable UncheckedIOException failure;
    private boolean broken;

    private CaptureSink(@Nullable File file, @Nullable OutputStream out) {
        this.file = file;
        this.out = out;
    }

    static CaptureSink of(Path file) {
        return new CaptureSink(file.toFile(), null);
    }

    static CaptureSink of(OutputStream out) {
        return new CaptureSink(null, Objects.requireNonNull(out));
    }

    /** Returns whether it can take more. */
    boolean write(ByteString data) {
        if (broken) {
            return false;
        }
        try {
            if (out == null) {
                // Unlike a channel it survives an interrupt, and in virtual time any task may be the one that writes.
                out = new FileOutputStream(Objects.requireNonNull(file));
            }
            data.writeTo(out);
            out.flush();
        } catch (IOException e) {
            fail(e);
        } catch (RuntimeException e) {
            fail(new IOException(e));
        }
        return !broken;
    }

    /** Returns what went wrong with the writing, if anything did. A reader that has left is no failure. */
    @Nullable
    UncheckedIOException close() {
        if (file != null && out != null) {
            try {
                out.close();
            } catch (IOException e) {
                fail(e);
            }
        }
        return failure;
    }

    private void fail(IOException e) {
        if (!broken && !isBrokenPipe(e)) {
            boolean named = file == null || e instanceof FileNotFoundException;
            String why = named ? e.getMessage() : file + " (" + e.getMessage() + ")";
            failure = new UncheckedIOException("Cannot write the capture: " + why + ".", e);
        }
        broken = true;
    }

    /** Java tells EPIPE only by its text, which is in the user's language, so this breaks a pipe to compare. */
    private static boolean isBrokenPipe(IOException failure) {
        try {
            Pipe pipe = Pipe.open();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                pipe.source().close();
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException sample) {
            return sample.getMessage() != null && sample.getMessage().equals(failure.getMessage());
        }
    }
}
