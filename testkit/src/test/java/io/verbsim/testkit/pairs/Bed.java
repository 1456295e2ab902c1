package io.verbsim.testkit.pairs;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** A requester on the first node of a pairing, connected to a responder on the second. */
final class Bed {
    static final int SIZE = 32 * Buffer.PAGE_SIZE;
    static final Duration SOON = Duration.ofMinutes(1);

    final TestCluster cluster;
    final Context a;
    final Context b;
    final QueuePair requester;
    final QueuePair responder;

    /** The requester's memory, which starts out holding {@link #data}. */
    final MemoryRegion local;

    /** The responder's memory, which starts out zeroed. */
    final MemoryRegion remote;

    final byte[] data = new byte[SIZE];
    private final Pairing pairing;

    Bed(Pairing pairing, TestCluster cluster) {
        this.pairing = pairing;
        this.cluster = cluster;
        a = cluster.open("node-a");
        b = cluster.open("node-b");
        requester = newQp(a.allocPd());
        responder = newQp(b.allocPd());
        local = requester.pd().register(a.allocate(SIZE), pairing.readSinkRights());
        remote = responder.pd().register(b.allocate(SIZE), LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ);
        new SplittableRandom(cluster.seed()).nextBytes(data);
        local.buffer().write(0, data);
        connect(requester, responder);
    }

    static QueuePair newQp(ProtectionDomain pd) {
        return pd.createQp(QpOptions.of(QueuePair.Type.RC, pd.context().createCq(256))
                .maxSendWr(64)
                .maxReceiveWr(64)
                .maxInlineData(32));
    }

    void connect(QueuePair from, QueuePair to) {
        pairing.connect(from, to, QpAttributes.none());
    }

    /** Skips the test unless both devices report the operation. */
    void needs(Operation operation) {
        Stream.of(a, b)
                .map(Context::device)
                .forEach(device ->
                        assumeTrue(device.operations().contains(operation), device.device() + " has no " + operation));
    }

    Completion succeed(QueuePair qp, SendRequest request) {
        qp.post(request);
        return success(qp.sendCq());
    }

    Completion success(CompletionQueue cq) {
        Completion done = cq.await(SOON);
        assertThat(done.ok())
                .withFailMessage(() -> cluster.client().explain(done).text())
                .isTrue();
        return done;
    }

    /** A write has landed once a read behind it has been answered, whatever its own completion means. */
    void write(Sge from, RemoteAddress to) {
        succeed(requester, SendRequest.write(from, to));
        succeed(requester, SendRequest.read(local.sge(SIZE - 1, 1), remote.remote(SIZE - 1)));
    }

    /** Posts a request that the responder must turn down for this cause, leaving its memory as it was. */
    void assertDenied(SendRequest request, String cause) {
        byte[] before = remote.buffer().read();
        requester.post(request);
        Completion done = requester.sendCq().await(SOON);
        AsyncEvent event = b.asyncEvents().await(SOON);
        assertThat(event.qp()).contains(responder);
        assertThat(event.reason().orElseThrow().code()).isEqualTo(cause);
        if (!pairing.iwarp()) {
            assertThat(done.status()).isEqualTo(Completion.Status.REM_ACCESS_ERR);
            assertThat(event.type()).isEqualTo(AsyncEvent.Type.QP_ACCESS_ERR);
            assertThat(cluster.client().explain(done).incidents())
                    .extracting(Incident::code)
                    .contains(cause);
        }
        cluster.sleep(SOON);
        assertThat(List.of(requester.state(), responder.state())).containsOnly(QueuePair.State.ERR);
        assertThat(Arrays.mismatch(remote.buffer().read(), before)).isEqualTo(-1);
    }
}
