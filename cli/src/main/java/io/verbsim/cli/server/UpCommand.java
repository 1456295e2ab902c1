package io.verbsim.cli.server;

import io.verbsim.agent.AgentServer;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.runtime.metrics.Exporter;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.testkit.internal.LocalCluster;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "up", description = "Run a whole cluster in one process, until stopped.")
public final class UpCommand implements Runnable {

    /** Each node has over 200 series, and forwarding waits while they are written. */
    private static final int MAX_EXPORTED = 32;

    private static final int NAMES_LISTED = 8;

    @Spec
    CommandSpec spec;

    @Mixin
    ClusterOptions nodes;

    @Mixin
    FabricPorts ports;

    @Mixin
    CheckOptions.Switch check;

    @Mixin
    CheckOptions findings;

    @Mixin
    BindOptions bind;

    @Override
    public void run() {
        Optional<FabricFile> file = nodes.read();
        PrintWriter out = spec.commandLine().getOut();
        LiveHost host = bind.newHost(LocalCluster.FABRIC);
        try (StopSignal stop = new StopSignal();
                LocalCluster cluster = new LocalCluster(
                        name -> name.equals(LocalCluster.FABRIC) ? host : bind.newLoopbackHost(name),
                        TimeBase.REAL,
                        ports.settings().with(file));
                FabricPage page = new FabricPage(host, cluster.fabric(), bind.dialling())) {
            FabricPorts.announce(cluster.fabric(), out);
            List<AgentServer> agents = nodes.addNodes(cluster, file, findings.settings(check.on));
            Exporter exporter = cluster.fabric().exporter().orElseThrow();
            agents.stream().limit(MAX_EXPORTED).forEach(agent -> agent.export(exporter));
            out.println("ready");
            suggest(cluster, page, spec.commandLine().getErr());
            stop.await();
        }
    }

    private static void suggest(LocalCluster cluster, FabricPage page, PrintWriter err) {
        String address = cluster.address().toString();
        String flag = address.equals(ClientOptions.DEFAULT_FABRIC) ? "" : " --fabric " + address;
        List<String> names = cluster.nodeNames();
        String listed = names.size() <= NAMES_LISTED ? String.join(", ", names) : names.size() + " nodes";
        err.printf("""

                The cluster is up, with %s. Ctrl-C stops it.
                Watch it in a browser at %s
                In another terminal, try:
                  verbsim nodes%s
                  verbsim devinfo %s%s
                A program connects with Cluster.connect("%s"); examples/README.md has some to run.
                """, listed, page.address, flag, names.get(0), flag, address);
    }
}
