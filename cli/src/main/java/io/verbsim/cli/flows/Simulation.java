package io.verbsim.cli.flows;

import io.verbsim.agent.bare.WriteStream;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.TransportCause;
import io.verbsim.fabric.forwarding.Station;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Grh;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Starts each flow at its time, and runs the clock until all have ended or nothing moves any more. */
final class Simulation {
    static final long NEVER = -1;

    /** What a flow weighs on the heap while it is under way, with its two QPs. */
    private static final long FLOW_BYTES = 5000;

    private static final long MAX_UNDER_WAY = Runtime.getRuntime().maxMemory() / FLOW_BYTES;
    private static final int EVENTS_PER_LOOK = 1 << 16;
    private static final int LOOKS_IN_PATIENCE = 8;
    private static final long LONGEST_FAULT_NS = TimeUnit.MINUTES.toNanos(1);

    /** Why a flow did not finish. */
    record Cause(String code, String sentence) {
        static Cause of(IncidentRecord incident) {
            return new Cause(incident.getCode(), incident.getSentence());
        }
    }

    /** The packets for one QP. */
    private record Route(String sender, int destinationQp) {}

    final long[] startNs;
    final long[] fctNs;
    final Map<Integer, Cause> causes = new HashMap<>();

    /** The flows that are under way, in the order of their starts. */
    final Map<Integer, WriteStream> underWay = new LinkedHashMap<>();

    /** The connections of a ring, by their senders. */
    final Map<Integer, WriteStream> ring = new HashMap<>();

    /** The packets that have arrived, each counted once. */
    long dataPackets;

    int ended;

    private final Testbed bed;
    private final Workload workload;
    private final List<Flow> flows;

    private final Map<Route, IncidentRecord> latestDrops = new HashMap<>();
    private final PrimitiveIterator.OfInt byStart;
    private int startsToCome;
    private boolean stuck;
    private Runnable onStart = () -> {};

    Simulation(Testbed bed, Workload workload) {
        this.bed = bed;
        this.workload = workload;
        flows = workload.flows();
        startNs = new long[flows.size()];
        fctNs = new long[flows.size()];
        Arrays.fill(startNs, NEVER);
        Arrays.fill(fctNs, NEVER);
        startsToCome = workload.timed();
        byStart = IntStream.range(0, startsToCome)
                .boxed()
                .sorted(Comparator.comparingLong(index -> flows.get(index).startNs()))
                .mapToInt(Integer::intValue)
                .iterator();
        // A packet for a host with no card would be dropped as for one that is down.
        flows.forEach(flow -> {
            bed.card(flow.from());
            bed.card(flow.to());
        });
        bed.journal.listen(() -> bed.journal
                .newestFirst()
                .findFirst()
                .ifPresent(drop -> latestDrops.put(new Route(drop.getSender(), drop.getPeerQpNum()), drop)));
    }

    /** The listener is called whenever a flow has started. */
    void onStart(Runnable listener) {
        onStart = listener;
    }

    /**
     * @param patienceNs for how long no packet may arrive anywhere before the flows count as stuck
     * @param onProgress is called every few milliseconds of real time
     */
    void run(long patienceNs, Runnable onProgress) {
        awaitNextStart();
        watch(
                Math.max(
                        patienceNs,
                        2
                                * bed.cards()
                                        .mapToLong(WriteStream::longestSilenceNs)
                                        .max()
                                        .orElseThrow()),
                NEVER,
                0);
        for (int events = 1; (startsToCome > 0 || !underWay.isEmpty()) && !stuck && bed.clock.runNext(); events++) {
            if (events % EVENTS_PER_LOOK == 0) {
                onProgress.run();
            }
        }
        explainTheRest();
    }

    private void awaitNextStart() {
        if (byStart.hasNext()) {
            int index = byStart.nextInt();
            bed.clock.at(flows.get(index).startNs(), nowNs -> {
                startsToCome--;
                awaitNextStart();
                start(index);
            });
        }
    }

    private void start(int index) {
        if (underWay.size() >= MAX_UNDER_WAY) {
            throw new IllegalStateException(
                    "more than " + MAX_UNDER_WAY
                            + " flows are under way at once, which is all that the heap holds; give Java more, as with JAVA_OPTS=-Xmx16g");
        }
        Flow flow = flows.get(index);
        WriteStream stream =
                workload.ring() == 0 ? connect(flow) : ring.computeIfAbsent(flow.from(), host -> connect(flow));
        startNs[index] = bed.clock.nowNs();
        underWay.put(index, stream);
        stream.write(flow.bytes(), failure -> bed.clock.execute(() -> end(index, stream, failure)));
        onStart.run();
    }

    private WriteStream connect(Flow flow) {
        return new WriteStream(
                bed.card(flow.from()),
                bed.card(flow.to()),
                bed.mtu,
                flow.priority(),
                bed.random.nextInt(1, Grh.MAX_FLOW_LABEL));
    }

    private void end(int index, WriteStream stream, @Nullable IncidentRecord failure) {
        Flow flow = flows.get(index);
        underWay.remove(index);
        ended++;
        IncidentRecord lostData =
                latestDrops.remove(new Route(bed.host(flow.from()).name(), stream.receiverQp()));
        IncidentRecord lostAck =
                latestDrops.remove(new Route(bed.host(flow.to()).name(), stream.senderQp()));
        if (workload.ring() == 0) {
            dataPackets += stream.arrivedPackets();
            stream.close();
        }
        if (failure == null) {
            fctNs[index] = bed.clock.nowNs() - startNs[index];
            workload.successor(index).ifPresent(this::start);
        } else {
            IncidentRecord drop = lostData != null ? lostData : lostAck;
            causes.put(
                    index,
                    drop == null
                            ? Cause.of(failure)
                            : new Cause(drop.getCode(), "its retries ran out, since " + drop.getSentence()));
        }
    }

    /** A fault that ends by itself is waited for, within reason. */
    private void watch(long patienceNs, long arrivedBefore, long quietSinceNs) {
        long nowNs = bed.clock.nowNs();
        long arrived = bed.count(Stat.PORT_RCV_PACKETS) + ended + underWay.size();
        long sinceNs = arrived == arrivedBefore ? quietSinceNs : nowNs;
        boolean faultEnds = nowNs < bed.faultsEndNs + patienceNs && bed.faultsEndNs - sinceNs < LONGEST_FAULT_NS;
        stuck = nowNs - sinceNs >= patienceNs && startsToCome == 0 && !faultEnds;
        bed.clock.schedule(patienceNs / LOOKS_IN_PATIENCE, () -> watch(patienceNs, arrived, sinceNs));
    }

    private void explainTheRest() {
        ring.values().forEach(stream -> dataPackets += stream.arrivedPackets());
        if (!underWay.isEmpty()) {
            BiFunction<Station, Station, Optional<IncidentRecord>> stoppages = bed.network.stoppages();
            underWay.forEach((index, stream) -> {
                dataPackets += workload.ring() == 0 ? stream.arrivedPackets() : 0;
                causes.put(
                        index,
                        stoppages
                                .apply(
                                        bed.host(flows.get(index).from()),
                                        bed.host(flows.get(index).to()))
                                .or(stream::stall)
                                .map(Cause::of)
                                .orElse(
                                        new Cause(
                                                TransportCause.WAITING_IN_QUEUE.name(),
                                                "its packets were still held in the fabric when nothing had arrived for as long as --patience")));
            });
        }
        for (int index = 0; index < flows.size(); index++) {
            Cause cause = causes.get(index);
            if (cause != null) {
                workload.successor(index).ifPresent(next -> causes.put(next, cause));
            }
        }
    }
}
