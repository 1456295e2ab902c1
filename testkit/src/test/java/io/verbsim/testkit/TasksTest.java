package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds for tasks in both real and virtual time. */
class TasksTest {
    private static TestCluster start(boolean virtualTime) {
        return TestCluster.builder().virtualTime(virtualTime).start();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void serverRunsBesideItsClient(boolean virtualTime) {
        try (TestCluster cluster = start(virtualTime)) {
            Peer server = Peer.rc(cluster.open("node-b"));
            Peer client = Peer.rc(cluster.open("node-a")).connect(server);
            Task<Long> served = cluster.spawn("server", () -> {
                server.qp().post(ReceiveRequest.into(server.memory().sge()));
                return server.cq().await().byteLength();
            });
            Task<Void> sent = cluster.spawn(
                    () -> assertTrue(client.run(SendRequest.send(new byte[5])).ok()));

            assertThat(served.join()).isEqualTo(5);
            assertThat(sent.join(Peer.SOON)).isNull();
            assertThat(sent.isDone()).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void joinThrowsWhatTheTaskThrewAndCloseDoesNotRepeatIt(boolean virtualTime) {
        TestCluster cluster = start(virtualTime);
        AssertionError failure = new AssertionError("wrong");
        assertThatThrownBy(cluster.spawn(() -> {
                    throw failure;
                })::join)
                .isSameAs(failure);
        assertThatThrownBy(cluster.spawn("reader", () -> {
                    throw new IOException("no file");
                })::join)
                .isInstanceOf(CompletionException.class)
                .hasMessageContaining("task reader")
                .hasCauseInstanceOf(IOException.class);

        assertThatCode(cluster::close).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void exceptionsThatNobodyJoinedComeFromClose(boolean virtualTime) {
        TestCluster cluster = start(virtualTime);
        cluster.spawn(() -> {
            throw new IllegalStateException("boom");
        });
        cluster.spawn(() -> {
            throw new IllegalStateException("boom");
        });

        assertThatThrownBy(cluster::close)
                .hasMessage("boom")
                .satisfies(e -> assertThat(e.getSuppressed()).hasSize(1));
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void joinDoesNotWaitForATaskWhosePartnerHasFailed(boolean virtualTime) {
        try (TestCluster cluster = start(virtualTime)) {
            CompletionQueue cq = cluster.open("node-a").createCq(1);
            Task<Completion> client = cluster.spawn(() -> cq.await());
            cluster.spawn(() -> {
                throw new IllegalStateException("the server died");
            });

            assertThatThrownBy(client::join).hasMessage("the server died");
            assertThatThrownBy(() -> client.join(Duration.ofMillis(3)))
                    .hasMessage("Waited 3 ms in vain for the end of task 1.");
        }
    }

    @Test
    void untimedWaitInRealTimeEndsWithTheFailureOfATask() {
        try (TestCluster cluster = start(false)) {
            CompletionQueue cq = cluster.open("node-a").createCq(1);
            cluster.spawn(() -> {
                throw new IllegalStateException("the server died");
            });

            assertThatThrownBy(cq::await).hasMessage("the server died");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closeStopsTasksThatWouldRunForEver(boolean virtualTime) {
        TestCluster cluster = start(virtualTime);
        Context context = cluster.open("node-a");
        CompletionQueue cq = context.createCq(1);
        Buffer flag = context.allocate(8);
        List<Task<?>> tasks = List.of(
                cluster.spawn(() -> cq.await()),
                cluster.spawn(() -> cluster.sleep(Duration.ofDays(1))),
                cluster.spawn(() -> {
                    while (cq.poll().isEmpty()) {}
                }),
                cluster.spawn(() -> {
                    while (flag.readLong(0) == 0) {}
                }));
        Instant before = cluster.now();
        cluster.sleep(Duration.ofMillis(5));
        assertThat(cluster.now()).isAfter(before);
        assertThat(tasks).noneMatch(Task::isDone);

        cluster.close();

        assertThat(tasks).allMatch(Task::isDone);
        assertThatThrownBy(() -> cluster.spawn(() -> 1)).hasMessage("The cluster is closed.");
    }
}
