package io.verbsim.fabric.fault;

import io.verbsim.wire.Psn;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hashing;
import java.util.SplittableRandom;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.HashMultiset;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.FaultRule;
import java.util.Map;
import io.verbsim.fabric.forwarding.Transit;
import java.util.stream.LongStream;
import io.verbsim.fabric.membership.Node;
import com.google.common.hash.Hasher;
/**
 * Picks packets with a probability, so that a seed picks the same ones of a live program each time. A choice depends on
 * which flow it is, which packet of the flow, and which attempt. QP numbers and starting PSNs differ from run to run, so
 * flows are numbered as they appear between two nodes, and packets from the first of their flow.
 *
 * <p>How many packets follow a lost one before the sender goes back depends on timing. The receiver discards them all, so
 * they get no choice until they are sent again. Nor do the acknowledges that only timing brings about.
 */
final class Dice {
    private static final int MAX_FLOWS = 1 << 16;
    /** A PSN further than this from the last one belongs to a new connection. */
    private static final int MAX_STEP = 1 << 16;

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
        /** The highest packet that has had its first choice, and the latest that was seen. */
        long highest = -1;

        long latest = -1;
        /** The packet whose repeat is awaited. */
        long lost = NONE;

        long attempt;
        /** How often the sender has gone back for a reason that was not this fault's. */
        long round;

        boolean repeatsByChance;
        long answersLostBefore;

        Flow(long identity, int origin) {
            this.identity = identity;
            this.origin = origin;
        }
    }

    private final long seed;
    private final double probability;
    private final boolean loses;
    private final Map<Key, Flow> flows = CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(MAX_FLOWS).<Key, Flow>build().asMap();
    private final Multiset<Key> flowsBegun = HashMultiset.create();
    /** For each node, how many of the answers to it have been lost. */
    private final Multiset<Integer> answersLost = HashMultiset.create();

    private long identity;

    Dice(FaultRule rule) {
        seed = rule.getSeed();
        probability = rule.getProbability();
        loses = rule.getAction() == FaultAction.FAULT_ACTION_DROP || rule.getAction() == FaultAction.FAULT_ACTION_CORRUPT;
    }

    boolean pick(Transit frame, Packet packet) {
        Kind kind = packet.numbering();
        int number = kind == Kind.ACK ? packet.msn() : kind == Kind.COUNTED ? 0 : packet.psn();
        Key key = new Key(new Pair(frame.source(), packet.destination()), kind, packet.destinationQp());
        Flow flow = flows.get(key);
        long step = flow == null ? 0 : Psn.unwrap(Psn.wrap((long) number - flow.origin), flow.latest) - flow.latest;
        if (flow == null || (kind != Kind.COUNTED && Math.abs(step) > MAX_STEP) || (kind == Kind.ACK && step < 0)) {
            flow = begin(key, number);
            step = 1;
        }
        flow.latest += kind == Kind.COUNTED ? 1 : step;
        boolean hit = switch (kind) {
            case COUNTED -> throwFor(flow, 0);
            case ACK -> pickAck(flow, step);
            case REQUEST, RESPONSE -> pickInSequence(flow, step, kind == Kind.REQUEST ? answersLost.count(Packet.addressOf(frame.source())) : 0);
        };
        if (hit && loses && packet.isAnswer()) {
            answersLost.add(packet.destination());
        }
        return hit;
    }

    /** That of the latest packet that was picked. */
    long identity() {
        return identity;
    }

    private Flow begin(Key key, int number) {
        int ordinal = flowsBegun.add(new Key(key.pair, key.kind, 0), 1);
        Flow flow = new Flow(mix(seed, key.pair.from.name().hashCode(), key.pair.to, key.kind.name().hashCode(), ordinal), number);
        flows.put(key, flow);
        return flow;
    }

    private boolean pickAck(Flow flow, long step) {
        if (step == 0 && flow.lost == NONE) {
            return false;
        }
        flow.attempt = step == 0 ? flow.attempt + 1 : 0;
        return lose(flow, throwFor(flow, flow.attempt));
    }

    private boolean pickInSequence(Flow flow, long step, long answersLostNow) {
        if (flow.lost != NONE) {
            return flow.latest == flow.lost && lose(flow, throwFor(flow, ++flow.attempt));
        }
        if (step <= 0) {
            flow.repeatsByChance = answersLostNow != flow.answersLostBefore;
            flow.answersLostBefore = answersLostNow;
            flow.round++;
        }
        boolean repeated = flow.latest <= flow.highest;
        if (repeated && flow.repeatsByChance) {
            return false;
        }
        flow.highest = Math.max(flow.highest, flow.latest);
        flow.attempt = repeated ? flow.round << Integer.SIZE : 0;
        return lose(flow, throwFor(flow, flow.attempt));
    }

    private boolean lose(Flow flow, boolean hit) {
        flow.lost = hit && loses ? flow.latest : NONE;
        return hit;
    }

    private boolean throwFor(Flow flow, long attempt) {
        identity = mix(flow.identity, flow.latest, attempt);
        return new SplittableRandom(identity).nextDouble() < probability;
    }

    static long mix(long... words) {
        Hasher hasher = Hashing.murmur3_128().newHasher();
        LongStream.of(words).forEach(hasher::putLong);
        return hasher.hash().asLong();
    }
}
