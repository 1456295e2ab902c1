package io.verbsim.testkit.pairs;

import static io.verbsim.testkit.pairs.RcEnd.ROUND;
import static io.verbsim.testkit.pairs.RcEnd.SLOT;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A random batch of requests from one end to the other, and what the model says must come of it. */
final class RcRound {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final List<Operation> REMOTE = List.of(
            Operation.SEND,
            Operation.SEND_WITH_IMM,
            Operation.RDMA_WRITE,
            Operation.RDMA_WRITE_WITH_IMM,
            Operation.RDMA_READ,
            Operation.ATOMIC_CMP_AND_SWP,
            Operation.ATOMIC_FETCH_AND_ADD,
            Operation.MASKED_ATOMIC_CMP_AND_SWP,
            Operation.MASKED_ATOMIC_FETCH_AND_ADD);

    private record Arrival(long id, long length, OptionalInt immediate, OptionalInt invalidated) {}

    private final RcEnd from;
    private final RcEnd to;
    private final SplittableRandom random;
    private final RcEnd.Grant grant;

    private final List<SendRequest> requests = new ArrayList<>();
    private final List<Long> signaled = new ArrayList<>();
    private final List<ReceiveRequest> receives = new ArrayList<>();
    private final List<Arrival> arrivals = new ArrayList<>();

    /** The bytes that reads since the last fence cover. A retried read would see a later write to them. */
    private final BitSet beingRead = new BitSet();

    private final boolean invalidatedRemotely;

    RcRound(RcEnd from, RcEnd to, SplittableRandom random) {
        this.from = from;
        this.to = to;
        this.random = random;
        grant = to.grant();
        from.sends.beginRound();
        to.receives.beginRound();
        List<Operation> shared = REMOTE.stream()
                .filter(from.operations::contains)
                .filter(to.operations::contains)
                .toList();
        while (requests.size() < ROUND - 1) {
            add(plan(shared.get(random.nextInt(shared.size()))), random.nextInt(3) > 0);
        }
        invalidatedRemotely = grant.invalidatable() && random.nextBoolean();
        add(send(false, invalidatedRemotely).fenced(), true);
        from.sends.fill();
        to.receives.fill();
    }

    void postReceives() {
        receives.forEach(to::post);
    }

    void postSends() {
        Lists.partition(requests, random.nextInt(1, ROUND))
                .forEach(chain -> from.qp.submit(chain.toArray(SendRequest[]::new)));
    }

    /** Waits for every completion, and returns their times. */
    List<Instant> check(Cluster cluster) {
        List<Completion> sent = await(cluster, from.sendCq, signaled.size());
        assertThat(sent).extracting(Completion::id).isEqualTo(signaled);
        assertThat(await(cluster, to.receiveCq, arrivals.size()))
                .map(done -> new Arrival(done.id(), done.byteLength(), done.immediate(), done.invalidatedKey()))
                .isEqualTo(arrivals);
        checkMemory(false);
        return sent.stream().map(Completion::timestamp).toList();
    }

    /** @param whole whether to look also at the memory that this round has not used */
    void checkMemory(boolean whole) {
        assertThat(Arrays.mismatch(to.exposed.buffer().read(), to.model.bytes))
                .as("first wrong byte at the responder")
                .isEqualTo(-1);
        assertThat(from.sends.firstWrongByte(whole))
                .as("first wrong byte at the requester")
                .isEqualTo(-1);
        assertThat(to.receives.firstWrongByte(whole))
                .as("first wrong byte received")
                .isEqualTo(-1);
    }

    void revoke() {
        if (grant.invalidatable() && !invalidatedRemotely) {
            to.run(SendRequest.localInvalidate(grant.start().rkey()));
        }
    }

    private static List<Completion> await(Cluster cluster, CompletionQueue cq, int count) {
        List<Completion> completions =
                Stream.generate(() -> cq.await(PATIENCE)).limit(count).toList();
        completions.forEach(done -> assertThat(done.ok())
                .withFailMessage(() -> cluster.explain(done).text())
                .isTrue());
        return completions;
    }

    private void add(SendRequest request, boolean signal) {
        if (signal) {
            signaled.add((long) requests.size());
        }
        requests.add((signal ? request : request.unsignaled()).id(requests.size()));
    }

    private SendRequest plan(Operation operation) {
        return switch (operation) {
            case SEND, SEND_WITH_IMM -> send(operation == Operation.SEND_WITH_IMM, false);
            case RDMA_WRITE, RDMA_WRITE_WITH_IMM -> write(operation == Operation.RDMA_WRITE_WITH_IMM);
            case RDMA_READ -> read();
            default -> atomic(operation);
        };
    }

    private SendRequest send(boolean immediate, boolean invalidate) {
        int length = length();
        int slot = from.sends.take(length, random);
        SendRequest request = maybeInline(SendRequest.send(split(from.sends, slot, length, 3)), length);
        System.arraycopy(from.sends.expected, slot, to.receives.expected, postReceive(length), length);
        return expect(invalidate ? request.invalidate(grant.start().rkey()) : request, length, immediate, invalidate);
    }

