package io.verbsim.runtime.call;

import com.google.common.io.ByteStreams;
import io.grpc.KnownLength;
import java.io.IOException;
import java.io.InputStream;

/** Reads a gRPC message whole. */
public final class MessageBytes {
    private MessageBytes() {}

    /** A known length spares a copy. */
    public static byte[] read(InputStream stream) throws IOException {
        if (!(stream instanceof KnownLength)) {
            return stream.readAllBytes();
        }
        byte[] message = new byte[stream.available()];
        ByteStreams.readFully(stream, message);
        return message;
    }
}
