package io.verbsim.fabric.relay;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.WireFormat;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ListQpsRequest;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.ReadRingsRequest;
import io.verbsim.v1.SessionRequest;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the node that a call is for in its first request. */
interface Route {
    /** Returns the node's name, or null if the request is an empty batch and the next one will tell. */
    @Nullable
    String nodeOf(byte[] request) throws IOException;

    static Route of(MethodDescriptor<?, ?> method) {
        Descriptor request = ((ProtoMethodDescriptorSupplier) Objects.requireNonNull(method.getSchemaDescriptor()))
                .getMethodDescriptor()
                .getInputType();
        if (request.equals(SessionRequest.getDescriptor())) {
            return Route::nodeOfSession;
        }
        if (request.equals(OpenContextRequest.getDescriptor())) {
            return bytes -> OpenContextRequest.parseFrom(bytes).getNode();
        }
        if (request.equals(ListQpsRequest.getDescriptor())) {
            return bytes -> ListQpsRequest.parseFrom(bytes).getNode();
        }
        if (request.equals(ReadRingsRequest.getDescriptor())) {
            return bytes -> ReadRingsRequest.parseFrom(bytes).getNode();
        }
        int field = Objects.requireNonNull(request.findFieldByName("context"), request.getName() + " has no context")
                .getNumber();
        return bytes -> nodeOfContext(contextId(bytes, field));
    }

    private static @Nullable String nodeOfSession(byte[] request) throws IOException {
        SessionRequest batch = SessionRequest.parseFrom(request);
        if (batch.getCommandsCount() == 0) {
            return null;
        }
        if (!batch.getCommands(0).hasOpenContext()) {
            throw Refused.invalid(RelayCause.SESSION_NOT_OPENED, "the first command of a session must be open_context");
        }
        return batch.getCommands(0).getOpenContext().getNode();
    }

    /** Skips the other fields, which may be a megabyte of data. */
    private static String contextId(byte[] request, int field) throws IOException {
        CodedInputStream in = CodedInputStream.newInstance(request);
        ContextRef.Builder context = ContextRef.newBuilder();
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            if (WireFormat.getTagFieldNumber(tag) == field
                    && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED) {
                context.mergeFrom(in.readBytes());
            } else {
                in.skipField(tag);
            }
        }
        return context.getId();
    }

    /** The id is a secret, so the refusal does not repeat it. */
    private static String nodeOfContext(String id) {
        int slash = id.indexOf('/');
        if (slash <= 0) {
            throw Refused.invalid(
                    RelayCause.MALFORMED_CONTEXT_ID,
                    "context.id is %s; pass the id that OpenContext returned",
                    id.isEmpty() ? "missing" : "not the id of a context");
        }
        return id.substring(0, slash);
    }
}
