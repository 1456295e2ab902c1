package io.verbsim.testkit.oracle;

import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class OracleScenariosTest {
    @TestFactory
    Stream<DynamicTest> mlx4OverRoceBehavesAsRecorded() throws IOException {
        return Scenarios.each(scenario -> Replay.run(Target.MLX4, scenario));
    }
}
