package io.verbsim.fabric.relay;

import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.v1.VerbsGrpc;
import java.util.List;

/** The Verbs service with opaque messages. It is built from the service's descriptor, so it has every verb. */
public final class VerbsRelay {
    private VerbsRelay() {}

    public static ServerServiceDefinition definition(Directory directory) {
        ServiceDescriptor verbs = VerbsGrpc.getServiceDescriptor();
        List<MethodDescriptor<byte[], byte[]>> methods = verbs.getMethods().stream()
                .map(method -> method.toBuilder(OpaqueMarshaller.INSTANCE, OpaqueMarshaller.INSTANCE)
                        .build())
                .toList();
        ServiceDescriptor.Builder opaque =
                ServiceDescriptor.newBuilder(verbs.getName()).setSchemaDescriptor(verbs.getSchemaDescriptor());
        methods.forEach(opaque::addMethod);
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(opaque.build());
        for (MethodDescriptor<byte[], byte[]> method : methods) {
            Route route = Route.of(method);
            service.addMethod(method, (call, headers) -> new RelayedCall(call, route, directory));
        }
        return service.build();
    }
}
