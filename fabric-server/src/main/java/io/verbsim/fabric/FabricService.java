package io.verbsim.fabric;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.capture.CaptureCalls;
import io.verbsim.fabric.diagnosis.DiagnosisCalls;
import io.verbsim.fabric.fault.FaultCalls;
import io.verbsim.fabric.forwarding.TopologyCalls;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.AddFaultRequest;
import io.verbsim.v1.AddFaultResponse;
import io.verbsim.v1.CaptureRequest;
import io.verbsim.v1.CaptureResponse;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.DiagnoseResponse;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.ExplainResponse;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.GetRouteRequest;
import io.verbsim.v1.GetRouteResponse;
import io.verbsim.v1.GetTopologyRequest;
import io.verbsim.v1.GetTopologyResponse;
import io.verbsim.v1.KeepFaultRequest;
import io.verbsim.v1.KeepFaultResponse;
import io.verbsim.v1.ListCountersRequest;
import io.verbsim.v1.ListCountersResponse;
import io.verbsim.v1.ListFaultsRequest;
import io.verbsim.v1.ListFaultsResponse;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListIncidentsResponse;
import io.verbsim.v1.ListNodesRequest;
import io.verbsim.v1.ListNodesResponse;
import io.verbsim.v1.ReleaseFramesRequest;
import io.verbsim.v1.ReleaseFramesResponse;
import io.verbsim.v1.RemoveFaultRequest;
import io.verbsim.v1.RemoveFaultResponse;
import java.util.function.BiConsumer;

/** The gRPC service for the cluster as a whole. A part that refuses a call throws {@link Refused}. */
final class FabricService extends FabricGrpc.FabricImplBase {
    private final DiagnosisCalls diagnosis;
    private final TopologyCalls topology;
    private final FaultCalls faults;
    private final CaptureCalls captures;

    FabricService(DiagnosisCalls diagnosis, TopologyCalls topology, FaultCalls faults, CaptureCalls captures) {
        this.diagnosis = diagnosis;
        this.topology = topology;
        this.faults = faults;
        this.captures = captures;
    }

    @Override
    public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> response) {
        serve(diagnosis::listNodes, request, response);
    }

    @Override
    public void listIncidents(ListIncidentsRequest request, StreamObserver<ListIncidentsResponse> response) {
        serve(diagnosis::listIncidents, request, response);
    }

    @Override
    public void explain(ExplainRequest request, StreamObserver<ExplainResponse> response) {
        serve(diagnosis::explain, request, response);
    }

    @Override
    public void diagnose(DiagnoseRequest request, StreamObserver<DiagnoseResponse> response) {
        serve(diagnosis::diagnose, request, response);
    }

    @Override
    public void listCounters(ListCountersRequest request, StreamObserver<ListCountersResponse> response) {
        serve(diagnosis::listCounters, request, response);
    }

    @Override
    public void getTopology(GetTopologyRequest request, StreamObserver<GetTopologyResponse> response) {
        serve(topology::getTopology, request, response);
    }

    @Override
    public void getRoute(GetRouteRequest request, StreamObserver<GetRouteResponse> response) {
        serve(topology::getRoute, request, response);
    }

    @Override
    public void addFault(AddFaultRequest request, StreamObserver<AddFaultResponse> response) {
        serve(faults::addFault, request, response);
    }

    @Override
    public void keepFault(KeepFaultRequest request, StreamObserver<KeepFaultResponse> response) {
        serve(faults::keepFault, request, response);
    }

    @Override
    public void listFaults(ListFaultsRequest request, StreamObserver<ListFaultsResponse> response) {
        serve(faults::listFaults, request, response);
    }

    @Override
    public void removeFault(RemoveFaultRequest request, StreamObserver<RemoveFaultResponse> response) {
        serve(faults::removeFault, request, response);
    }

    @Override
    public void releaseFrames(ReleaseFramesRequest request, StreamObserver<ReleaseFramesResponse> response) {
        serve(faults::releaseFrames, request, response);
    }

    @Override
    public StreamObserver<CaptureRequest> capture(StreamObserver<CaptureResponse> response) {
        return captures.capture(response);
    }

    private static <Q, R> void serve(BiConsumer<Q, StreamObserver<R>> call, Q request, StreamObserver<R> response) {
        try {
            call.accept(request, response);
        } catch (Refused refused) {
            response.onError(refused.toStatus());
        }
    }
}
