package io.verbsim.agent.device.hns;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.hns.format.CqEntry;
import java.io.IOException;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Replays recordings of the real user and kernel drivers, both ways: our driver must write the bytes that they wrote,
 * and our adapter must read the request back from theirs. A case of the tier {@code quirk} records a defect of
 * a real driver, and must come out as it would without the defect.
 */
final class HnsVectorsTest {
    @TestFactory
    Stream<DynamicTest> recordedCases() throws IOException {
        return Vectors.tests("/devices/hns-vectors.jsonl", HnsVectorsTest::check);
    }

    private static void check(JsonNode recorded) {
        switch (recorded.get("tier").asText()) {
            case "core" -> replay(recorded);
            case "optional" -> {
                missingFeature(recorded).ifPresent(feature -> Assumptions.abort("hip08 has no " + feature));
                replay(recorded);
            }
            case "quirk" -> {
                if (recorded.get("expect").hasNonNull("errno")) {
                    SendReplay.postWhatWasRefused(recorded);
                } else {
                    replay(Corrections.of(recorded));
                }
            }
            default -> Assertions.fail("unknown tier " + recorded.get("tier"));
        }
    }

    private static void replay(JsonNode recorded) {
        switch (recorded.get("kind").asText()) {
            case "create_qp" -> CreationReplay.createQp(recorded);
            case "create_srq" -> CreationReplay.createSrq(recorded);
            case "post_send" -> SendReplay.postSend(recorded);
            case "post_recv" -> ReceiveReplay.postRecv(recorded);
            case "post_srq_recv" -> ReceiveReplay.postSrqRecv(recorded);
            case "poll_cq" -> CompletionReplay.pollCq(recorded);
            case "arm_cq" -> CompletionReplay.armCq(recorded);
            default -> throw new IllegalArgumentException("unknown kind " + recorded.get("kind"));
        }
    }

    private static Optional<String> missingFeature(JsonNode recorded) {
        if (recorded.at("/qp/type").asText().startsWith("XRC")) {
            return Optional.of("XRC");
        }
        if (recorded.findValue("compare_add_data") != null) {
            return Optional.of("atomics wider than 8 bytes here");
        }
        if (recorded.at("/cq/cqe_size").asInt(CqEntry.LENGTH) != CqEntry.LENGTH) {
            return Optional.of("64-byte CQEs");
        }
        boolean hip09 = recorded.path("hw").asText().equals("hip09");
        if (hip09 && recorded.get("kind").asText().matches("create_.*|post_.*recv")) {
            return Optional.of("receive WQEs without a segment to end them");
        }
        return Optional.empty();
    }
}
