package io.verbsim.sdk;

import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.GetRouteRequest;
import io.verbsim.v1.GetRouteResponse;
import io.verbsim.v1.RoutePath;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The paths with the fewest hops from one node to another, over the links that were up at the time of the query. */
public final class Route {
    private final GetRouteResponse route;

    private Route(GetRouteResponse route) {
        this.route = route;
    }

    static Route fetch(Channels channels, String from, String to) {
        return new Route(channels.look(
                FabricGrpc.getGetRouteMethod(),
                GetRouteRequest.newBuilder().setFrom(from).setTo(to).build()));
    }

    /** At most 64 of the paths. Flows are spread over all of them, and each flow keeps to one. */
    public List<Path> paths() {
        return route.getPathsList().stream().map(Path::new).toList();
    }

    /** How many paths there are, listed or not. */
    public long pathCount() {
        return route.getPathCount();
    }

    /** Why there is no path, if there is none. The wording is not stable. */
    public Optional<String> obstacle() {
        return Values.optional(route.getObstacle());
    }

    @Override
    public String toString() {
        return obstacle().map(why -> "no path: " + why).orElseGet(() -> paths().toString());
    }

    /** One way through the fabric. */
    public static final class Path {
        private final RoutePath path;

        private Path(RoutePath path) {
            this.path = path;
        }

        /** The names of the first node, the switches on the way, and the last node. */
        public List<String> stations() {
            return path.getStationsList();
        }

        /** The link from each station to the next. */
        public List<Topology.Link> links() {
            return path.getLinksList().stream().map(Topology.Link::new).toList();
        }

        /** The rate of its slowest link, or empty if none has a limit. */
        public OptionalLong bitsPerSecond() {
            return links().stream()
                    .flatMapToLong(link -> link.bitsPerSecond().stream())
                    .min();
        }

        /** The sum over its links, without the time that each takes to send a frame. */
        public Duration latency() {
            return links().stream().map(Topology.Link::latency).reduce(Duration.ZERO, Duration::plus);
        }

        /** The largest path MTU that a QP can use on it, in bytes of payload. */
        public int mtu() {
            return links().stream().mapToInt(Topology.Link::mtu).min().orElseThrow();
        }

        @Override
        public String toString() {
            return String.join(" > ", stations());
        }
    }
}
