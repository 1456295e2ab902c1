package io.verbsim.cli.process;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.ExitCode;

/**
 * Turns SIGTERM and Ctrl-C into an orderly end with status 0. A command opens it before its servers, so that it is
 * closed after them.
 */
public final class StopSignal implements AutoCloseable {
    private static final Duration GRACE = Duration.ofSeconds(10);

    private volatile int status = ExitCode.OK;
    private final CompletableFuture<Void> received = new CompletableFuture<>();
    private final CountDownLatch closed = new CountDownLatch(1);

    public StopSignal() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onShutdown, "verbsim-stop"));
    }

    /** Sets the status with which a signal ends the process. */
    public void exitWith(int status) {
        this.status = status;
    }

    public boolean received() {
        return received.isDone();
    }

    public void await() {
        received.join();
    }

    /** Waits for the signal or the event, and returns whether there has been no signal. */
    public boolean precededBy(CompletableFuture<?> event) {
        CompletableFuture.anyOf(received, event).join();
        return !received.isDone();
    }

    private void onShutdown() {
        // A command that has already ended exits with its own status.
        if (closed.getCount() > 0) {
            received.complete(null);
            boolean orderly = Uninterruptibles.awaitUninterruptibly(closed, GRACE);
            Runtime.getRuntime().halt(orderly ? status : ExitCode.SOFTWARE);
        }
    }

    @Override
    public void close() {
        closed.countDown();
    }
}
