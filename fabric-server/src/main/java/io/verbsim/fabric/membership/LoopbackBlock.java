package io.verbsim.fabric.membership;

import io.netty.util.NetUtil;
import io.verbsim.runtime.host.Host;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * The part of 127.0.0.0/8 in which the sockets of a cluster's stock programs are bound, with one address for each node.
 * Each cluster on a machine has a block of its own.
 */
public final class LoopbackBlock {
    private static final int NETWORK = 127 << 24;
    private static final int NODE_BITS = 15;
    /** The blocks below have the addresses that systems use, and the last one has the broadcast address. */
    private static final int FIRST = 4;

    private static final int COUNT = 507;

    private final int start;

    private LoopbackBlock(int number) {
        start = NETWORK | number << NODE_BITS;
    }

    /** The search starts at a block that depends on the fabric's port, so that a restarted fabric finds its own again. */
    public static LoopbackBlock claim(Host host, int port) {
        for (int step = 0; step < COUNT; step++) {
            int number = FIRST + (port + step) % COUNT;
            if (host.claim("verbsim-loopback-" + number)) {
                return new LoopbackBlock(number);
            }
        }
        throw new UncheckedIOException(
                new IOException("this machine already runs the " + COUNT + " fabrics that it can"));
    }

    String addressOf(Node node) {
        return NetUtil.intToIpAddress(start | (node.address().ipv4() & ((1 << NODE_BITS) - 1)));
    }
}
