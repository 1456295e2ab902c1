package io.verbsim.fabric.fault;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.topology.Item;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.v1.AddFaultRequest;
import io.verbsim.v1.AddFaultResponse;
import io.verbsim.v1.KeepFaultRequest;
import io.verbsim.v1.KeepFaultResponse;
import io.verbsim.v1.ListFaultsRequest;
import io.verbsim.v1.ListFaultsResponse;
import io.verbsim.v1.ReleaseFramesRequest;
import io.verbsim.v1.ReleaseFramesResponse;
import io.verbsim.v1.RemoveFaultRequest;
import io.verbsim.v1.RemoveFaultResponse;
import java.util.List;

public final class FaultCalls {
    public FaultCalls(Network network, Host host, Journal journal, List<Item> fromFile) {}

    public void addFault(AddFaultRequest request, StreamObserver<AddFaultResponse> response) {
        throw new UnsupportedOperationException();
    }

    public void keepFault(KeepFaultRequest request, StreamObserver<KeepFaultResponse> response) {
        throw new UnsupportedOperationException();
    }

    public void listFaults(ListFaultsRequest request, StreamObserver<ListFaultsResponse> response) {
        throw new UnsupportedOperationException();
    }

    public void removeFault(RemoveFaultRequest request, StreamObserver<RemoveFaultResponse> response) {
        throw new UnsupportedOperationException();
    }

    public void releaseFrames(ReleaseFramesRequest request, StreamObserver<ReleaseFramesResponse> response) {
        throw new UnsupportedOperationException();
    }
}
