package io.verbsim.cli;

import com.google.common.reflect.ClassPath;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PipedReader;
import java.io.PipedWriter;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs servers and clients once, so that the JVM can archive the classes that every later start will need. */
final class Rehearsal {
    private static final String UP = "up --port=0 --link-port=0 --http-port=0 --devices=mlx4,hns,cxgb3";
    private static final List<String> CLIENTS =
            List.of("nodes --await=3 --json", "perf atomic_lat -n 9 --warm-up=0", "explain", "topology");

    private static final String PINGPONG = "ibv_rc_pingpong -g 0 -n 1";

    private Rehearsal() {}

    public static void main(String[] args) throws IOException {
        PipedWriter announced = new PipedWriter();
        BufferedReader lines = new BufferedReader(new PipedReader(announced));
        new Thread(() -> {
                    run(UP, announced);
                    System.exit(1);
                })
                .start();
        String fabric = Objects.requireNonNull(lines.readLine()).replaceAll(".*grpc=(\\S+).*", "$1");
        CLIENTS.forEach(command -> run(command + " --fabric=" + fabric, Writer.nullWriter()));
        run("flows --pattern=incast --congestion=dcqcn --size=1MB --json", Writer.nullWriter());
        run("run --on node-a true --allow-no-frames", Writer.nullWriter());
        // Where it is not installed, this only fails.
        execute(
                Writer.nullWriter(),
                "run",
                "--time-limit=10s",
                "--server",
                "node-a",
                PINGPONG,
                "--on",
                "node-b",
                PINGPONG + " node-a");
        loadWhatProgramsNeed();
        System.exit(0);
    }

    /** No program that opens the device can be counted on to be installed. */
    private static void loadWhatProgramsNeed() throws IOException {
        ClassPath.from(Rehearsal.class.getClassLoader()).getAllClasses().stream()
                .filter(type -> type.getName().startsWith("io.verbsim.agent.")
                        || type.getName().startsWith("io.verbsim.runtime."))
                .map(ClassPath.ClassInfo::load)
                .forEach(Objects::requireNonNull);
    }

    private static void run(String command, Writer out) {
        execute(out, command.split(" ", -1));
    }

    private static void execute(Writer out, String... arguments) {
        Verbsim.commandLine(Map.of()).setOut(new PrintWriter(out, true)).execute(arguments);
    }
}
