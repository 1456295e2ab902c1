package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node is a host to the programs on it, and its address never leads off the machine. */
@Tag("slow")
final class HostsIT {
    @RegisterExtension
    static final RunRig RIG = new RunRig("socat", "getent", "ss", "cc", "ibv_rc_pingpong");

    private static final String NODES = "--devices mlx4,mlx4,hns --allow-no-frames --time-limit 60s";
    private static final String ECHO =
            "socat TCP4-LISTEN:5000,fork,reuseaddr 'SYSTEM:echo $(hostname) sees $SOCAT_PEERADDR'";

    @Test
    void nodeHasANameAnAddressAndAnInterface() throws Exception {
        String script =
                "hostname; uname -n; getent ahostsv4 node-c; getent hosts 10.0.0.1; ls /sys/class/net/rdma0/device/infiniband";

        assertThat(RIG.run(NODES, "--on", "node-b", script).passed().output().replaceAll(" +", " "))
                .contains(
                        "node-b | node-b\nnode-b | node-b\n", "10.0.0.3 STREAM node-c", "10.0.0.1 node-a", "| mlx4_0");
    }

    @Test
    void twoNodesListenOnOnePort() throws Exception {
        String calls = "socat -u TCP:node-a:5000 - && socat -u TCP:node-b:5000 - && ! socat -u TCP:node-c:5000 -";

        assertThat(RIG.run(NODES, "--server", "node-a", ECHO, "--server", "node-b", ECHO, "--on", "node-c", calls)
                        .passed()
                        .output())
                .containsSubsequence("node-a sees 10.0.0.3", "node-b sees 10.0.0.3")
                .contains("Connection refused");
    }

    /** Node-b's socket is bound first, and node-a's listens first. */
    @Test
    void epollFollowsASocketThatListensAfterAnotherNodes() throws Exception {
        String late = RIG.guest().compile("cc", "late_listener", "-libverbs");
        String first = "until [ -f bound ]; do sleep 0.1; done; socat TCP4-LISTEN:5000 SYSTEM:true";

        RIG.run(
                        NODES,
                        "--on",
                        "node-a",
                        first,
                        "--on",
                        "node-b",
                        late
                                + " 'touch bound; until ss -Hltn sport 5000 | grep -q .; do sleep 0.1; done' && socat -u TCP:node-a:5000 -")
                .passed();
    }

    @Test
    void oneNodeCannotListenTwice() throws Exception {
        assertThat(RIG.run(NODES, "--server", "node-a", ECHO, "--on", "node-a", "! " + ECHO)
                        .passed()
                        .output())
                .contains("Address already in use");
    }

    @Test
    void localhostReachesTheOnlyListener() throws Exception {
        RIG.pair(NODES, "ibv_rc_pingpong -g 0 -n 10", "ibv_rc_pingpong -g 0 -n 10 localhost")
                .passed()
                .carried(2 * 10 * 4096);
    }

    /** Each client waits until both servers listen. */
    @Test
    void twoClustersShareAMachine() throws Exception {
        String script = """
                one() {
                  verbsim run %s --server node-a "socat TCP4-LISTEN:5000 'SYSTEM:echo cluster $1'" --on node-b \\
                    "touch ready-$1; until [ -f ready-1 -a -f ready-2 ]; do sleep 0.1; done; socat -u TCP:node-a:5000 -" >"out-$1"
                }
                one 1 & one 2; wait $!; cat out-1 out-2
                """.formatted(NODES);

        assertThat(RIG.script("true", script).out()).isEqualTo("node-b | cluster 1\nnode-b | cluster 2\n");
    }

    /** The namespace has a way to the world, which counts its packets. The last lines show that it would count these. */
    @Test
    void noPacketLeavesForANodesAddress() throws Exception {
        String world =
                "ip link add out type veth peer in; ip link set out arp off addrgenmode none; ip link set in addrgenmode none;"
                        + " ip link set in up; ip link set out up; ip address add 192.0.2.1/24 dev out; ip route add default dev out";
        String script = """
                sent() { awk '$1 == "out:" { print $11 }' /proc/net/dev; }
                verbsim run %s --server node-a "socat TCP4-LISTEN:5000,fork /dev/null" --on node-b '
                  for host in node-a 10.0.0.1 10.0.0.3; do
                    for to in TCP4:$host:5000 TCP4:$host:5001 UDP4:$host:5000 UDP4-SENDTO:$host:5000 SCTP4:$host:5000; do
                      echo hello | socat -u - $to
                    done
                  done
                  echo hello | socat -u - UDP6-SENDTO:[::ffff:10.0.0.1]:5000
                  socat -u /dev/null TCP6:[::ffff:10.0.0.1]:5000' >&2
                sent
                echo hello | socat -u - UDP4-SENDTO:10.0.0.1:5000
                sent
                """.formatted(NODES);

        Outcome outcome = RIG.script(world, script);

        assertThat(outcome.out()).as(outcome.err()).isEqualTo("0\n1\n");
    }
}
