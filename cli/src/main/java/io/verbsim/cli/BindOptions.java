package io.verbsim.cli;

import io.netty.util.NetUtil;
import io.verbsim.runtime.host.LiveHost;
import java.net.InetAddress;
import java.util.EnumSet;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Who can reach a server. */
final class BindOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            converter = Converters.LocalAddress.class,
            description = "The address to listen on.")
    InetAddress bind;

    @Option(names = "--insecure", description = "Allow --bind beyond loopback, although callers are not authenticated.")
    boolean insecure;

    InetAddress address() {
        if (!bind.isLoopbackAddress() && !insecure) {
            throw new ParameterException(
                    command.commandLine(),
                    "Binding " + NetUtil.toAddressString(bind)
                            + " needs --insecure, as anyone who can reach it could use the cluster");
        }
        return bind;
    }

    LiveHost newHost(String name) {
        return new LiveHost(name, address(), EnumSet.allOf(LiveHost.Feature.class));
    }
}
