package io.verbsim.cli.server;

import io.verbsim.cli.options.ConfigOption;
import io.verbsim.cli.process.StopSignal;
import io.verbsim.fabric.FabricServer;
import io.verbsim.runtime.host.LiveHost;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "fabric", description = "Run the fabric, which agents join and clients call.")
public final class FabricCommand implements Runnable {
    @Spec
    CommandSpec spec;

    @Mixin
    ConfigOption config;

    @Mixin
    FabricPorts ports;

    @Mixin
    BindOptions bind;

    @Override
    public void run() {
        FabricServer.Settings settings = ports.settings().with(config.read()).restartable();
        PrintWriter out = spec.commandLine().getOut();
        LiveHost host = bind.newHost("fabric");
        try (StopSignal stop = new StopSignal();
                FabricServer fabric = FabricServer.start(host, settings);
                FabricPage page = new FabricPage(host, fabric, bind.dialling())) {
            FabricPorts.announce(fabric, out);
            out.println("ready");
            stop.await();
        }
    }
}
