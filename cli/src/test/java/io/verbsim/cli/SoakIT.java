package io.verbsim.cli;

import static io.verbsim.cli.Processes.verbsim;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.netty.buffer.PooledByteBufAllocator;
import io.verbsim.cli.soak.Vitals;
import java.io.File;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
final class SoakIT {
    @RegisterExtension
    final Processes processes = new Processes();

    @Test
    void shortSoakPassesWithItsFigures() throws Exception {
        Outcome outcome = processes.start(verbsim("soak --duration 3s --json")).finish();

        assertThat(outcome.status()).as(outcome.toString()).isZero();
        JsonNode report = new ObjectMapper().readTree(outcome.out());
        assertThat(report.get("passed").asBoolean()).isTrue();
        assertThat(report.get("checked_bytes").asLong()).isPositive();
        assertThat(report.get("frames").asLong())
                .isGreaterThan(report.get("dropped_frames").asLong());
        assertThat(report.get("processes").findValuesAsText("name"))
                .containsExactly("fabric", "node-a", "node-b", "node-c", "node-d", "clients");
        assertThat(report.findValues("heap_bytes")).hasSize(12).allMatch(heap -> heap.asLong() > 0);
    }

    @Test
    void vitalsShowALeakedBufferAndWhatIsKept() throws Exception {
        String classPath = Processes.JAR + File.pathSeparator + "target/test-classes";

        Outcome outcome = processes
                .start(List.of(Processes.JAVA, "-cp", classPath, Leaky.class.getName()))
                .finish();

        Vitals vitals = Vitals.parse(outcome.out());
        assertThat(vitals.leakedBuffers()).isEqualTo(1);
        assertThat(vitals.directBytes()).isBetween(32L << 20, 48L << 20);
        assertThat(vitals.heapBytes()).isBetween(32L << 20, 48L << 20);
    }

    static final class Leaky {
        static final byte[] KEPT = new byte[32 << 20];

        private Leaky() {}

        public static void main(String[] args) {
            Vitals.watchForLeaks();
            var held = PooledByteBufAllocator.DEFAULT.directBuffer(KEPT.length);
            PooledByteBufAllocator.DEFAULT.directBuffer(1).writeByte(1);
            Vitals.take();
            System.out.println(Vitals.take().toLine());
            held.release();
        }
    }
}
