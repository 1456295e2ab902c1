package io.verbsim.runtime.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.JoinResponse;
import io.verbsim.internal.MembershipGrpc;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

final class StreamWindowsTest {
    private final Host server = LiveHost.onLoopback("server");
    private final Host client = LiveHost.onLoopback("client");

    @AfterEach
    void closeHosts() {
        client.close();
        server.close();
    }

    /** A megabyte is too little of the largest window to earn an update, and more than the whole of a smaller one. */
    @Test
    @Timeout(30)
    void streamGoesOnWhenItsWindowShrinksBelowWhatItHasSent() throws Exception {
        HostAndPort address = server.serveGrpc(0, List.of(new Echo().bindService()));
        ManagedChannel channel = client.call(() -> client.dialGrpc(address));
        JoinRequest large = JoinRequest.newBuilder()
                .setHello(Hello.newBuilder().setName("x".repeat(1 << 20)))
                .build();
        BlockingClientCall<JoinRequest, JoinResponse> first = join(channel);
        first.write(large);
        first.read();

        for (int other = 0; other < 200; other++) {
            BlockingClientCall<JoinRequest, JoinResponse> call = join(channel);
            call.write(JoinRequest.getDefaultInstance());
            call.read();
        }
        first.write(large);

        assertThat(first.read()).isNotNull();
    }

    private static BlockingClientCall<JoinRequest, JoinResponse> join(ManagedChannel channel) {
        return ClientCalls.blockingBidiStreamingCall(channel, MembershipGrpc.getJoinMethod(), CallOptions.DEFAULT);
    }
}
