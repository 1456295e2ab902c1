package io.verbsim.cli.server;

import com.google.common.net.HostAndPort;
import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.options.Converters;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.runtime.host.Host;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "agent", description = "Run one node, which joins the fabric as soon as that is up.")
public final class AgentCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Option(names = "--name", paramLabel = "NAME", required = true, description = "The name of the node. Required.")
    String name;

    @Option(
            names = "--device",
            paramLabel = "DEVICE",
            defaultValue = "mlx4",
            converter = Converters.Device.class,
            description = "The device to emulate.")
    String device;

    @Option(
            names = "--fabric",
            paramLabel = "HOST:PORT",
            defaultValue = ClientOptions.DEFAULT_FABRIC,
            converter = Converters.Address.class,
            description = "The fabric to join.")
    HostAndPort fabric;

    @Mixin
    LinkOptions link;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            defaultValue = "8GiB",
            converter = Converters.Size.class,
            description = "The limit on the node's buffers and rings, which take real memory only once written.")
    long memory;

    @Option(
            names = "--context-memory",
            paramLabel = "SIZE",
            defaultValue = "4GiB",
            converter = Converters.Size.class,
            description = "The same limit for each context.")
    long contextMemory;

    @Option(
            names = "--min-ack-timeout",
            paramLabel = "TIME",
            defaultValue = "0",
            converter = Converters.Time.class,
            description = "A floor under every QP's ACK timeout.")
    Duration minAckTimeout;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "7480",
            converter = Converters.Port.class,
            description = "The gRPC port, for clients and the fabric. Port 0 picks a free one.")
    int port;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            defaultValue = "7482",
            converter = Converters.Port.class,
            description = "The port of /metrics, /healthz and /readyz.")
    int httpPort;

    @Option(
            names = "--share",
            paramLabel = "DIR",
            description =
                    "Write there what programs in a container beside this one need. They read DIR/env with a shell.")
    @Nullable
    Path share;

    @Mixin
    CheckOptions.Switch check;

    @Mixin
    CheckOptions findings;

    @Mixin
    BindOptions bind;

    @Override
    public Integer call() throws IOException {
        link.check();
        SharedDirectory shared = share == null ? null : new SharedDirectory(share);
        PrintWriter out = spec.commandLine().getOut();
        NodeLimits limits = new NodeLimits(memory, contextMemory, minAckTimeout);
        AgentServer.Settings settings = new AgentServer.Settings(
                name, device, link.layer, link.vlan, link.strict, fabric, port, limits, findings.settings(check.on));
        try (StopSignal stop = new StopSignal();
                Host host = bind.newHost(name)) {
            HostAndPort http = host.serveHttp(httpPort);
            try (AgentServer agent = AgentServer.start(host, settings)) {
                out.println("listening grpc=" + agent.address() + " http=" + http);
                if (stop.precededBy(agent.joined())) {
                    if (shared != null) {
                        shared.publish(name, fabric, bind.dialling());
                    }
                    out.println("ready");
                }
                if (stop.precededBy(agent.refused())) {
                    throw new IllegalStateException(agent.refused().join());
                }
            }
        }
        return ExitCode.OK;
    }
}
