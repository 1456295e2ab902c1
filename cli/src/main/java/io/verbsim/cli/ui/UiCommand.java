package io.verbsim.cli.ui;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.netty.util.NetUtil;
import io.verbsim.cli.options.ClientOptions;
import io.verbsim.internal.LocateRequest;
import io.verbsim.internal.PageGrpc;
import io.verbsim.runtime.web.SiteGuard;
import io.verbsim.sdk.internal.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "ui", description = "Print the address of the cluster's web page.")
public final class UiCommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    @Mixin
    ClientOptions client;

    @Override
    public Integer call() throws IOException {
        // This says in the usual words what is wrong with the address, the token or TLS.
        client.connect().close();
        int port;
        try (Transport transport = client.transport()) {
            port = PageGrpc.newBlockingStub(transport.channel(client.fabric.toString()))
                    .withDeadlineAfter(client.timeout)
                    .locate(LocateRequest.getDefaultInstance())
                    .getHttpPort();
        } catch (StatusRuntimeException e) {
            if (e.getStatus().getCode() != Status.Code.UNIMPLEMENTED) {
                throw e;
            }
            throw new IOException("The fabric at " + client.fabric + " is too old to have a page.", e);
        }
        if (port == 0) {
            throw new IOException("The fabric at " + client.fabric
                    + " has no page; those of 'verbsim up' and 'verbsim fabric' have one.");
        }
        String host = client.fabric.getHost();
        boolean byName = client.isGuarded() || SiteGuard.cannotBeRebound(host);
        spec.commandLine()
                .getOut()
                .println(LiveSite.address(
                        byName ? host : NetUtil.toAddressString(InetAddress.getByName(host)), port, client.usesTls()));
        return ExitCode.OK;
    }
}
