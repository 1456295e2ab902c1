package io.verbsim.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.verbsim.testkit.TestCluster;
import io.verbsim.testkit.WithCluster;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** It uses the system's own Python, for which the system's packages are installed. */
@DisabledOnOs(OS.WINDOWS)
@Tag("slow")
final class PythonExampleTest {
    private static final String TOOLS_ARE_THERE = """
            command -v protoc && command -v grpc_python_plugin && /usr/bin/python3 -c 'import grpc, google.protobuf'
            """;

    private static final String GENERATE_AND_RUN = """
            protoc -I proto/src/main/proto --python_out="$PYTHONPATH" --grpc_python_out="$PYTHONPATH" \\
              --plugin=protoc-gen-grpc_python="$(command -v grpc_python_plugin)" \\
              proto/src/main/proto/verbsim/v1/*.proto &&
            exec /usr/bin/python3 examples/python/fetch_add.py
            """;

    @Test
    @WithCluster
    void runsOnCodeGeneratedFromTheProtosAlone(TestCluster cluster, @TempDir Path generated) throws Exception {
        assumeTrue(
                "true".equals(System.getenv("CI"))
                        || shell(TOOLS_ARE_THERE).start().waitFor() == 0,
                "This test needs protoc, grpc_python_plugin, and gRPC for /usr/bin/python3");
        ProcessBuilder builder = shell(GENERATE_AND_RUN);
        builder.environment().put("PYTHONPATH", generated.toString());
        builder.environment().put("VERBSIM_FABRIC", cluster.address());
        builder.environment().put("no_grpc_proxy", "127.0.0.1");

        Process python = builder.start();
        String output = new String(python.getInputStream().readAllBytes(), UTF_8);

        assertThat(python.waitFor()).as(output).isZero();
        assertThat(output)
                .contains("WC_STATUS_SUCCESS: node-a fetched 40, and node-b holds 42")
                .containsPattern("Past the end of the region: .*REM_ACCESS_ERR");
    }

    private static ProcessBuilder shell(String script) {
        return new ProcessBuilder("sh", "-c", script)
                .directory(Path.of("..").toFile())
                .redirectErrorStream(true);
    }
}
