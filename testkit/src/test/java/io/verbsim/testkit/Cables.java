package io.verbsim.testkit;

import io.verbsim.runtime.link.Tap;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** The cables of a cluster in virtual time, for tests in any package of this module. */
public final class Cables {
    private Cables() {}

    /**
     * Shows the tap every frame as it enters a cable: once from its node to the host named "fabric", and once from
     * there to its destination. Null removes the tap.
     */
    public static void tap(TestCluster cluster, Tap tap) {
        cluster.network().tap(tap);
    }

    /** Stops a node's agent, or the server named "fabric", for a time. */
    public static void pause(TestCluster cluster, String server, Duration time) {
        cluster.network().pause(server, time);
    }

    /** Passes every frame from now on, and lists it as "time from>to hex". */
    public static List<String> record(TestCluster cluster) {
        List<String> frames = new ArrayList<>();
        tap(cluster, crossing -> {
            frames.add(crossing.timeNs() + " " + crossing.from() + ">" + crossing.to() + " "
                    + HexFormat.of().formatHex(crossing.frame()));
            crossing.pass();
        });
        return frames;
    }
}
