package io.verbsim.fabric.forwarding;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.v1.GetRouteRequest;
import io.verbsim.v1.GetRouteResponse;
import io.verbsim.v1.GetTopologyRequest;
import io.verbsim.v1.GetTopologyResponse;

public final class TopologyCalls {
    public TopologyCalls(Network network, Directory directory) {}

    public void getTopology(GetTopologyRequest request, StreamObserver<GetTopologyResponse> response) {
        throw new UnsupportedOperationException();
    }

    public void getRoute(GetRouteRequest request, StreamObserver<GetRouteResponse> response) {
        throw new UnsupportedOperationException();
    }
}
