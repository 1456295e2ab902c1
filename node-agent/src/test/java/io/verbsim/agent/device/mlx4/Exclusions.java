package io.verbsim.agent.device.mlx4;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Vectors;
import org.junit.jupiter.api.Assumptions;

/** The recorded cases that cannot apply, each known by its content. */
final class Exclusions {
    private static final int LARGEST_WQE = 1008;

    private Exclusions() {}

    static void skipIfAnyApplies(JsonNode recorded) {
        String type = recorded.at("/qp/type").asText();
        skipIf(type.equals("RAW_PACKET"), "there are no raw-packet QPs");
        skipIf(type.startsWith("XRC") || recorded.path("srq").has("xrc_srqn"), "there is no XRC");

        JsonNode sq = RecordedCard.grantedSq(recorded);
        int room = sq.path("stride").asInt() * sq.path("slots_per_wr").asInt();
        boolean maskedSwap = RecordedRequests.all(recorded)
                .anyMatch(wr -> wr.path("opcode").asText().equals("MASKED_ATOMIC_CMP_AND_SWP"));
        skipIf(
                maskedSwap && !type.equals("UD") && room == 64,
                "driver defect: a masked compare-swap does not fit its 64-byte slot");
        skipIf(
                RecordedCard.overgrants(recorded)
                        && recorded.at("/qp/cap/inline").asInt()
                                > sq.get("max_inline").asInt() - 16,
                "driver defect: the inline size needs a WQE of 1024 bytes, which the size field cannot express");
        if (recorded.get("kind").asText().equals("post_send")) {
            for (JsonNode wqe : recorded.at("/expect/wqes")) {
                byte[] bytes = Vectors.bytes(wqe.get("hex"));
                skipIf(bytes.length > Math.min(room, LARGEST_WQE), "driver defect: the WQE is larger than it may be");
                skipIf((bytes[3] & 0x1f) == 0 && (bytes[0] & 0x20) == 0, "driver defect: a request is posted as a NOP");
            }
        }
    }

    /** The adapter must read what BlueFlame leaves in the ring, so this applies only once it has. */
    static void skipIfBlueFlame(JsonNode recorded) {
        boolean mayHaveMarkedRing = recorded.at("/qp/bf_reg_size").asInt() > 0 && recorded.has("prior");
        skipIf(
                recorded.get("expect").hasNonNull("blueflame") || mayHaveMarkedRing,
                "the driver does not use BlueFlame");
    }

    private static void skipIf(boolean applies, String reason) {
        if (applies) {
            Assumptions.abort(reason);
        }
    }
}
