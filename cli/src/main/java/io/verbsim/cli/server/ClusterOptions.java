package io.verbsim.cli.server;

import io.verbsim.agent.AgentServer;
import io.verbsim.agent.check.CheckSettings;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.cli.options.ConfigOption;
import io.verbsim.cli.options.Converters;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.testkit.internal.LocalCluster;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The nodes and the shape of a cluster that runs in one process. */
public final class ClusterOptions {
    /** Each node has several sockets. */
    private static final int MAX_HOSTS = 1024;

    private static final int MAX_DEVICES = 256;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--devices",
            paramLabel = "DEVICE",
            split = ",",
            defaultValue = "mlx4,mlx4,mlx4",
            converter = Converters.Device.class,
            description = "The device of each node. The nodes are node-a, node-b and so on. With --config, its hosts"
                    + " that name no device take these in turn.")
    List<String> devices;

    @Mixin
    ConfigOption config;

    @Mixin
    LinkOptions link;

    /** Checks the flags, and returns the file if they name one. */
    public Optional<FabricFile> read() {
        link.check();
        if (devices.isEmpty() || devices.size() > MAX_DEVICES) {
            throw new ParameterException(
                    spec.commandLine(), "--devices takes from 1 to " + MAX_DEVICES + " devices, not " + devices.size());
        }
        Optional<FabricFile> file = config.read();
        int hosts = file.map(shape -> shape.topology().hosts().size()).orElse(0);
        if (hosts > MAX_HOSTS) {
            throw new ParameterException(
                    spec.commandLine(),
                    config.file + " has " + hosts + " hosts, and one process runs at most " + MAX_HOSTS);
        }
        return file;
    }

    public List<AgentServer> addNodes(LocalCluster cluster, Optional<FabricFile> file, CheckSettings check) {
        List<AgentServer.Settings> byFlags = IntStream.range(0, devices.size())
                .mapToObj(index -> new AgentServer.Settings(
                        LocalCluster.nodeName(index),
                        devices.get(index),
                        link.layer,
                        link.vlan,
                        link.strict,
                        cluster.address(),
                        0,
                        NodeLimits.DEFAULT,
                        check))
                .toList();
        return file.map(shape -> LocalCluster.agentsFor(shape, byFlags)).orElse(byFlags).stream()
                .map(cluster::add)
                .toList();
    }
}
