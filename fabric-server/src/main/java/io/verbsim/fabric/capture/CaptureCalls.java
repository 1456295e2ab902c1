package io.verbsim.fabric.capture;

import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.runtime.host.Host;
import io.verbsim.v1.CaptureRequest;
import io.verbsim.v1.CaptureResponse;

public final class CaptureCalls {
    public CaptureCalls(Network network, Host host) {}

    public StreamObserver<CaptureRequest> capture(StreamObserver<CaptureResponse> response) {
        throw new UnsupportedOperationException();
    }
}
