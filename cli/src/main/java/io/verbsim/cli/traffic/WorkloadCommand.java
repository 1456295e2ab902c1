package io.verbsim.cli.traffic;

import com.google.common.util.concurrent.RateLimiter;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.sdk.UnavailableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "workload", description = "Run light mixed traffic among the active nodes, until stopped.")
public final class WorkloadCommand implements Runnable {
    private static final int CLIENTS = 4;
    private static final double WARNINGS_PER_SECOND = 0.1;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--rate",
            paramLabel = "COUNT",
            defaultValue = "100",
            converter = Converters.Rate.class,
            description = "The most work requests a second, over all nodes.")
    int rate;

    @Mixin
    ClientOptions client;

    @Override
    public void run() {
        Logger log = LoggerFactory.getLogger(WorkloadCommand.class);
        RateLimiter warnings = RateLimiter.create(WARNINGS_PER_SECOND);
        Totals totals = new Totals();
        try (StopSignal stop = new StopSignal()) {
            try {
                client.connect().close();
            } catch (UnavailableException notYet) {
                // Only bad flags end the command. A fabric that is away is waited for.
                log.debug("The fabric is not there yet", notYet);
            }
            log.info("Running up to {} requests a second on the cluster at {}", rate, client.fabric);
            Traffic traffic = new Traffic(client::connect, CLIENTS, rate, totals, failure -> {
                if (warnings.tryAcquire()) {
                    log.warn("A client gave up, and another will try: {}", failure);
                }
            });
            stop.await();
            traffic.stop();
            spec.commandLine()
                    .getOut()
                    .printf(
                            "%d requests succeeded, and %d of %d bytes checked were wrong.%n",
                            totals.requests(), totals.wrongBytes(), totals.checkedBytes());
        }
    }
}
