package io.verbsim.testkit.oracle;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.sdk.Errno;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QueuePair;
import io.verbsim.testkit.NodeSpec;
import java.io.IOException;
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

    private static boolean looksInsideAGrh(JsonNode scenario) {
        return scenario.findValuesAsText("type").contains("UD")
                && Scenarios.ops(scenario).stream()
                        .filter(op -> op.get("op").asText().equals("read"))
                        .anyMatch(read ->
                                read.get("off").asInt() > 0 && read.get("off").asInt() < QueuePair.GRH_LENGTH);
    }
}
