package io.verbsim.testkit.oracle;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.NodeSpec;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The recorded scenarios on the other kinds of node. */
class OracleVariantsTest {
    @TestFactory
    Stream<DynamicTest> mlx4WithKernelRingsBehavesAsRecorded() throws IOException {
        Target kernel = new Target(NodeSpec.of("mlx4"), true, Errno.EINVAL, Errno.ENOMEM);
        return Scenarios.each(scenario -> Replay.run(kernel, scenario));
    }

    @TestFactory
    Stream<DynamicTest> mlx4OverInfinibandBehavesAsRecorded() throws IOException {
        Target infiniband =
                new Target(NodeSpec.of("mlx4").linkLayer(LinkLayer.INFINIBAND), false, Errno.ENOMEM, Errno.ENOMEM);
        return Scenarios.each(scenario -> {
            assumeFalse(looksInsideAGrh(scenario), "it expects an IPv4 header where InfiniBand has a GRH");
            Replay.run(infiniband, scenario);
        });
    }

    @TestFactory
    Stream<DynamicTest> hnsBehavesAsRecorded() throws IOException {
        Target hns = new Target(NodeSpec.of("hns"), true, Errno.EINVAL, Errno.EINVAL);
        return Scenarios.each(scenario -> {
            List<JsonNode> requests = Scenarios.ops(scenario).stream()
                    .flatMap(op -> op.path("wrs").valueStream())
                    .toList();
            List<String> states = scenario.findValuesAsText("state");
            assumeFalse(scenario.findValuesAsText("type").contains("UC"), "hns has no UC");
            assumeFalse(states.contains("SQD") || states.contains("SQE"), "hns has neither SQD nor SQE");
            assumeFalse(
                    requests.stream()
                            .anyMatch(wr ->
                                    wr.has("ud") && !wr.get("opcode").asText().startsWith("SEND")),
                    "the driver refuses to post what UD lacks");
            assumeFalse(
                    requests.stream()
                            .anyMatch(wr -> wr.at("/bind/access").toString().contains("ZERO_BASED")),
                    "its bind WQE has no bit for ZERO_BASED");
            assumeFalse(
                    Scenarios.ops(scenario).stream().anyMatch(OracleVariantsTest::postsOver32InlineBytes),
                    "it grants 32 inline bytes to a QP with 4 SGEs");
            Replay.run(hns, scenario);
        });
    }

    private static boolean postsOver32InlineBytes(JsonNode step) {
        return step.at("/observed/errno").asText().equals("OK")
                && step.path("wrs")
                        .valueStream()
                        .anyMatch(wr -> Requests.hasFlag(wr, "INLINE")
                                && wr.findValues("len").stream()
                                                .mapToInt(JsonNode::asInt)
                                                .sum()
                                        > 32);
    }

    private static boolean looksInsideAGrh(JsonNode scenario) {
        return scenario.findValuesAsText("type").contains("UD")
                && Scenarios.ops(scenario).stream()
                        .filter(op -> op.get("op").asText().equals("read"))
                        .anyMatch(read ->
                                read.get("off").asInt() > 0 && read.get("off").asInt() < QueuePair.GRH_LENGTH);
    }
}
