package io.verbsim.cli.server;

import io.verbsim.cli.options.Converters;
import io.verbsim.wire.LinkLayer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What frames a node's port sends. */
final class LinkOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--link",
            paramLabel = "roce|ib",
            defaultValue = "roce",
            converter = Converters.Link.class,
            description = "RoCEv2 on Ethernet, or native InfiniBand.")
    LinkLayer layer;

    @Option(
            names = "--vlan",
            paramLabel = "ID",
            defaultValue = "0",
            converter = Converters.Vlan.class,
            description = "The VLAN id of a RoCE port; 0 sends untagged frames.")
    int vlan;

    @Option(names = "--strict", description = "Let an iWARP device refuse RC over RoCEv2, as the real one does.")
    boolean strict;

    void check() {
        if (layer == LinkLayer.INFINIBAND && vlan != 0) {
            throw new ParameterException(command.commandLine(), "--vlan needs --link roce, as InfiniBand has no VLANs");
        }
    }
}
