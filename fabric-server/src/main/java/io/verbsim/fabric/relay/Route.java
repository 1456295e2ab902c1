package io.verbsim.fabric.relay;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.WireFormat;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ListQpsRequest;
import io.verbsim.v1.ListRegionsRequest;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.ReadRingsRequest;
import io.verbsim.v1.SessionRequest;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads from a call's first request which node it is for. */
record Route(Descriptor requestType) {
    static Route of(MethodDescriptor<?, ?> method) {
        return new Route(((ProtoMethodDescriptorSupplier) Objects.requireNonNull(method.getSchemaDescriptor()))
                .getMethodDescriptor()
                .getInputType());
    }

    /** Returns the node's name, or null if the request is an empty batch and the next one will tell. */
    @Nullable
    String nodeOf(byte[] request) throws IOException {
        if (requestType.equals(SessionRequest.getDescriptor())) {
            return nodeOfSession(request);
        }
        if (requestType.equals(OpenContextRequest.getDescriptor())) {
            return OpenContextRequest.parseFrom(request).getNode();
        }
        if (requestType.equals(ListQpsRequest.getDescriptor())) {
            return ListQpsRequest.parseFrom(request).getNode();
        }
        if (requestType.equals(ListRegionsRequest.getDescriptor())) {
            return ListRegionsRequest.parseFrom(request).getNode();
        }
        if (requestType.equals(ReadRingsRequest.getDescriptor())) {
            return ReadRingsRequest.parseFrom(request).getNode();
        }
        return nodeOfContext(context(request).getId());
    }

    /** Whether the agent may keep the call waiting: for something to happen, or for commands of its session. */
    boolean mayWait(byte[] request) throws IOException {
        return requestType.findFieldByName("timeout") != null
                || (requestType.findFieldByName("context") != null
                        && context(request).getAfter() != 0);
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
    private ContextRef context(byte[] request) throws IOException {
        int field =
                Objects.requireNonNull(requestType.findFieldByName("context")).getNumber();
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
        return context.build();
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
