package io.verbsim.agent.transport.ib;

import static io.verbsim.agent.transport.ib.Bench.MTU;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Opcode;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ResponderTest {
    private Bench bench = new Bench(QpType.QP_TYPE_RC, rts -> rts);

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void oneAckStandsForAllThatArrivedTogether() {
        IntStream.range(100, 110).forEach(psn -> write(psn, 0));
        assertThat(bench.sent()).singleElement().satisfies(ack -> {
            assertThat(ack.bth().psn()).isEqualTo(109);
            assertThat(ack.aeth().syndrome()).isEqualTo(0x1f);
            assertThat(ack.aeth().msn()).isEqualTo(10);
        });
    }

    @Test
    void gapIsNakedOnceAndNothingPastItIsExecuted() {
        write(101, 1);
        write(102, 2);
        assertThat(bench.trace()).containsExactly("RC_ACKNOWLEDGE 100 nak 60");
        assertThat(bench.byteAt(1)).isZero();
        write(100, 0);
        write(102, 2);
        assertThat(bench.trace()).containsExactly("RC_ACKNOWLEDGE 101 nak 60");
    }

    @Test
    void duplicateWriteIsAcknowledgedWithoutBeingExecuted() {
        write(100, 0);
        write(101, 0);
        bench.sent();
        write(100, 0);
        assertThat(bench.trace()).containsExactly("RC_ACKNOWLEDGE 101");
        assertThat(bench.byteAt(0)).isEqualTo((byte) 101);
    }

    @Test
    void duplicateAtomicIsAnsweredWithoutExecutingAgain() {
        fetchAdd(100);
        fetchAdd(101);
        assertThat(bench.sent()).extracting(Frame::original).containsExactly(0L, 5L);
        fetchAdd(100);
        fetchAdd(101);
        assertThat(bench.sent()).extracting(Frame::original).containsExactly(0L, 5L);
        assertThat(bench.byteAt(0)).isEqualTo((byte) 10);
    }

    @Test
    void duplicateAtomicOlderThanTheResourcesIsDropped() {
        for (int psn = 100; psn < 103; psn++) {
            fetchAdd(psn);
            bench.sent();
        }
        fetchAdd(100);
        assertThat(bench.trace()).isEmpty();
        assertThat(bench.byteAt(0)).isEqualTo((byte) 15);
    }

    @Test
    void atomicBeyondTheDepthIsAnInvalidRequestAndIsNotExecuted() {
        IntStream.range(100, 103).forEach(this::fetchAdd);
        assertThat(bench.trace())
                .containsExactly("RC_ATOMIC_ACKNOWLEDGE 100", "RC_ATOMIC_ACKNOWLEDGE 101", "RC_ACKNOWLEDGE 102 nak 61");
        assertThat(bench.byteAt(0)).isEqualTo((byte) 10);
        assertThat(bench.context.verbs().events().take())
                .extracting(event -> event.getReason().getCode())
                .containsExactly("TOO_MANY_READS");
    }

    @Test
    void resumedReadIsAnsweredFromWhereItAsksAndStartsWithFirst() {
        read(100, 0, 3 * MTU);
        assertThat(bench.trace())
                .containsExactly(
                        "RC_READ_RESPONSE_FIRST 100", "RC_READ_RESPONSE_MIDDLE 101", "RC_READ_RESPONSE_LAST 102");
        read(101, MTU, 2 * MTU);
        assertThat(bench.trace()).containsExactly("RC_READ_RESPONSE_FIRST 101", "RC_READ_RESPONSE_LAST 102");
    }

    @Test
    void nakWaitsForTheReadDataBeforeIt() {
        bench.writable = false;
        read(100, 0, 2 * MTU);
        write(102, 4 << 20);
        assertThat(bench.trace()).isEmpty();
        bench.writable = true;
        assertThat(bench.trace())
                .containsExactly(
                        "RC_READ_RESPONSE_FIRST 100", "RC_READ_RESPONSE_LAST 101", "RC_ACKNOWLEDGE 102 nak 62");
        assertThat(bench.qp.verbs().state()).isEqualTo(QpState.QP_STATE_ERR);
    }

    @Test
    void rnrNakCarriesTheTimerAndIsFollowedBySilence() {
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1);
        bench.arrive(Opcode.RC_SEND_ONLY, 101, 1);
        assertThat(bench.trace()).containsExactly("RC_ACKNOWLEDGE 100 nak 2c");
    }

    @ParameterizedTest
    @CsvSource({
        "RC_SEND_MIDDLE,256,OPCODE_SEQUENCE",
        "RC_SEND_FIRST,255,BAD_PAYLOAD_LENGTH",
        "RC_SEND_ONLY,257,BAD_PAYLOAD_LENGTH",
        "RC_WRITE_ONLY,4,BAD_PAYLOAD_LENGTH"
    })
    void packetThatBreaksTheRulesOfSegmentationIsAnInvalidRequest(Opcode opcode, int length, String cause) {
        bench.postReceive(0, 4096);
        bench.arrive(opcode, 100, length);
        assertThat(bench.trace()).containsExactly("RC_ACKNOWLEDGE 100 nak 61");
        assertThat(bench.incidents.get(0).getCode()).isEqualTo(cause);
        assertThat(bench.byteAt(0)).isZero();
    }

    @Test
    void packetFromAStrangerOrOfAnotherPartitionIsDroppedWithItsReason() {
        bench.postReceive(0, 16);
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1, frame -> frame.ip().source(0x0a000003));
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1, frame -> frame.ip().destination(0x0a000003));
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1, frame -> frame.bth().partitionKey(0x8001));
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1, frame -> frame.bth().destinationQp(9));
        bench.arrive(Opcode.UC_SEND_ONLY, 100, 1);
        bench.arrive(Opcode.RC_SEND_ONLY, 100, 1, frame -> frame.bth().opcode(0x1f));
        assertThat(bench.trace()).isEmpty();
        assertThat(bench.poll()).isEmpty();
        assertThat(bench.incidents)
                .extracting(IncidentRecord::getCode)
                .containsExactly(
                        "WRONG_SOURCE", "WRONG_DESTINATION", "WRONG_PKEY", "UNKNOWN_QP", "WRONG_SERVICE", "BAD_FRAME");
    }

    @Test
    void lostUcPacketCostsItsMessageOnlyAndTheReceiveIsUsedAgain() {
        bench.close();
        bench = new Bench(QpType.QP_TYPE_UC, rts -> rts);
        bench.postReceive(0, 4096);
        bench.postReceive(4096, 4096);
        bench.arrive(Opcode.UC_SEND_FIRST, 100, MTU);
        bench.arrive(Opcode.UC_SEND_LAST, 102, 7);
        bench.arrive(Opcode.UC_SEND_ONLY, 103, 9);
        assertThat(bench.poll()).singleElement().satisfies(done -> {
            assertThat(done.getWrId()).isZero();
            assertThat(done.getByteLen()).isEqualTo(9);
        });
        assertThat(bench.trace()).isEmpty();
        assertThat(bench.incidents).extracting(IncidentRecord::getCode).containsExactly("OUT_OF_SEQUENCE");
    }

    @ParameterizedTest
    @EnumSource(names = {"QP_TYPE_RC", "QP_TYPE_UC"})
    void randomPacketsNeverThrowOrWriteThroughAWrongKey(QpType type) {
        SplittableRandom random = new SplittableRandom(3);
        for (int round = 0; round < 300; round++) {
            bench.close();
            bench = new Bench(type, rts -> rts);
            bench.postReceive(MTU, 2 * MTU);
            bench.qp.postSend(List.of(SendWr.newBuilder()
                    .setOpcode(type == QpType.QP_TYPE_RC ? WrOpcode.WR_OPCODE_RDMA_READ : WrOpcode.WR_OPCODE_SEND)
                    .build()));
            for (int i = 0; i < 30; i++) {
                Opcode opcode = List.of(Opcode.values()).get(random.nextInt(Opcode.values().length));
                int psn = (opcode.isResponse()
                                ? Bench.SEND_PSN
                                : bench.qp.verbs().query().getAttr().getRqPsn())
                        + random.nextInt(-1, 2);
                bench.arrive(opcode, psn, opcode.carriesPayload() ? MTU * random.nextInt(2) : 0, frame -> {
                    for (int at = frame.bth().offset() + Bth.LENGTH; at < frame.payloadOffset(); at++) {
                        frame.buffer().setByte(at, random.nextInt(3) == 0 ? random.nextInt() : 0);
                    }
                });
                bench.sent();
            }
            assertThat(bench.context.buffers().read(bench.address, MTU).toByteArray())
                    .containsOnly(0);
            assertThat(bench.context
                            .buffers()
                            .read(bench.address + 3 * MTU, MTU)
                            .toByteArray())
                    .containsOnly(0);
        }
    }

    private void write(int psn, int offset) {
        bench.arrive(
                Opcode.RC_WRITE_ONLY,
                psn,
                1,
                frame -> frame.reth()
                        .address(bench.address + offset)
                        .rkey(bench.key)
                        .dmaLength(1));
    }

    private void read(int psn, int offset, int length) {
        bench.arrive(
                Opcode.RC_READ_REQUEST,
                psn,
                0,
                frame -> frame.reth()
                        .address(bench.address + offset)
                        .rkey(bench.key)
                        .dmaLength(length));
    }

    private void fetchAdd(int psn) {
        bench.arrive(
                Opcode.RC_FETCH_ADD,
                psn,
                0,
                frame -> frame.atomic().address(bench.address).rkey(bench.key).swapOrAdd(5));
    }
}
