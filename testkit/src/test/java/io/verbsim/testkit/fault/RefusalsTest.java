package io.verbsim.testkit.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.verbsim.sdk.FaultSpec;
import io.verbsim.sdk.Faults;
import io.verbsim.sdk.RefusedException;
import io.verbsim.testkit.TestCluster;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

final class RefusalsTest {
    private static final FaultSpec DROP = FaultSpec.drop();
    private static final Duration MS = Duration.ofMillis(1);

    private final TestCluster cluster =
            TestCluster.builder().nodes(3).virtualTime(true).start();
    private final Faults faults = cluster.client().faults();

    @AfterEach
    void stop() {
        cluster.close();
    }

    static Stream<Arguments> badFaults() {
        return Stream.of(
                arguments(DROP.link("node-a:node-b"), "UNKNOWN_LINK", "no link 'node-a:node-b'"),
                arguments(DROP.from("node-z"), "UNKNOWN_STATION", "'node-z'"),
                arguments(FaultSpec.linkDown().node("spine"), "UNKNOWN_STATION", "'spine'"),
                arguments(FaultSpec.partition("node-a").otherSide("z"), "UNKNOWN_STATION", "'z'"),
                arguments(DROP.name("a b"), "BAD_FAULT", "'a b' is not a fault's name"),
                arguments(DROP.opcode("ACK", "WRIT"), "BAD_FAULT", "no opcode 'WRIT'"),
                arguments(DROP.opcode("UD_RDMA_WRITE"), "BAD_FAULT", "no opcode"),
                arguments(DROP.qp(72), "BAD_FAULT", "needs the node"),
                arguments(DROP.node("switch").qp(72), "BAD_FAULT", "needs the node"),
                arguments(DROP.node("node-a").qp(1 << 24), "BAD_FAULT", "qp must be from 1 to 16777215"),
                arguments(DROP.psn(1 << 24), "BAD_FAULT", "psn must be from 0 to 16777215"),
                arguments(DROP.every(0), "BAD_FAULT", "every must be 1 or more"),
                arguments(DROP.probability(Double.NaN), "BAD_FAULT", "not NaN"),
                arguments(DROP.probability(5), "BAD_FAULT", "at most 1"),
                arguments(DROP.nth(1).every(2), "BAD_FAULT", "only one of"),
                arguments(DROP.jitter(MS), "BAD_FAULT", "a drop fault takes no 'jitter'"),
                arguments(FaultSpec.of(FaultSpec.Action.DELAY), "BAD_FAULT", "needs a delay"),
                arguments(FaultSpec.delay(Duration.ofDays(1)), "BAD_FAULT", "at most an hour"),
                arguments(FaultSpec.delay(MS).jitter(MS.plusNanos(1)), "BAD_FAULT", "to the delay of 1 ms"),
                arguments(FaultSpec.reorder().distance(1025), "BAD_FAULT", "from 1 to 1024"),
                arguments(FaultSpec.linkDown(), "BAD_FAULT", "needs either a link"),
                arguments(FaultSpec.linkDown().node("node-a").nth(1), "BAD_FAULT", "takes no 'nth'"),
                arguments(FaultSpec.partition(), "BAD_FAULT", "needs the nodes"),
                arguments(FaultSpec.partition("switch"), "BAD_FAULT", "is a switch"),
                arguments(FaultSpec.partition("node-a").otherSide("node-a"), "BAD_FAULT", "both sides"),
                arguments(FaultSpec.partition("node-a", "node-b", "node-c"), "FAULT_CANNOT_MATCH", "one side"),
                arguments(DROP.opcode("TERMINATE").psn(5), "FAULT_CANNOT_MATCH", "has no PSNs"),
                arguments(DROP.opcode("SYN").to("node-b"), "FAULT_CANNOT_MATCH", "node-b does not speak"),
                arguments(DROP.opcode("ACK").node("node-a").qp(1), "FAULT_CANNOT_MATCH", "QP 1"),
                arguments(DROP.from("node-a").to("node-b").node("node-c"), "FAULT_CANNOT_MATCH", "do not pass"),
                arguments(DROP.from("node-a").to("node-b").link("node-c:switch"), "FAULT_CANNOT_MATCH", "carries none"),
                arguments(DROP.from("switch").to("switch"), "FAULT_CANNOT_MATCH", "no link"));
    }

    @ParameterizedTest
    @MethodSource("badFaults")
    void badFaultIsRefusedWithItsCause(FaultSpec spec, String code, String words) {
        assertRefused(() -> faults.add(spec), code, words);
        assertRefused(() -> faults.addLasting(spec), code, words);
        assertThat(faults.list()).isEmpty();
    }

    @Test
    void namesAreUniqueAndMustExist() {
        faults.add(DROP.name("drop-1"));

        assertThat(faults.add(DROP).name()).isEqualTo("drop-2");
        assertRefused(() -> faults.add(FaultSpec.hold().name("drop-1")), "FAULT_NAME_TAKEN", "drop-1");
        assertRefused(() -> faults.remove("x"), "UNKNOWN_FAULT", "the fabric has drop-1, drop-2");
        assertRefused(() -> faults.status("x"), "UNKNOWN_FAULT", "no fault 'x'");
        assertRefused(() -> faults.release("drop-1", 1), "BAD_FAULT", "only a hold fault");
    }

    @Test
    void numberOfFaultsIsLimited() {
        IntStream.range(0, 8).forEach(i -> faults.add(FaultSpec.duplicate()));
        assertRefused(() -> faults.add(FaultSpec.duplicate()), "TOO_MANY_FAULTS", "8 faults that duplicate");
        IntStream.range(8, 256).forEach(i -> faults.addLasting(DROP));
        assertRefused(() -> faults.add(DROP), "TOO_MANY_FAULTS", "256 faults");

        faults.remove("drop-9");

        assertThat(faults.add(DROP).name()).isEqualTo("drop-257");
    }

    static void assertRefused(Runnable call, String code, String words) {
        assertThatThrownBy(call::run).isInstanceOfSatisfying(RefusedException.class, refused -> {
            assertThat(refused.code()).as(refused.sentence()).isEqualTo(code);
            assertThat(refused.sentence()).contains(words);
        });
    }
}
