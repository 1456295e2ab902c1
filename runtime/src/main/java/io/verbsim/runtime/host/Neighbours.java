package io.verbsim.runtime.host;

import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.verbsim.runtime.link.MemoryLinks;
import io.verbsim.runtime.socket.Sockets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Live hosts of one process that share threads, and whose links need no sockets. A frame between two hosts of one thread wakes nobody. The
 * hosts take at most half of the cores, since the programs on them need the rest.
 *
 * <p>A host's sockets close only with its thread, so the hosts must all be closed together.
 */
public final class Neighbours {
    /** The fabric and the nodes of a small cluster. */
    private static final int HOSTS_IN_A_ROW = 4;

    final MemoryLinks links = new MemoryLinks();
    private final int maxThreads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
    private final List<Poller> threads = new ArrayList<>();
    private int joined;
    private int present;

    /** A thread is named after its first host. */
    synchronized Poller join(String name) {
        int index = joined++ / HOSTS_IN_A_ROW % maxThreads;
        if (index == threads.size()) {
            threads.add(new Poller(new MultiThreadIoEventLoopGroup(
                            1, new DefaultThreadFactory("verbsim-" + name, true), Sockets.handlers())
                    .next()));
        }
        present++;
        return threads.get(index);
    }

    /** The last to leave ends the threads. */
    synchronized void leave() {
        if (--present == 0) {
            threads.forEach(thread -> thread.loop()
                    .parent()
                    .shutdownGracefully(0, 5, TimeUnit.SECONDS)
                    .syncUninterruptibly());
            threads.clear();
            joined = 0;
        }
    }
}
