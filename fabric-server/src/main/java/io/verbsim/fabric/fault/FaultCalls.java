package io.verbsim.fabric.fault;

import com.google.protobuf.Duration;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.fabric.forwarding.Network;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.fabric.topology.FabricFile;
import io.verbsim.fabric.topology.Item;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.AddFaultRequest;
import io.verbsim.v1.AddFaultResponse;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import io.verbsim.v1.KeepFaultRequest;
import io.verbsim.v1.KeepFaultResponse;
import io.verbsim.v1.ListFaultsRequest;
import io.verbsim.v1.ListFaultsResponse;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.ReleaseFramesRequest;
import io.verbsim.v1.ReleaseFramesResponse;
import io.verbsim.v1.RemoveFaultRequest;
import io.verbsim.v1.RemoveFaultResponse;
import io.verbsim.wire.mad.Mad;
import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** The calls that add, list and remove faults. One that refuses throws {@link Refused}. */
public final class FaultCalls {
    private final ActiveFaults faults;
    private final Network network;
    private final Scheduler scheduler;

    /** Puts the faults of a fabric file in force, or throws a {@link BadFileException}. */
    public FaultCalls(
            Network network, Scheduler scheduler, RandomGenerator seeds, Journal journal, List<Item> fromFile) {
        this.network = network;
        this.scheduler = scheduler;
        faults = new ActiveFaults(network, journal, scheduler, seeds);
        fromFile.forEach(entry -> FaultEntry.add(entry, faults));
    }

    /** Throws the {@link BadFileException} that a fabric would on starting with the file's buffers and faults. */
    public static void check(FabricFile file) {

        Scheduler clock = new VirtualClock();
        Journal journal = new Journal("", clock, new SimpleMeterRegistry(), 1);
        Network network = new Network(
                file.topology(),
                new Directory(Directory.MAX_NODES),
                journal,
                Network.Clockwork.of(clock, new SplittableRandom(0)));
        ActiveFaults trial = new ActiveFaults(network, journal, clock, new SplittableRandom(0));
        file.faults().forEach(entry -> FaultEntry.add(entry, trial));
    }

    /** How many faults with this action are in force. */
    public long count(FaultAction action) {
        return faults.all().stream()
                .filter(fault -> fault.rule.getAction() == action)
                .count();
    }

    /** The longest that any fault waits and then lasts, as far as it goes by time. */
    public long longestScheduleNs() {
        return faults.all().stream()
                .mapToLong(fault -> nanoseconds(fault.rule.getStart()) + nanoseconds(fault.rule.getDuration()))
                .max()
                .orElse(0);
    }

    private static long nanoseconds(Duration time) {
        return TimeUnit.SECONDS.toNanos(time.getSeconds()) + time.getNanos();
    }

    public void addFault(AddFaultRequest request, StreamObserver<AddFaultResponse> response) {
        // With a handler, answering a caller that gave up meanwhile is ignored and does not throw.
        ((ServerCallStreamObserver<AddFaultResponse>) response).setOnCancelHandler(() -> {});
        add(
                request.getRule(),
                response,
                fault -> answer(
                        response,
                        AddFaultResponse.newBuilder().setFault(fault.toRecord()).build()));
    }

    public void keepFault(KeepFaultRequest request, StreamObserver<KeepFaultResponse> response) {
        add(request.getRule(), response, new Keeper(response, faults, scheduler)::keep);
    }

    public boolean any() {
        return !faults.all().isEmpty();
    }

    public void listFaults(ListFaultsRequest request, StreamObserver<ListFaultsResponse> response) {
        ListFaultsResponse.Builder list = ListFaultsResponse.newBuilder();
        Collection<Fault> wanted =
                request.getName().isEmpty() ? faults.all() : List.of(faults.require(request.getName()));
        wanted.forEach(fault -> list.addFaults(fault.toRecord()));
        answer(response, list.build());
    }

    public void removeFault(RemoveFaultRequest request, StreamObserver<RemoveFaultResponse> response) {
        Fault fault = faults.require(request.getName());
        faults.remove(fault);
        answer(
                response,
                RemoveFaultResponse.newBuilder().setFault(fault.toRecord()).build());
    }

    public void releaseFrames(ReleaseFramesRequest request, StreamObserver<ReleaseFramesResponse> response) {
        Fault fault = faults.require(request.getName());
        if (!(fault instanceof Hold hold)) {
            throw Refused.invalid(
                    FaultCause.BAD_FAULT,
                    "%s is a %s fault, and only a hold fault has frames to release",
                    fault.name(),
                    Rules.name(fault.rule.getAction()));
        }
        long most = request.hasCount() ? Integer.toUnsignedLong(request.getCount()) : Long.MAX_VALUE;
        answer(
                response,
                ReleaseFramesResponse.newBuilder()
                        .setReleased(hold.release(most, request.getDiscard()))
                        .build());
    }

    /** A rule that names a QP has to wait for what the QP's agent knows. */
    private void add(FaultRule rule, StreamObserver<?> response, Consumer<Fault> onAdded) {
        if (!rule.hasQp() || rule.getQp() == Mad.GSI_QP) {
            unlessRefused(response, () -> onAdded.accept(faults.add(rule, null)));
            return;
        }
        Consumer<QpRecord> onFound = qp -> unlessRefused(response, () -> onAdded.accept(faults.add(rule, qp)));
        unlessRefused(response, () -> {
            Rules.check(rule);
            Node owner = QpSelector.owner(new LocationSelector(rule, network));
            new QpQuestion(owner, rule.getQp(), onFound, refused -> response.onError(refused.toStatus())).ask();
        });
    }

    /** A caller that has given up gets no fault, since it would never learn of it. */
    private static void unlessRefused(StreamObserver<?> response, Runnable step) {
        try {
            if (!((ServerCallStreamObserver<?>) response).isCancelled()) {
                step.run();
            }
        } catch (BadRule bad) {
            response.onError(bad.refused.toStatus());
        }
    }

    private static <R> void answer(StreamObserver<R> response, R answer) {
        response.onNext(answer);
        response.onCompleted();
    }
}
