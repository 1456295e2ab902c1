package io.verbsim.cli;

import io.verbsim.cli.process.OutOfMemoryExit;
import java.util.Set;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;

/** Runs one command as a process. */
public final class Main {
    /** Held here, since java.util.logging forgets the level of a logger that nobody holds. */
    private static final Logger GRPC_LOG = Logger.getLogger("io.grpc");

    private Main() {}

    public static void main(String[] args) {
        // gRPC logs a stack trace for each failed connection, which the commands report in their own words.
        GRPC_LOG.setLevel(Level.SEVERE);
        // Its trace would show the token.
        CommandLine.tracer().setLevel(CommandLine.TraceLevel.OFF);
        if (args.length > 0
                && Set.of("run", "hunt", "flows", "up", "fabric", "agent").contains(args[0])) {
            OutOfMemoryExit.install();
        }
        // A run's cluster comes and goes with it, which is no news.
        if (args.length > 0 && Set.of("run", "hunt").contains(args[0])) {
            System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        }
        System.exit(
                TokenCensor.guard(Verbsim.commandLine(System.getenv(), args)).execute(args));
    }
}