    private SendRequest write(boolean immediate) {
        int length = length();
        int offset = random.nextInt(to.model.length() - length + 1);
        if (from.iwarp && !beingRead.get(offset, offset + length).isEmpty()) {
            // T3's kernel driver has a fence for a send, but none for a write.
            return fenceIfRead(send(false, false), offset, length);
        }
        int slot = from.sends.take(length, random);
        to.model.write(offset, Arrays.copyOfRange(from.sends.expected, slot, slot + length));
        SendRequest request = maybeInline(
                SendRequest.write(
                        split(from.sends, slot, length, 3), grant.start().plus(offset)),
                length);
        if (immediate) {
            postReceive(length);
        }
        return fenceIfRead(immediate ? expect(request, length, true, false) : request, offset, length);
    }

    private SendRequest read() {
        int length = length();
        int offset = random.nextInt(to.model.length() - length + 1);
        int slot = from.sends.take(length, random);
        System.arraycopy(to.model.read(offset, length), 0, from.sends.expected, slot, length);
        beingRead.set(offset, offset + length);
        return SendRequest.read(
                split(
                        from.sends,
                        slot,
                        length,
                        Math.min(3, from.context.device().maxReadSge())),
                grant.start().plus(offset));
    }

    private SendRequest atomic(Operation operation) {
        int offset = Long.BYTES * random.nextInt(4);
        long original = to.model.readLong(offset);
        int slot = from.sends.take(Long.BYTES, random);
        ByteBuffer.wrap(from.sends.expected).order(ByteOrder.LITTLE_ENDIAN).putLong(slot, original);
        Sge result = from.sends.region.sge(slot, Long.BYTES);
        RemoteAddress target = grant.start().plus(offset);
        long operand = random.nextLong();
        long mask = random.nextLong();
        long swapMask = random.nextLong();
        long compare = original ^ ((long) random.nextInt(2) << random.nextInt(Long.SIZE));
        to.model.writeLong(
                offset,
                switch (operation) {
                    case ATOMIC_FETCH_AND_ADD -> original + operand;
                    case ATOMIC_CMP_AND_SWP -> original == compare ? operand : original;
                    case MASKED_ATOMIC_FETCH_AND_ADD -> MemoryModel.addFields(original, operand, mask);
                    default ->
                        (original & mask) == (compare & mask) ? original ^ ((original ^ operand) & swapMask) : original;
                });
        return fenceIfRead(
                switch (operation) {
                    case ATOMIC_FETCH_AND_ADD -> SendRequest.fetchAdd(result, target, operand);
                    case ATOMIC_CMP_AND_SWP -> SendRequest.compareSwap(result, target, compare, operand);
                    case MASKED_ATOMIC_FETCH_AND_ADD -> SendRequest.maskedFetchAdd(result, target, operand, mask);
                    default -> SendRequest.maskedCompareSwap(result, target, compare, mask, operand, swapMask);
                },
                offset,
                Long.BYTES);
    }

    /** Plans a receive, which half of the time is longer than its message. Returns its slot. */
    private int postReceive(int length) {
        int room = random.nextBoolean() ? length : Math.min(SLOT, length + length());
        int slot = to.receives.take(room, random);
        receives.add(ReceiveRequest.into(split(to.receives, slot, room, 3)).id(receives.size()));
        return slot;
    }

    private SendRequest expect(SendRequest request, int length, boolean immediate, boolean invalidate) {
        int data = random.nextInt();
        arrivals.add(new Arrival(
                arrivals.size(),
                length,
                immediate ? OptionalInt.of(data) : OptionalInt.empty(),
                invalidate ? OptionalInt.of(grant.start().rkey()) : OptionalInt.empty()));

        return immediate ? request.immediate(data) : request;
    }

    private SendRequest fenceIfRead(SendRequest request, int offset, int length) {
        if (beingRead.get(offset, offset + length).isEmpty()) {
            return request;
        }
        beingRead.clear();
        return request.fenced();
    }

    private SendRequest maybeInline(SendRequest request, int length) {
        return length <= from.qp.maxInlineData() && random.nextBoolean() ? request.inline() : request;
    }

    /** Often tiny, often at the edge of a packet, sometimes many packets. */
    private int length() {
        return switch (random.nextInt(4)) {
            case 0 -> random.nextInt(70);
            case 1 -> (256 << random.nextInt(5)) + random.nextInt(-1, 2);
            case 2 -> random.nextInt(1500);
            default -> random.nextInt(SLOT);
        };
    }

    private List<Sge> split(Slots slots, int start, int length, int maxPieces) {
        int[] cuts = IntStream.concat(IntStream.of(0, length), random.ints(random.nextInt(maxPieces), 0, length + 1))
                .sorted()
                .toArray();
        return IntStream.range(1, cuts.length)
                .mapToObj(i -> slots.region.sge(start + cuts[i - 1], cuts[i] - cuts[i - 1]))
                .toList();
    }
}
