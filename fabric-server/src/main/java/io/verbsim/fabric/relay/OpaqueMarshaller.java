package io.verbsim.fabric.relay;

import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.verbsim.runtime.call.MessageBytes;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A message as its bytes. */
enum OpaqueMarshaller implements MethodDescriptor.Marshaller<byte[]> {
    INSTANCE;

    @Override
    public InputStream stream(byte[] message) {
        return new Bytes(message);
    }

    @Override
    public byte[] parse(InputStream stream) {
        try {
            return MessageBytes.read(stream);
        } catch (IOException e) {
            throw Status.INTERNAL
                    .withDescription("a message could not be read")
                    .withCause(e)
                    .asRuntimeException();
        }
    }

    /** These two interfaces spare gRPC a copy. */
    private static final class Bytes extends ByteArrayInputStream implements KnownLength, Drainable {
        Bytes(byte[] message) {
            super(message);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            return (int) transferTo(target);
        }
    }
}
