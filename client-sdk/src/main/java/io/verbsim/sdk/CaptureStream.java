package io.verbsim.sdk;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.v1.CaptureRequest;
import io.verbsim.v1.CaptureResponse;
import io.verbsim.v1.CaptureStart;
import io.verbsim.v1.CaptureStop;
import io.verbsim.v1.CaptureTotals;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.Refusal;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The gRPC call under a capture. In real time a thread of its own writes each response before it asks for the next, so
 * a slow file holds back only this call. In virtual time the clock stands still during a write, so it asks for all at
 * once, and the fabric never has to leave a frame out.
 */
final class CaptureStream extends ClientCall.Listener<CaptureResponse> {
    static final String END = "the end of a capture";
    private static final CaptureRequest STOP = CaptureRequest.newBuilder()
            .setStop(CaptureStop.getDefaultInstance())
            .build();

    private final Channels channels;
    private final CaptureSink sink;
    private final Monitor monitor;
    private final boolean realTime;
    private final ClientCall<CaptureRequest, CaptureResponse> call;

    /** Belongs to the transport's executor, which alone sends. */
    private boolean sending = true;

    private boolean accepted;
    private long written;
    private boolean ended;
    private @Nullable CaptureTotals totals;
    private @Nullable RuntimeException failure;

    private CaptureStream(Channels channels, CaptureSink sink) {
        this.channels = channels;
        this.sink = sink;
        monitor = new Monitor(channels.transport.time());
        realTime = channels.transport.time().equals(TimeBase.REAL);
        CallOptions options = realTime ? CallOptions.DEFAULT.withExecutor(writerThread()) : CallOptions.DEFAULT;
        // The gRPC context of the caller, who may be serving a call of its own, must not end this one.
        io.grpc.Context callers = io.grpc.Context.ROOT.attach();
        try {
            call = channels.to(channels.fabricAddress).newCall(FabricGrpc.getCaptureMethod(), options);
        } finally {
            io.grpc.Context.ROOT.detach(callers);
        }
    }

    /** The thread ends by itself when it has nothing to do. */
    private static Executor writerThread() {
        return new ThreadPoolExecutor(
                0,
                1,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                new ThreadFactoryBuilder()
                        .setNameFormat("verbsim-capture")
                        .setDaemon(true)
                        .build());
    }

    /** Returns once the head of the file is written. */
    static CaptureStream open(Channels channels, CaptureStart start, CaptureSink sink) {
        CaptureStream stream = new CaptureStream(channels, sink);
        stream.start(start);
        return stream;
    }

    private void start(CaptureStart start) {
        channels.transport.executor().execute(() -> {
            call.start(this, new Metadata());
            call.request(realTime ? 1 : Integer.MAX_VALUE);
            call.sendMessage(CaptureRequest.newBuilder().setStart(start).build());
        });
        awaitOrGiveUp(() -> accepted, TimeBase.timeoutNs(channels.timeout), "the fabric's answer to Capture");
        // A named pipe opens only when its reader comes.
        awaitOrGiveUp(() -> written > 0, TimeBase.FOREVER, "the file of a capture to open");
        throwIfFailed();
    }

    boolean awaitEnd(long timeoutNs) {
        return monitor.await(() -> ended, timeoutNs, () -> END);
    }

    /** Waits for as long as the file keeps growing. */
    CaptureTotals stop() {
        askToStop();
        while (true) {
            long before;
            synchronized (monitor) {
                if (ended) {
                    throwIfFailed();
                    return Objects.requireNonNull(totals);
                }
                before = written;
            }
            awaitOrGiveUp(() -> written > before, TimeBase.timeoutNs(channels.timeout), END);
        }
    }

    private void askToStop() {
        sendLast(() -> call.sendMessage(STOP));
    }

    private void sendLast(Runnable step) {
        channels.transport.executor().execute(() -> {
            if (sending) {
                sending = false;
                step.run();
            }
        });
    }

    private void awaitOrGiveUp(BooleanSupplier condition, long timeoutNs, String awaited) {
        try {
            if (!monitor.await(() -> ended || condition.getAsBoolean(), timeoutNs, () -> awaited)) {
                throw new UnavailableException(WaitTimeoutException.sentence(awaited, channels.timeout), null);
            }
        } catch (VerbsimException e) {
            end(e);
            channels.transport.executor().execute(() -> {
                sending = false;
                call.cancel("The client gave up the capture", null);
            });
            throw e;
        }
    }

    private void throwIfFailed() {
        synchronized (monitor) {
            if (failure != null) {
                throw failure;
            }
        }
    }

    @Override
    public void onMessage(CaptureResponse response) {
        synchronized (monitor) {
            if (ended) {
                return;
            }
            accepted = true;
        }
        monitor.wake();
        boolean taken = sink.write(response.getData());
        if (!taken) {
            askToStop();
        }
        synchronized (monitor) {
            written += taken ? 1 : 0;
            totals = response.hasTotals() ? response.getTotals() : null;
        }
        monitor.wake();
        if (realTime) {
            call.request(1);
        }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        RuntimeException unwritten = sink.close();
        boolean whole = status.isOk() && totals != null;
        end(unwritten != null || whole ? unwritten : lost(status.asRuntimeException(trailers)));
    }

    private VerbsimException lost(Throwable error) {
        Optional<Refusal> refusal = Refusals.within(error);
        return refusal.isPresent()
                ? new RefusedException("Capture was", refusal.get(), null)
                : new UnavailableException(
                        "The capture lost the fabric at " + channels.fabricAddress + ": " + Refusals.why(error), error);
    }

    private void end(@Nullable RuntimeException why) {
        synchronized (monitor) {
            if (!ended) {
                ended = true;
                failure = why;
            }
        }
        monitor.wake();
    }
}
