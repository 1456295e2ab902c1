package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.transport.ib.Atomics;
import io.verbsim.v1.QpType;
import io.verbsim.wire.Opcode;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Replays recordings of the real user and kernel drivers, both ways: our driver must write the bytes that they wrote,
 * and our adapter must read the request back from theirs.
 */
final class Mlx4VectorsTest {
    @TestFactory
    Stream<DynamicTest> recordedCases() throws IOException {
        return Vectors.tests("/devices/mlx4-vectors.jsonl", Mlx4VectorsTest::replay);
    }

    private static void replay(JsonNode recorded) {
        Exclusions.skipIfAnyApplies(recorded);
        switch (recorded.get("kind").asText()) {
            case "create_qp" -> SendReplay.createQp(recorded);
            case "post_send" -> SendReplay.postSend(recorded);
            case "post_recv" -> ReceiveReplay.postRecv(recorded);
            case "post_srq_recv" -> ReceiveReplay.postSrqRecv(recorded);
            case "poll_cq" -> CompletionReplay.pollCq(recorded);
            case "arm_cq" -> CompletionReplay.armCq(recorded);
            case "create_ah" -> createAh(recorded);
            case "atomic" -> atomic(recorded);
            default -> Assertions.fail("unknown kind " + recorded.get("kind"));
        }
    }

    private static void createAh(JsonNode recorded) {
        RecordedCard card = new RecordedCard(recorded);
        assertThat(Bench.refusalOf(() -> card.addressHandle(recorded.get("ah"))).isEmpty())
                .isEqualTo(recorded.at("/expect/ok").asBoolean());
    }

    /** The request goes through the ring, and the transport works on what the adapter makes of it. */
    private static void atomic(JsonNode recorded) {
        SendWqe wqe;
        try (Rig rig = new Rig()) {
            DeviceRig.Qp qp = rig.qp(QpType.QP_TYPE_RC, DeviceRig.cap(1, 1, 0), false, Rig.ALL);
            wqe = qp.postAndFetch(
                    RecordedRequests.send(recorded.get("wr"), rig.bench).build());
        }
        Opcode opcode = switch (wqe.opcode) {
            case WR_OPCODE_ATOMIC_CMP_AND_SWP -> Opcode.RC_COMPARE_SWAP;
            case WR_OPCODE_ATOMIC_FETCH_AND_ADD -> Opcode.RC_FETCH_ADD;
            case WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP -> Opcode.RC_MASKED_COMPARE_SWAP;
            case WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD -> Opcode.RC_MASKED_FETCH_ADD;
            default -> throw new AssertionError(wqe.opcode + " is not an atomic");
        };
        long before = Vectors.number(recorded.get("before"));
        assertThat(Atomics.apply(opcode, before, wqe.swapOrAdd, wqe.compare, wqe.swapMask, wqe.compareMask))
                .isEqualTo(Vectors.number(recorded.at("/expect/after")));
    }
}
