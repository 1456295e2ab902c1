package io.verbsim.fabric.forwarding;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.topology.LinkTraits;
import io.verbsim.v1.GetRouteRequest;
import io.verbsim.v1.GetRouteResponse;
import io.verbsim.v1.GetTopologyRequest;
import io.verbsim.v1.GetTopologyResponse;
import io.verbsim.v1.RoutePath;
import io.verbsim.v1.TopologyLink;
import io.verbsim.v1.TopologyStation;
import java.time.Duration;

/** Answers the calls that ask for the shape of the fabric. */
public final class TopologyCalls {
    private static final int MAX_PATHS = 64;

    /** Keeps a response well below gRPC's limit on a message. */
    private static final int MAX_HOPS_LISTED = 4096;

    private final Network network;
    private final Directory directory;

    public TopologyCalls(Network network, Directory directory) {
        this.network = network;
        this.directory = directory;
    }

    public void getTopology(GetTopologyRequest request, StreamObserver<GetTopologyResponse> response) {
        GetTopologyResponse.Builder topology = GetTopologyResponse.newBuilder();
        network.switches().forEach(station -> topology.addSwitches(describe(station)));
        network.hosts().forEach(station -> topology.addHosts(describe(station)));
        network.links().forEach(link -> topology.addLinks(describe(link)));
        response.onNext(topology.build());
        response.onCompleted();
    }

    public void getRoute(GetRouteRequest request, StreamObserver<GetRouteResponse> response) {
        Station from = network.host(directory.require(request.getFrom()));
        Station to = network.host(directory.require(request.getTo()));
        EqualPaths paths = new EqualPaths(network.routes(), from, to);
        GetRouteResponse.Builder route = GetRouteResponse.newBuilder().setPathCount(paths.count());
        if (paths.count() == 0) {
            route.setObstacle(paths.obstacle());
        }
        int hops = 0;
        for (int number = 0; number < Math.min(paths.count(), MAX_PATHS) && hops < MAX_HOPS_LISTED; number++) {
            RoutePath.Builder path = route.addPathsBuilder().addStations(from.name());
            paths.get(number).forEach(hop -> path.addStations(hop.to().name()).addLinks(describe(hop.link())));
            hops += path.getLinksCount();
        }
        response.onNext(route.build());
        response.onCompleted();
    }

    private TopologyStation describe(Station station) {
        return TopologyStation.newBuilder()
                .setName(station.name())
                .setDescription(network.description(station))
                .build();
    }

    private static TopologyLink describe(FabricLink link) {
        LinkTraits traits = link.spec().traits();
        Duration latency = Duration.ofNanos(traits.latencyNs());
        TopologyLink.Builder message = TopologyLink.newBuilder()
                .setName(link.name())
                .setA(link.spec().a())
                .setB(link.spec().b())
                .setBitsPerSecond(traits.bitsPerSecond())
                .setMtu(traits.mtuOrLargest())
                .setBufferBytes(traits.bufferBytes())
                .setUp(link.isUp());
        message.getLatencyBuilder().setSeconds(latency.toSeconds()).setNanos(latency.toNanosPart());
        return message.build();
    }
}
