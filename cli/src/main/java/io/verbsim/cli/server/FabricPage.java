package io.verbsim.cli.server;

import com.google.common.net.HostAndPort;
import io.verbsim.cli.ui.LiveSite;
import io.verbsim.fabric.FabricServer;
import io.verbsim.internal.security.Credentials;
import io.verbsim.runtime.host.LiveHost;
import io.verbsim.testkit.internal.LocalCluster;

/** Gives a fabric its web page. */
final class FabricPage implements AutoCloseable {
    final String address;
    private final LiveSite site;

    FabricPage(LiveHost host, FabricServer fabric, Credentials credentials) {
        HostAndPort local = LocalCluster.nearest(fabric.address());
        site = new LiveSite(local, credentials);
        host.serveSite(site);
        address = LiveSite.address(
                local.getHost(), fabric.httpAddress().orElseThrow().getPort(), credentials.trust() != null);
    }

    @Override
    public void close() {
        site.close();
    }
}
