package io.verbsim.fabric.capture;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.CaptureRequest;
import io.verbsim.v1.CaptureResponse;
import io.verbsim.v1.CaptureStart;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Serves the fabric's captures, and bounds their number. */
public final class CaptureCalls {
    private static final int MAX_CAPTURES = 16;

    private final Network network;
    private final Scheduler scheduler;
    private final Set<Recorder> recorders = new HashSet<>();

    public CaptureCalls(Network network, Scheduler scheduler) {
        this.network = network;
        this.scheduler = scheduler;
    }

    public StreamObserver<CaptureRequest> capture(StreamObserver<CaptureResponse> response) {
        return new Call((ServerCallStreamObserver<CaptureResponse>) response);
    }

    /** A capture keeps its place until its reader has taken the whole file, or has gone. */
    private final class Call implements StreamObserver<CaptureRequest> {
        private final ServerCallStreamObserver<CaptureResponse> stream;
        private @Nullable Recorder recorder;
        private boolean ended;

        Call(ServerCallStreamObserver<CaptureResponse> stream) {
            this.stream = stream;
            stream.setOnReadyHandler(this::send);
            stream.setOnCancelHandler(this::end);
        }

        @Override
        public void onNext(CaptureRequest request) {
            if (ended) {
                return;
            }
            try {
                if (recorder == null && request.hasStart()) {
                    start(request.getStart());
                } else if (recorder != null && request.hasStop()) {
                    recorder.stop();
                } else {
                    throw outOfOrder();
                }
            } catch (Refused refused) {
                refuse(refused);
            }
        }

        @Override
        public void onCompleted() {
            if (ended) {
                return;
            }
            if (recorder == null) {
                refuse(outOfOrder());
            } else if (!recorder.endsByItself()) {
                recorder.stop();
            }
        }

        @Override
        public void onError(Throwable cancelled) {
            end();
        }

        private void start(CaptureStart start) {
            if (recorders.size() == MAX_CAPTURES) {
                throw Refused.noMemory(
                        CaptureCause.TOO_MANY_CAPTURES, "the fabric already runs %d captures, its limit", MAX_CAPTURES);
            }
            recorder = new Recorder(network, scheduler, start, this::send);
            recorders.add(recorder);
            recorder.start();
        }

        private void send() {
            while (!ended && recorder != null && stream.isReady()) {
                CaptureResponse next = recorder.take();
                if (next == null) {
                    return;
                }
                stream.onNext(next);
                if (next.hasTotals()) {
                    end();
                    stream.onCompleted();
                }
            }
        }

        private void refuse(Refused refused) {
            end();
            stream.onError(refused.toStatus());
        }

        private void end() {
            ended = true;
            if (recorder != null) {
                recorder.detach();
                recorders.remove(recorder);
                recorder = null;
            }
        }

        private static Refused outOfOrder() {
            return Refused.invalid(
                    CaptureCause.BAD_CAPTURE, "the first request of a capture must be a start, and any other a stop");
        }
    }
}
