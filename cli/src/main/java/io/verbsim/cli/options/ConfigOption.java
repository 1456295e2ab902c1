package io.verbsim.cli.options;

import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.testkit.internal.LocalCluster;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The file that shapes a fabric. */
public final class ConfigOption {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description =
                    "A fabric file, or a topology of ibnetdiscover, iblinkinfo, ibsim, Slurm, HPCC or SimAI. With none there is one ideal switch.")
    public @Nullable Path file;

    public Optional<FabricFile> read() {
        return Optional.ofNullable(file).map(ConfigOption::read);
    }

    /** Checks all of the file, so that nothing has been started when it turns out to be bad. */
    public static FabricFile read(Path file) {
        FabricFile fabric = parse(file);
        FaultCalls.check(fabric);
        return fabric;
    }

    /** Leaves the check of buffers and faults to a caller that changes the fabric first. */
    public static FabricFile parse(Path file) {
        FabricFile fabric = LocalCluster.reader().read(file);
        fabric.omissions().forEach(clause -> System.err.println("verbsim: " + file + ": " + clause));
        return fabric;
    }
}
