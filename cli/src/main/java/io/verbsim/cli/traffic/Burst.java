package io.verbsim.cli.traffic;

import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;

/**
 * A chain of requests that are in flight together, each on a range of its own. Both memories start as random bytes,
 * and a model of each says what they must hold afterwards, in the ranges and between them.
 */
final class Burst {
    static final List<Operation> OPERATIONS = List.of(
            Operation.SEND,
            Operation.SEND_WITH_IMM,
            Operation.RDMA_WRITE,
            Operation.RDMA_WRITE_WITH_IMM,
            Operation.RDMA_READ,
            Operation.ATOMIC_FETCH_AND_ADD,
            Operation.ATOMIC_CMP_AND_SWP,
            Operation.MASKED_ATOMIC_CMP_AND_SWP);

    private static final int MAX_LENGTH_BITS = 16;
    private static final int GAP = 2 * Long.BYTES;

    private record Arrival(ReceiveRequest receive, int length, OptionalInt immediate) {}

    private final End requester;
    private final End responder;
    private final RandomGenerator random;
    private final byte[] local;
    private final byte[] remote;
    private final List<SendRequest> requests = new ArrayList<>();
    private final List<Arrival> arrivals = new ArrayList<>();

    /** Fills the memory of both ends. */
    Burst(End requester, End responder, List<Operation> operations, RandomGenerator random) {
        this.requester = requester;
        this.responder = responder;
        this.random = random;
        int[] lengths = operations.stream().mapToInt(this::length).toArray();
        int[] offsets = new int[lengths.length];
        int end = 0;
        for (int i = 0; i < lengths.length; i++) {
            int offset = end + Long.BYTES + random.nextInt(GAP);
            offsets[i] = isAtomic(operations.get(i)) ? offset & -Long.BYTES : offset;
            end = offsets[i] + lengths[i];
        }
        local = fill(requester, end + GAP);
        remote = fill(responder, end + GAP);
        for (int i = 0; i < lengths.length; i++) {
            requests.add(plan(operations.get(i), offsets[i], lengths[i]).id(i));
        }
    }

    void postReceives() {
        if (!arrivals.isEmpty()) {
            responder.qp().post(arrivals.stream().map(Arrival::receive).toArray(ReceiveRequest[]::new));
        }
    }

    void postRequests() {
        requester.qp().post(requests.toArray(SendRequest[]::new));
    }

    /** Waits for all completions, and checks them and both memories. */
    void verify(Totals totals) {
        for (SendRequest request : requests) {
            requester.succeeded(request.id());
            totals.count(request.operation());
        }
        for (Arrival arrival : arrivals) {
            Completion received = responder.succeeded(arrival.receive().id());
            if (received.byteLength() != arrival.length()
                    || !received.immediate().equals(arrival.immediate())) {
                throw new IllegalStateException("Expected " + arrival + ", but came " + received);
            }
        }
        requester.verify(local, totals);
        responder.verify(remote, totals);
    }

    /** Each order of magnitude is as likely as any other. */
    private int length(Operation operation) {
        return isAtomic(operation) ? Long.BYTES : 1 + random.nextInt(2 << random.nextInt(MAX_LENGTH_BITS));
    }

    private static boolean isAtomic(Operation operation) {
        return operation.name().contains("ATOMIC");
    }

    private static ByteBuffer words(byte[] model) {
        return ByteBuffer.wrap(model).order(ByteOrder.LITTLE_ENDIAN);
    }

    private byte[] fill(End end, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        end.memory().buffer().write(0, bytes);
        return bytes.clone();
    }

    /** Makes the request, and applies it to the models. */
    private SendRequest plan(Operation operation, int offset, int length) {
        Sge here = requester.memory().sge(offset, length);
        RemoteAddress there = responder.memory().remote(offset);
        if (isAtomic(operation)) {
            return planAtomic(operation, offset, here, there);
        }
        if (operation == Operation.RDMA_READ) {
            System.arraycopy(remote, offset, local, offset, length);
            return SendRequest.read(here, there);
        }
        System.arraycopy(local, offset, remote, offset, length);
        boolean send = operation == Operation.SEND || operation == Operation.SEND_WITH_IMM;
        OptionalInt immediate = operation == Operation.SEND || operation == Operation.RDMA_WRITE
                ? OptionalInt.empty()
                : OptionalInt.of(random.nextInt());
        if (send || immediate.isPresent()) {
            ReceiveRequest receive = ReceiveRequest.into(responder.memory().sge(offset, length));
            arrivals.add(new Arrival(receive.id(offset), length, immediate));
        }
        SendRequest request = send ? SendRequest.send(here) : SendRequest.write(here, there);
        return immediate.isPresent() ? request.immediate(immediate.getAsInt()) : request;
    }

    private SendRequest planAtomic(Operation operation, int offset, Sge here, RemoteAddress there) {
        long old = words(remote).getLong(offset);
        long operand = random.nextLong();
        words(local).putLong(offset, old);
        if (operation == Operation.ATOMIC_FETCH_AND_ADD) {
            words(remote).putLong(offset, old + operand);
            return SendRequest.fetchAdd(here, there, operand);
        }
        boolean masked = operation == Operation.MASKED_ATOMIC_CMP_AND_SWP;
        long compareMask = masked ? random.nextLong() : -1;
        long swapMask = masked ? random.nextLong() : -1;
        long compare = random.nextBoolean() ? old ^ ~compareMask : ~old;
        if (((compare ^ old) & compareMask) == 0) {
            words(remote).putLong(offset, (old & ~swapMask) | (operand & swapMask));
        }
        return masked
                ? SendRequest.maskedCompareSwap(here, there, compare, compareMask, operand, swapMask)
                : SendRequest.compareSwap(here, there, compare, operand);
    }
}
