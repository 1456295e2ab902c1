package io.verbsim.sdk;

import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.GetTopologyRequest;
import io.verbsim.v1.GetTopologyResponse;
import io.verbsim.v1.TopologyLink;
import io.verbsim.v1.TopologyStation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The switches, hosts and links of a fabric, at the time of the query. Each list is in the order of the fabric file.
 * With no file there is one switch, and a host for each node that has joined.
 */
public final class Topology {
    private final GetTopologyResponse topology;

    private Topology(GetTopologyResponse topology) {
        this.topology = topology;
    }

    static Topology fetch(Channels channels) {
        return new Topology(channels.look(FabricGrpc.getGetTopologyMethod(), GetTopologyRequest.getDefaultInstance()));
    }

    /** The protocol's zero stands for no limit. */
    static OptionalLong limit(long value) {
        return value == 0 ? OptionalLong.empty() : OptionalLong.of(value);
    }

    /** The switches. */
    public List<Station> switches() {
        return topology.getSwitchesList().stream().map(Station::new).toList();
    }

    /** The hosts, whether or not their agents run. {@link Cluster#nodes} has their devices and addresses. */
    public List<Station> hosts() {
        return topology.getHostsList().stream().map(Station::new).toList();
    }

    /** The links. A host uses the first of its own. */
    public List<Link> links() {
        return topology.getLinksList().stream().map(Link::new).toList();
    }

    @Override
    public String toString() {
        return Values.text(topology);
    }

    /** A host or a switch. */
    public static final class Station {
        private final TopologyStation station;

        private Station(TopologyStation station) {
            this.station = station;
        }

        /** No other host or switch has it. */
        public String name() {
            return station.getName();
        }

        /** Free text from the fabric file, such as what an InfiniBand node calls itself. */
        public Optional<String> description() {
            return Values.optional(station.getDescription());
        }

        @Override
        public String toString() {
            return name();
        }
    }

    /** A link. Its rate, latency, MTU and buffer hold for each direction. */
    public static final class Link {
        private final TopologyLink link;

        Link(TopologyLink link) {
            this.link = link;
        }

        /** What faults, captures and counters call it, such as {@code leaf-1:spine-2}. */
        public String name() {
            return link.getName();
        }

        /** The names of the two hosts or switches that it joins. */
        public List<String> ends() {
            return List.of(link.getA(), link.getB());
        }

        /** Empty if it has no limit. */
        public OptionalLong bitsPerSecond() {
            return limit(link.getBitsPerSecond());
        }

        /** How long a bit takes from one end to the other. */
        public Duration latency() {
            return Duration.ofSeconds(
                    link.getLatency().getSeconds(), link.getLatency().getNanos());
        }

        /** In bytes of payload. */
        public int mtu() {
            return link.getMtu();
        }

        /** How much may wait for it at a switch, if the fabric file gives a size. */
        public OptionalLong bufferBytes() {
            return limit(link.getBufferBytes());
        }

        /** Whether no fault holds it down. It does not say whether an agent runs at its end. */
        public boolean up() {
            return link.getUp();
        }

        @Override
        public String toString() {
            return name();
        }
    }
}
