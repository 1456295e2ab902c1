package io.verbsim.testkit.fault;

import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Endpoint;
import io.verbsim.sdk.Fault;
import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Faults;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import io.verbsim.testkit.Peer;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Numbered UD sends between any two nodes. Nothing repairs them, so what arrives is just what the faults let by. */
final class Datagrams implements AutoCloseable {
    private static final int DEPTH = 2048;

    final TestCluster cluster;
    final Faults faults;
    private final Map<String, Peer> ends = new HashMap<>();

    /** Four nodes on one ideal switch, in virtual time. */
    Datagrams() {
        this(TestCluster.builder().nodes(4).seed(1));
    }

    Datagrams(TestCluster.Builder nodes) {
        cluster = nodes.virtualTime(true).start();
        faults = cluster.client().faults();
    }

    Peer end(String node) {
        return ends.computeIfAbsent(node, unused -> {
            Peer end = Peer.of(
                    cluster.open(node),
                    2 * DEPTH,
                    cq -> QpOptions.of(QueuePair.Type.UD, cq).maxSendWr(DEPTH).maxReceiveWr(DEPTH));
            end.qp().bringUp();
            end.qp()
                    .post(Collections.nCopies(
                                    DEPTH, ReceiveRequest.into(end.memory().sge()))
                            .toArray(ReceiveRequest[]::new));
            return end;
        });
    }

    /** Sends the numbers from 1 to the count. */
    void send(String from, String to, int count) {
        Endpoint target = end(to).qp().endpoint();
        send(from, target.address(), target.qpNumber(), count);
    }

    void send(String from, AddressVector address, int qpNumber, int count) {
        Peer sender = end(from);
        AddressHandle ah = sender.pd().createAh(address);
        sender.qp()
                .post(IntStream.rangeClosed(1, count)
                        .mapToObj(number -> SendRequest.send(sender.memory().sge(0, 64))
                                .immediate(number)
                                .to(ah, qpNumber, QueuePair.DEFAULT_QKEY))
                        .toArray(SendRequest[]::new));
    }

    /** What has arrived since the last look, after a second. */
    List<Completion> arrivals(String node) {
        cluster.sleep(Duration.ofSeconds(1));
        return end(node).cq().poll(2 * DEPTH).stream()
                .filter(done -> done.opcode() == Completion.Opcode.RECV)
                .toList();
    }

    List<Integer> numbers(String node) {
        return arrivals(node).stream()
                .map(done -> done.immediate().orElseThrow())
                .toList();
    }

    List<Integer> exchange(String from, String to, int count) {
        send(from, to, count);
        return numbers(to);
    }

    /** What gets from node-a to node-b while the fault is in force. */
    List<Integer> under(FaultSpec spec, int count) {
        Fault fault = faults.add(spec);
        try (fault) {
            return exchange("node-a", "node-b", count);
        }
    }

    @Override
    public void close() {
        cluster.close();
    }
}
