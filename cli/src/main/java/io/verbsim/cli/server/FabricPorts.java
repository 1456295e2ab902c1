package io.verbsim.cli.server;

import io.verbsim.cli.options.Converters;
import io.verbsim.fabric.FabricServer;
import java.io.PrintWriter;
import java.util.OptionalInt;
import picocli.CommandLine.Option;

/** Where a fabric listens. */
final class FabricPorts {
    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "7470",
            converter = Converters.Port.class,
            description = "The gRPC port, for clients and agents. Port 0 picks a free one.")
    int port;

    @Option(
            names = "--link-port",
            paramLabel = "PORT",
            defaultValue = "7471",
            converter = Converters.Port.class,
            description = "The port on which agents send their frames.")
    int linkPort;

    @Option(
            names = "--http-port",
            paramLabel = "PORT",
            defaultValue = "7472",
            converter = Converters.Port.class,
            description = "The port of the web page, /metrics, /healthz and /readyz.")
    int httpPort;

    FabricServer.Settings settings() {
        return new FabricServer.Settings(port, linkPort, OptionalInt.of(httpPort));
    }

    static void announce(FabricServer fabric, PrintWriter out) {
        out.println("listening grpc=" + fabric.address() + " link=" + fabric.linkAddress() + " http="
                + fabric.httpAddress().orElseThrow());
    }
}
