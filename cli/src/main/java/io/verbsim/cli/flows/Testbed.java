package io.verbsim.cli.flows;

import com.google.common.math.LongMath;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.bare.BareCard;
import io.verbsim.agent.transport.Port;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.ib.IbPort;
import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.forwarding.Direction;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Forwarding;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.time.SoloClock;
import io.verbsim.v1.FaultAction;
import io.verbsim.wire.LinkLayer;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A fabric and a bare card for each host that is used, on one virtual clock. */
final class Testbed {
    private static final int JOURNAL_CAPACITY = 64;

    /** What a packet takes on the wire besides its payload. */
    private static final int ROCE_OVERHEAD = 82;

    private static final int INFINIBAND_OVERHEAD = 26;

    final SoloClock clock = new SoloClock();
    final Network network;
    final Journal journal;
    final RandomGenerator random;

    /** When the faults that go by time have begun and ended. */
    final long faultsEndNs;

    /** The payload of a packet. */
    final int mtu;

    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<Station> hosts;
    private final @Nullable BareCard[] cards;
    private final boolean carriesPayloads;
    private final IbPort.Views views = new IbPort.Views();
    private final ByteBuf towardsFabric = Unpooled.buffer(Link.MAX_FRAME_LENGTH);
    private final ByteBuf towardsCard = Unpooled.buffer(Link.MAX_FRAME_LENGTH);

    /** Payloads and checksums exist only if a capture or a fault needs them. */
    Testbed(FabricFile file, long seed, boolean captured) {
        SplittableRandom seeds = new SplittableRandom(seed);
        random = seeds.split();
        journal = new Journal("", clock, meters, JOURNAL_CAPACITY);
        network = new Network(
                file.topology(),
                new Directory(Directory.MAX_NODES),
                journal,
                new Network.Clockwork(clock, clock, seeds.split()));
        FaultCalls faults = new FaultCalls(network, clock, seeds.split(), journal, file.faults());
        carriesPayloads = captured || faults.count(FaultAction.FAULT_ACTION_CORRUPT) > 0;
        faultsEndNs = faults.longestScheduleNs();
        hosts = List.copyOf(network.hosts());
        cards = new BareCard[hosts.size()];
        mtu = file.topology().links().stream()
                .mapToInt(link -> link.traits().mtuOrLargest())
                .min()
                .orElseThrow();
    }

    Station host(int place) {
        return hosts.get(place);
    }

    BareCard card(int place) {
        BareCard card = cards[place];
        if (card == null) {
            card = plugIn(Objects.requireNonNull(host(place).node()));
            cards[place] = card;
        }
        return card;
    }

    Stream<BareCard> cards() {
        return Arrays.stream(cards).filter(Objects::nonNull);
    }

    /** The sum over all cards. */
    long count(Stat stat) {
        return cards().mapToLong(card -> card.port().stats().get(stat)).sum();
    }

    Stream<Direction> directions() {
        return network.links().stream().flatMap(link -> link.directions().stream());
    }

    /**
     * HPCC's estimate of the time that a flow would take alone, with RoCEv2's headers: twice the latency of its path, one full packet on each
     * link, and all its packets at the slowest rate.
     */
    long aloneNs(Flow flow) {
        double ns = 0;
        long slowest = Long.MAX_VALUE;
        for (Direction hop : network.path(host(flow.from()), host(flow.to()))) {
            LinkTraits link = hop.link().spec().traits();
            ns += 2 * (double) link.latencyNs() + nanoseconds(mtu, link.bitsPerSecond());
            slowest = Math.min(slowest, link.bitsPerSecond());
        }
        boolean ethernet = card(flow.from()).port().address().linkLayer() == LinkLayer.ETHERNET;
        return Math.round(ns
                + nanoseconds(
                        flow.bytes() + packets(flow) * (ethernet ? ROCE_OVERHEAD : INFINIBAND_OVERHEAD), slowest));
    }

    long packets(Flow flow) {
        return Math.max(1, LongMath.divide(flow.bytes(), mtu, RoundingMode.CEILING));
    }

    private static double nanoseconds(long bytes, long bitsPerSecond) {
        return (double) bytes * Byte.SIZE * 1e9 / (double) bitsPerSecond;
    }

    private BareCard plugIn(Node node) {
        BareCard card =
                new BareCard(clock, node.address(), network.hostLink(node), carriesPayloads, meters, random, views);
        Port port = card.port();
        Forwarding.Peer peer = new Forwarding.Peer() {
            @Override
            public void tellHold(int destination, boolean on) {
                port.hold(destination, on);
            }

            @Override
            public void leave(String why) {}
        };
        FrameReceiver fabric =
                network.plugIn(node, peer, new Socket(clock, towardsCard, carriesPayloads).leadingTo(port));
        port.linkUp(node.address(), new Socket(clock, towardsFabric, carriesPayloads).leadingTo(fabric));
        return card;
    }
}
