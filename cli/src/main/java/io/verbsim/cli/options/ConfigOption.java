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
            description = "A fabric file, the output of ibnetdiscover, or an ibsim file. With none there is one ideal"
                    + " switch.")
    public @Nullable Path file;

    public Optional<FabricFile> read() {
        return Optional.ofNullable(file).map(ConfigOption::read);
    }

    /** Checks all of the file, so that nothing has been started when it turns out to be bad. */
    public static FabricFile read(Path file) {
        FabricFile fabric = LocalCluster.reader().read(file);
        FaultCalls.check(fabric);
        return fabric;
    }
}
