package io.verbsim.runtime.call;

import com.google.protobuf.Message;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.ForwardingServerCallListener;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.verbsim.runtime.incident.Refused;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/** Refuses a request that is garbage, or would cost too much to parse. gRPC itself would answer UNKNOWN, or parse it. */
public final class CheckedRequests {
    private CheckedRequests() {}

    public static ServerServiceDefinition of(ServerServiceDefinition service) {
        List<ServerMethodDefinition<?, ?>> methods = service.getMethods().stream()
                .<ServerMethodDefinition<?, ?>>map(CheckedRequests::checked)
                .toList();
        ServiceDescriptor.Builder descriptor = ServiceDescriptor.newBuilder(
                        service.getServiceDescriptor().getName())
                .setSchemaDescriptor(service.getServiceDescriptor().getSchemaDescriptor());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        ServerServiceDefinition.Builder checked = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(checked::addMethod);
        return checked.build();
    }

    public static Refused malformed() {
        return Refused.invalid(CallCause.MALFORMED_REQUEST, "the request is not a valid Protobuf message");
    }

    // A listener is given only what the method's own marshaller has made, and a call never uses its request type.
    @SuppressWarnings("unchecked")
    private static <Q, R> ServerMethodDefinition<?, ?> checked(ServerMethodDefinition<Q, R> method) {
        MethodDescriptor<Q, R> plain = method.getMethodDescriptor();
        if (!(plain.getRequestMarshaller() instanceof PrototypeMarshaller<Q> marshaller)) {
            return method;
        }
        return ServerMethodDefinition.create(
                plain.toBuilder(new Parser<>(marshaller), plain.getResponseMarshaller())
                        .build(),
                (call, headers) ->
                        new Call<>(call).start((ServerCallHandler<Object, R>) method.getServerCallHandler(), headers));
    }

    /** Makes a request, or else the {@link Refused}. */
    private record Parser<Q>(PrototypeMarshaller<Q> plain) implements Marshaller<Object> {
        @Override
        public InputStream stream(Object request) {
            return plain.stream(plain.getMessageClass().cast(request));
        }

        @Override
        public Object parse(InputStream stream) {
            try {
                if (stream instanceof KnownLength && !ParseCost.needsCheck(stream.available())) {
                    return plain.parse(stream);
                }
                Message empty = (Message) Objects.requireNonNull(plain.getMessagePrototype());
                byte[] request = MessageBytes.read(stream);
                ParseCost.check(empty.getDescriptorForType(), request);
                return empty.getParserForType().parseFrom(request);
            } catch (IOException | StatusRuntimeException garbage) {
                return malformed();
            } catch (Refused refused) {
                return refused;
            }
        }
    }

    /** After a refusal the service is told that its client has gone, and what it still says is ignored. */
    private static final class Call<R> extends SimpleForwardingServerCall<Object, R> {
        private boolean closed;
        private boolean refused;

        Call(ServerCall<Object, R> call) {
            super(call);
        }

        @Override
        public void sendHeaders(Metadata headers) {
            if (!refused) {
                super.sendHeaders(headers);
            }
        }

        @Override
        public void sendMessage(R message) {
            if (!refused) {
                super.sendMessage(message);
            }
        }

        @Override
        public void close(Status status, Metadata trailers) {
            if (!closed) {
                closed = true;
                super.close(status, trailers);
            }
        }

        ServerCall.Listener<Object> start(ServerCallHandler<Object, R> handler, Metadata headers) {
            ServerCall.Listener<Object> service = handler.startCall(this, headers);
            return new ForwardingServerCallListener<>() {
                @Override
                protected ServerCall.Listener<Object> delegate() {
                    return refused ? new ServerCall.Listener<>() {} : service;
                }

                @Override
                public void onMessage(Object request) {
                    if (!(request instanceof Refused refusal)) {
                        super.onMessage(request);
                    } else if (!refused) {
                        refused = true;
                        StatusRuntimeException error = refusal.toStatus();
                        close(error.getStatus(), Objects.requireNonNull(error.getTrailers()));
                        service.onCancel();
                    }
                }
            };
        }
    }
}
