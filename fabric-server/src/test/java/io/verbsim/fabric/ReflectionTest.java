package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServerReflectionResponse;
import io.grpc.reflection.v1.ServiceResponse;
import io.grpc.stub.StreamObserver;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import java.net.InetAddress;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class ReflectionTest {
    @Test
    void reflectionShowsThePublicServicesAndHidesTheInternalOne() {
        Host host = new LiveHost("fabric", InetAddress.getLoopbackAddress(), Set.of(LiveHost.Feature.INTROSPECTION));
        Responses<ServerReflectionResponse> answers = new Responses<>();
        try (FabricServer server = FabricServer.start(host, FabricServer.Settings.anyPorts())) {
            StreamObserver<ServerReflectionRequest> questions = ServerReflectionGrpc.newStub(
                            host.call(() -> host.dialGrpc(server.address())))
                    .serverReflectionInfo(answers);
            questions.onNext(
                    ServerReflectionRequest.newBuilder().setListServices("").build());
            questions.onNext(ServerReflectionRequest.newBuilder()
                    .setFileContainingSymbol("verbsim.v1.Verbs.PostSend")
                    .build());
            questions.onCompleted();
            assertThat(answers.ended.join()).isEmpty();
        }

        assertThat(answers.received.get(0).getListServicesResponse().getServiceList())
                .map(ServiceResponse::getName)
                .contains("verbsim.v1.Verbs", "verbsim.v1.Fabric", "grpc.health.v1.Health")
                .noneMatch(name -> name.contains("internal"));
        assertThat(answers.received.get(1).hasFileDescriptorResponse()).isTrue();
    }
}
