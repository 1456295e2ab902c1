package io.verbsim.fabric.fault;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.KeepFaultResponse;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells a client of its fault's hits, as fast as the client reads and never from inside the data path. */
final class Keeper implements Fault.Watcher {
    private final ServerCallStreamObserver<KeepFaultResponse> client;
    private final Scheduler scheduler;
    private @Nullable Fault fault;
    private boolean news;

    /** Made during the call, which is the only time at which gRPC takes handlers. */
    Keeper(StreamObserver<KeepFaultResponse> response, ActiveFaults faults, Scheduler scheduler) {
        client = (ServerCallStreamObserver<KeepFaultResponse>) response;
        this.scheduler = scheduler;
        client.setOnReadyHandler(this::tellNews);
        client.setOnCancelHandler(() -> {
            if (fault != null) {
                faults.remove(fault);
            }
        });
    }

    void keep(Fault fault) {
        this.fault = fault;
        fault.watch(this);
        tell();
    }

    @Override
    public void onHit() {
        if (!news) {
            news = true;
            scheduler.execute(this::tellNews);
        }
    }

    @Override
    public void onRemoved() {
        tell();
        client.onCompleted();
    }

    private void tellNews() {
        if (news && client.isReady()) {
            tell();
        }
    }

    private void tell() {
        news = false;
        client.onNext(KeepFaultResponse.newBuilder()
                .setFault(Objects.requireNonNull(fault).toRecord())
                .build());
    }
}
