package io.verbsim.agent.device.cxgb3;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Replays recordings of the real user and kernel drivers, both ways: our driver must write the WQEs that they wrote and
 * make the same of each CQE, and our adapter must read their WQEs back and write those CQEs.
 */
final class Cxgb3VectorsTest {
    private static final int LATER_FAST_REG_DEPTH = 10;

    @TestFactory
    Stream<DynamicTest> recordedCases() throws IOException {
        return Vectors.tests("/devices/cxgb3-vectors.jsonl", Cxgb3VectorsTest::replay);
    }

    private static void replay(JsonNode recorded) {
        skipIfExcluded(recorded);
        RecordedCard card = new RecordedCard(recorded);
        for (JsonNode step : recorded.get("steps")) {
            switch (step.get("do").asText()) {
                case "post_send", "bind_mw" -> PostReplay.send(card, step);
                case "post_recv" -> PostReplay.receive(card, step);
                case "cqe" -> CompletionReplay.write(card, step);
                case "to_error" -> card.toError();
                case "poll" -> CompletionReplay.poll(card, step);
                case "async", "modify_qp", "connect", "rtr_read" -> ControlReplay.change(card, step);
                case "reg_mr", "alloc_fast_reg_mr", "alloc_mw" -> ControlReplay.register(card, step);
                case "create_qp" -> ControlReplay.createQp(card, step);
                default -> throw new AssertionError("unknown step " + step.get("do"));
            }
        }
    }

    private static void skipIfExcluded(JsonNode recorded) {
        Assumptions.assumeFalse(
                recorded.hasNonNull("defect"),
                () -> "a driver defect: " + recorded.get("defect").asText());
        Assumptions.assumeFalse(
                recorded.path("fastreg_depth").asInt() == LATER_FAST_REG_DEPTH
                        && recorded.findValues("pages").stream()
                                .anyMatch(pages -> pages.size() > LATER_FAST_REG_DEPTH
                                        && pages.size() <= Cxgb3Limits.MAX_FAST_REG_PAGES),
                "depends on a fast-register depth of 10, where ours is 24");
    }
}
