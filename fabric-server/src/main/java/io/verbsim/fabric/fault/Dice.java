package io.verbsim.fabric.fault;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.verbsim.fabric.forwarding.Transit;
import io.verbsim.fabric.membership.Node;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import io.verbsim.wire.Psn;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * Picks packets with a probability, so that a seed picks the same ones of a live program each time. A choice depends on
 * which flow it is, which packet of the flow, and which attempt. QP numbers and starting PSNs differ from run to run, so
 * flows are numbered as they appear between two nodes, and packets from the first of their flow.
 *
 * <p>How many packets follow a lost one before the sender goes back depends on timing. The receiver discards them all, so
 * they get no choice until they are sent again. Nor do the acknowledges that only timing brings about.
 */
final class Dice {
    private static final int MAX_FLOWS = 1 << 14;
    private static final int MAX_REMEMBERED = 64;
    /** A PSN further than this from the last one belongs to a new connection. */
    private static final int MAX_STEP = 1 << 16;

    /** A sender that is further than this past a lost packet is not going to repeat it. */
    private static final int MAX_IN_FLIGHT = 1 << 15;

    private static final long NONE = Long.MIN_VALUE;

    /** How the packets of a flow are told apart. */
    enum Kind {
        /** By PSN, as are read responses and the acknowledges of atomics. */
        REQUEST,
        RESPONSE,
        /** By the message that it is the first to acknowledge. */
        ACK,
        /** By how many have come before, which suits all that is not sent again. */
        COUNTED
    }

    private record Pair(Node from, int to) {}

    private record Key(Pair pair, Kind kind, int qp) {}

    private static final class Flow {
        final long identity;
        final int origin;
        /** How often each of the packets that were last picked has been. */
        final Map<Long, Integer> hits = new LinkedHashMap<>();

        long latest = -1;
        /** The packet whose repeat is awaited. */
        long lost = NONE;

        /** How often it has begun again with its first PSN, as a QP that is reset and used again may. */
        long round;

        Flow(long identity, int origin) {
            this.identity = identity;
            this.origin = origin;
        }
    }

    private final long seed;
    private final double probability;
    private final boolean loses;
    private final Map<Key, Flow> flows = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(MAX_FLOWS)
            .<Key, Flow>build()
            .asMap();
    private final Multiset<Key> flowsBegun = HashMultiset.create();

    private long identity;

    Dice(FaultRule rule) {
        seed = rule.getSeed();
        probability = rule.getProbability();
        loses = rule.getAction() == FaultAction.FAULT_ACTION_DROP
                || rule.getAction() == FaultAction.FAULT_ACTION_CORRUPT;
    }

    boolean pick(Transit frame, Packet packet) {
        Kind kind = packet.numbering();
        int number = kind == Kind.ACK ? packet.msn() : kind == Kind.COUNTED ? 0 : packet.psn();
        Key key = new Key(new Pair(frame.source(), packet.destination()), kind, packet.destinationQp());
        Flow flow = flows.get(key);
        long step = flow == null ? 0 : Psn.unwrap(Psn.wrap((long) number - flow.origin), flow.latest) - flow.latest;
        if (flow == null
                || (kind != Kind.COUNTED && Math.abs(step) > MAX_STEP)
                || (kind == Kind.ACK && step < 0)
                || (kind != Kind.COUNTED && flow.latest + step < 0)) {
            flow = begin(key, number);
            step = 1;
        }
        flow.latest += kind == Kind.COUNTED ? 1 : step;
        return switch (kind) {
            case COUNTED -> throwFor(flow);
            case ACK -> (step > 0 || flow.lost != NONE) && throwFor(flow);
            case REQUEST, RESPONSE -> pickInSequence(flow, step);
        };
    }

    /** That of the latest packet that was picked. */
    long identity() {
        return identity;
    }

    private Flow begin(Key key, int number) {
        int ordinal = flowsBegun.add(new Key(key.pair, key.kind, 0), 1);
        Flow flow = new Flow(
                mix(
                        seed,
                        key.pair.from.name().hashCode(),
                        key.pair.to,
                        key.kind.name().hashCode(),
                        ordinal),
                number);
        flows.put(key, flow);
        return flow;
    }

    private boolean pickInSequence(Flow flow, long step) {
        if (flow.lost != NONE && flow.latest != flow.lost && flow.latest - flow.lost < MAX_IN_FLIGHT) {
            return false;
        }
        if (flow.lost == NONE && step <= 0 && flow.latest == 0) {
            flow.round++;
            flow.hits.clear();
        }
        return throwFor(flow);
    }

    /** The attempt is the number of times that the packet has been picked, so one that has passed passes again. */
    private boolean throwFor(Flow flow) {
        identity = mix(flow.identity, flow.latest, flow.round, flow.hits.getOrDefault(flow.latest, 0));
        boolean hit = new SplittableRandom(identity).nextDouble() < probability;
        flow.lost = hit && loses ? flow.latest : NONE;
        if (hit && flow.hits.merge(flow.latest, 1, Integer::sum) == 1 && flow.hits.size() > MAX_REMEMBERED) {
            flow.hits.remove(flow.hits.keySet().iterator().next());
        }
        return hit;
    }

    static long mix(long... words) {
        Hasher hasher = Hashing.murmur3_128().newHasher();
        LongStream.of(words).forEach(hasher::putLong);
        return hasher.hash().asLong();
    }
}
