package io.verbsim.cli.run;

import com.google.common.base.Stopwatch;
import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Uninterruptibles;
import io.verbsim.runtime.incident.Words;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Takes the programs of a run through their lives, and judges them. It leaves them as they are until it is closed. */
final class Programs implements AutoCloseable {
    private static final long SHORTEST_NAP_MS = 1;
    private static final long LONGEST_NAP_MS = 10;
    private static final int NAPS_IN_WAIT = 16;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(2);

    /** Starts a program. */
    interface Launcher {
        Program start(Program.Order order) throws IOException;
    }

    private final Launcher launcher;
    private final Supplier<Set<Long>> listeningOnRdma;
    private final Duration limit;
    private final BooleanSupplier interrupted;
    private final Consumer<String> notes;
    private final Stopwatch clock = Stopwatch.createStarted();
    private final List<Program> started = new ArrayList<>();
    private final List<Finding> verdicts = new ArrayList<>();

    /** A limit of zero stands for none. */
    Programs(
            Launcher launcher,
            Supplier<Set<Long>> listeningOnRdma,
            Duration limit,
            BooleanSupplier interrupted,
            Consumer<String> notes) {
        this.launcher = launcher;
        this.listeningOnRdma = listeningOnRdma;
        this.limit = limit;
        this.interrupted = interrupted;
        this.notes = notes;
    }

    List<Program> started() {
        return started;
    }

    /** Empty while all is well. */
    List<Finding> verdicts() {
        return verdicts;
    }

    /** Returns whether it listens. A server may open several ports, so it is then given a moment to fall idle. */
    boolean startServer(Program.Order order) throws IOException {
        Program server = start(order);
        BooleanSupplier ready = () -> !server.running() || server.processes.listens(listeningOnRdma.get());
        if (!await(ready, PATIENCE) && mayGoOn()) {
            notes.accept("still waiting for " + order + " to listen");
            await(ready, ChronoUnit.FOREVER.getDuration());
        }
        if (mayGoOn() && server.running()) {
            settle(List.of(server), Duration.ofMillis(30), Duration.ofMillis(500));
        } else if (!server.running()) {
            server.awaitOutput();
            verdicts.add(new Finding(
                    Finding.Verdict.SERVER_NOT_LISTENING, order + " " + server.ending() + " before it listened"));
        } else if (!judgeFailures()) {
            verdicts.add(new Finding(
                    interrupted.getAsBoolean() ? Finding.Verdict.INTERRUPTED : Finding.Verdict.SERVER_NOT_LISTENING,
                    order + " did not listen, on TCP or through librdmacm, "
                            + (interrupted.getAsBoolean()
                                    ? "before the run was interrupted"
                                    : "within " + Words.duration(limit.toNanos()))));
        }
        return verdicts.isEmpty();
    }

    /** Runs them together. The servers then get time to end by themselves, since they may have data to check. */
    void run(List<Program.Order> orders) throws IOException {
        List<Program> programs = new ArrayList<>();
        for (Program.Order order : orders) {
            programs.add(start(order));
        }
        await(() -> programs.stream().noneMatch(Program::running), ChronoUnit.FOREVER.getDuration());
        boolean cutShort =
                programs.stream().anyMatch(Program::running) && started.stream().noneMatch(Program::failed);
        if (!cutShort) {
            settle(
                    started,
                    Duration.ofSeconds(1),
                    Duration.ofSeconds(started.stream().anyMatch(Program::failed) ? 1 : 5));
            judgeFailures();
            return;
        }
        for (Program program : programs.stream().filter(Program::running).toList()) {
            String still = program.order + " was still running, as " + Words.some(program.processes.leaves());
            verdicts.add(
                    interrupted.getAsBoolean()
                            ? new Finding(Finding.Verdict.INTERRUPTED, still + ", when the run was interrupted")
                            : new Finding(
                                    Finding.Verdict.TIME_LIMIT,
                                    still + ", at the time limit of " + Words.duration(limit.toNanos())));
        }
    }

    @Override
    public void close() throws IOException {
        started.forEach(Program::askToStop);
        Stopwatch waited = Stopwatch.createStarted();
        while (started.stream().anyMatch(Program::running) && waited.elapsed().compareTo(TIME_TO_STOP) < 0) {
            nap(waited);
        }
        for (Program program : started) {
            program.kill();
        }
    }

    /** Most waits are short, so the first looks follow each other closely. */
    private static void nap(Stopwatch waited) {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(
                Longs.constrainToRange(waited.elapsed().toMillis() / NAPS_IN_WAIT, SHORTEST_NAP_MS, LONGEST_NAP_MS)));
    }

    private Program start(Program.Order order) throws IOException {
        Program program = launcher.start(order);
        started.add(program);
        return program;
    }

    private boolean judgeFailures() {
        for (Program program : started.stream().filter(Program::failed).toList()) {
            program.awaitOutput();
            verdicts.add(new Finding(Finding.Verdict.PROGRAM_FAILED, program.order + " " + program.ending()));
        }
        return !verdicts.isEmpty();
    }

    private boolean mayGoOn() {
        return !interrupted.getAsBoolean()
                && (limit.isZero() || clock.elapsed().compareTo(limit) < 0)
                && started.stream().noneMatch(Program::failed);
    }

    private boolean await(BooleanSupplier condition, Duration most) {
        Stopwatch waited = Stopwatch.createStarted();
        while (!condition.getAsBoolean()) {
            if (!mayGoOn() || waited.elapsed().compareTo(most) >= 0) {
                return false;
            }
            nap(waited);
        }
        return true;
    }

    /** Waits until the programs have ended, or have all been asleep for some time. */
    private void settle(List<Program> programs, Duration asleep, Duration most) {
        Stopwatch waited = Stopwatch.createStarted();
        Stopwatch idle = Stopwatch.createStarted();
        while (programs.stream().anyMatch(Program::running)
                && !interrupted.getAsBoolean()
                && idle.elapsed().compareTo(asleep) < 0
                && waited.elapsed().compareTo(most) < 0) {
            if (programs.stream().anyMatch(program -> program.running() && program.processes.busy())) {
                idle.reset().start();
            }
            nap(waited);
        }
    }
}
