package io.verbsim.testkit.fault;

import static io.verbsim.testkit.Peer.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.FaultStatus;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.sdk.WaitTimeoutException;
import io.verbsim.testkit.Task;
import io.verbsim.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class LifetimeTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void closingAClientEndsItsOwnFaultsButNotLastingOnes(boolean virtualTime) {
        try (TestCluster cluster =
                TestCluster.builder().virtualTime(virtualTime).start()) {
            cluster.client().faults().add(FaultSpec.corrupt());
            try (Cluster other = Cluster.connect(cluster.address())) {
                other.faults().add(FaultSpec.hold());
                other.faults().addLasting(FaultSpec.drop().name("stays"));
                assertThat(other.faults().list())
                        .extracting(FaultStatus::name)
                        .containsExactly("corrupt-1", "hold-2", "stays");
            }
            assertThat(cluster.client().faults().list())
                    .extracting(fault -> fault.name() + " " + fault.endsWithClient())
                    .containsExactly("corrupt-1 true", "stays false");
        }
    }

    @Test
    void faultEndsWhenItsClientsSocketDies() throws IOException {
        try (Pair pair = Pair.of("mlx4", QpAttributes.none().timeout(0), false);
                ServerSocket door = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            HostAndPort fabric = HostAndPort.fromString(pair.cluster.address());
            Task<Cluster> connecting = pair.cluster.spawn(() -> Cluster.connect("127.0.0.1:" + door.getLocalPort()));
            Cluster doomed;
            Fault hold;
            try (Socket near = door.accept();
                    Socket far = new Socket(fabric.getHost(), fabric.getPort())) {
                relay(near, far);
                relay(far, near);
                doomed = connecting.join();
                hold = doomed.faults().add(FaultSpec.hold());
                pair.a.qp().post(pair.read());
                hold.awaitHits(1, SOON);
            }

            try (doomed) {
                assertThat(pair.a.cq().await(SOON).ok()).isTrue();
                assertThat(pair.faults.list()).isEmpty();
                assertThatThrownBy(() -> hold.awaitHits(2, SOON)).isInstanceOf(UnavailableException.class);
            }
        }
    }

    private static void relay(Socket from, Socket to) {
        new Thread(() -> {
                    try {
                        from.getInputStream().transferTo(to.getOutputStream());
                    } catch (IOException cut) {
                        // That is how the test ends it.
                    }
                })
                .start();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void handleOfARemovedFaultKeepsItsCountsAndLeavesItsNamesakeAlone(boolean virtualTime) {
        try (Pair pair = Pair.of("mlx4", QpAttributes.none(), virtualTime)) {
            Fault first = pair.faults.add(FaultSpec.duplicate().name("x").nth(1));
            pair.a.run(pair.read());

            assertThat(pair.faults.remove("x").hits()).isOne();
            assertThatThrownBy(() -> first.awaitHits(2, SOON)).hasMessageContaining("'x' was removed after");
            pair.faults.addLasting(FaultSpec.hold().name("x"));
            first.close();

            assertThat(first.hits()).isOne();
            assertThatThrownBy(first::release).isInstanceOf(IllegalStateException.class);
            assertThat(pair.faults.status("x").action()).isEqualTo(FaultSpec.Action.HOLD);
        }
    }

    @Test
    void waitForAHitEndsAtTheHitOrAtItsTimeout() {
        try (Pair pair = Pair.of("mlx4");
                Fault drop = pair.faults.add(FaultSpec.drop().opcode("RDMA_READ"))) {
            assertThatThrownBy(() -> drop.awaitHits(1, Duration.ofHours(1)))
                    .isInstanceOf(WaitTimeoutException.class)
                    .hasMessageContaining("hit 1 of fault 'drop-1', which has had 0 matches");

            pair.a.qp().post(pair.read());
            drop.awaitHits(3, SOON);

            assertThat(drop.hits()).isEqualTo(3);
        }
    }
}
