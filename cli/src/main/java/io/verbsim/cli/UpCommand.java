package io.verbsim.cli;

import io.verbsim.agent.AgentServer;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "up", description = "Run a whole cluster in one process, until stopped.")
final class UpCommand implements Runnable {
    /** Each node has a thread and several sockets. */
    private static final int MAX_NODES = 256;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--devices",
            paramLabel = "DEVICE",
            split = ",",
            defaultValue = "mlx4,mlx4,mlx4",
            converter = Converters.Device.class,
            description = "The device of each node. The nodes are node-a, node-b and so on.")
    List<String> devices;

    @Mixin
    LinkOptions link;

    @Mixin
    FabricPorts ports;

    @Mixin
    BindOptions bind;

    @Override
    public void run() {
        link.check();
        if (devices.isEmpty() || devices.size() > MAX_NODES) {
            throw new ParameterException(
                    spec.commandLine(), "--devices takes from 1 to " + MAX_NODES + " devices, not " + devices.size());
        }
        PrintWriter out = spec.commandLine().getOut();
        try (StopSignal stop = new StopSignal();
                LocalCluster cluster = new LocalCluster(this::host, TimeBase.REAL, ports.settings())) {
            FabricPorts.announce(cluster.fabric(), out);
            for (int i = 0; i < devices.size(); i++) {
                cluster.add(new AgentServer.Settings(
                        LocalCluster.nodeName(i),
                        devices.get(i),
                        link.layer,
                        link.vlan,
                        link.strict,
                        cluster.address(),
                        0,
                        NodeLimits.LIVE));
            }
            out.println("ready");
            suggest(cluster, spec.commandLine().getErr());
            stop.await();
        }
    }

    private Host host(String name) {
        return name.equals(LocalCluster.FABRIC) ? bind.newHost(name) : LiveHost.onLoopback(name);
    }

    private static void suggest(LocalCluster cluster, PrintWriter err) {
        String address = cluster.address().toString();
        String flag = address.equals(ClientOptions.DEFAULT_FABRIC) ? "" : " --fabric " + address;
        err.printf("""

                The cluster is up, with %s. Ctrl-C stops it. In another terminal, try:
                  verbsim nodes%s
                  verbsim devinfo %s%s
                A program connects with Cluster.connect("%s"); examples/README.md has some to run.
                """, String.join(", ", cluster.nodeNames()), flag, LocalCluster.nodeName(0), flag, address);
    }
}
