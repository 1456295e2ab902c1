package io.verbsim.sdk;

import com.google.protobuf.ByteString;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request for a send queue, as {@code ibv_send_wr}. It is immutable, and can be posted any number of times: each
 * method that sets something returns a copy. A request is signaled unless it is made {@link #unsignaled}.
 *
 * <p>An atomic works on an aligned little-endian long, and puts the value that was there into its 8-byte {@code result}.
 */
public final class SendRequest {
    /** All but the id and the flags, which change from one post to the next and are cheaper to copy here. */
    private final SendWr operation;

    private final long id;
    private final int flags;
    private final @Nullable AddressHandle ah;

    /** Kept for later posts. */
    private volatile @Nullable SendWr wire;

    private SendRequest(SendWr operation, long id, int flags, @Nullable AddressHandle ah) {
        this.operation = operation;
        this.id = id;
        this.flags = flags;
        this.ah = ah;
    }

    private static SendRequest of(SendWr.Builder operation) {
        return new SendRequest(operation.build(), 0, WrFlag.WR_FLAG_SIGNALED_VALUE, null);
    }

    private static SendWr.Builder local(WrOpcode opcode, List<Sge> sges) {
        SendWr.Builder operation = SendWr.newBuilder().setOpcode(opcode);
        for (Sge sge : sges) {
            operation.addSgList(sge.toWire());
        }
        return operation;
    }

    private static SendWr.Builder remote(WrOpcode opcode, List<Sge> sges, RemoteAddress remote) {
        return local(opcode, sges).setRemoteAddr(remote.address()).setRkey(remote.rkey());
    }

    /** Sends the ranges as one message, which takes a receive at the peer. */
    public static SendRequest send(Sge... sges) {
        return send(List.of(sges));
    }

    /** As {@link #send(Sge...)}. */
    public static SendRequest send(List<Sge> sges) {
        return of(local(WrOpcode.WR_OPCODE_SEND, sges));
    }

    /** Sends a copy of the bytes inline, up to {@link QueuePair#maxInlineData}. They need no buffer. */
    public static SendRequest send(byte[] data) {
        return of(local(WrOpcode.WR_OPCODE_SEND, List.of()).setInlineData(ByteString.copyFrom(data)))
                .inline();
    }

    /** Writes to the peer's memory. */
    public static SendRequest write(Sge from, RemoteAddress to) {
        return write(List.of(from), to);
    }

    /** Gathers the ranges, and writes them to the peer's memory. */
    public static SendRequest write(List<Sge> from, RemoteAddress to) {
        return of(remote(WrOpcode.WR_OPCODE_RDMA_WRITE, from, to));
    }

    /** Writes a copy of the bytes inline, up to {@link QueuePair#maxInlineData}. They need no buffer. */
    public static SendRequest write(byte[] data, RemoteAddress to) {
        return of(remote(WrOpcode.WR_OPCODE_RDMA_WRITE, List.of(), to).setInlineData(ByteString.copyFrom(data)))
                .inline();
    }

    /** Reads the peer's memory. */
    public static SendRequest read(Sge into, RemoteAddress from) {
        return read(List.of(into), from);
    }

    /** Reads the peer's memory, and scatters it over the ranges. */
    public static SendRequest read(List<Sge> into, RemoteAddress from) {
        return of(remote(WrOpcode.WR_OPCODE_RDMA_READ, into, from));
    }

    /** Reads the peer's memory, and then invalidates the local key of {@code into}. */
    public static SendRequest readAndInvalidate(Sge into, RemoteAddress from) {
        return of(remote(WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV, List.of(into), from)
                .setInvalidateRkey(into.lkey()));
    }

    /** Adds to the peer's long. */
    public static SendRequest fetchAdd(Sge result, RemoteAddress target, long add) {
        return of(remote(WrOpcode.WR_OPCODE_ATOMIC_FETCH_AND_ADD, List.of(result), target)
                .setCompareAdd(add));
    }

    /** Swaps the peer's long if it equals {@code compare}. */
    public static SendRequest compareSwap(Sge result, RemoteAddress target, long compare, long swap) {
        return of(remote(WrOpcode.WR_OPCODE_ATOMIC_CMP_AND_SWP, List.of(result), target)
                .setCompareAdd(compare)
                .setSwap(swap));
    }

    /** Adds field by field. Each set bit of {@code boundaries} is the top bit of a field, and carries nothing on. */
    public static SendRequest maskedFetchAdd(Sge result, RemoteAddress target, long add, long boundaries) {
        return of(remote(WrOpcode.WR_OPCODE_MASKED_ATOMIC_FETCH_AND_ADD, List.of(result), target)
                .setCompareAdd(add)
                .setCompareAddMask(boundaries));
    }

    /** Swaps the bits of {@code swapMask} if the bits of {@code compareMask} are as in {@code compare}. */
    public static SendRequest maskedCompareSwap(
            Sge result, RemoteAddress target, long compare, long compareMask, long swap, long swapMask) {
        return of(remote(WrOpcode.WR_OPCODE_MASKED_ATOMIC_CMP_AND_SWP, List.of(result), target)
                .setCompareAdd(compare)
                .setCompareAddMask(compareMask)
                .setSwap(swap)
                .setSwapMask(swapMask));
    }

    /** Fills a {@link FastRegion}. */
    public static SendRequest fastRegister(FastMapping mapping) {
        return of(local(WrOpcode.WR_OPCODE_FAST_REG_MR, List.of()).setFastReg(mapping.wire));
    }

    /** Binds a {@link MemoryWindow} of either type. */
    public static SendRequest bind(WindowBinding binding) {
        return of(local(WrOpcode.WR_OPCODE_BIND_MW, List.of()).setBindMw(binding.wire));
    }

    /** Invalidates a key of this node: that of a fast mapping or of a type 2 window. */
    public static SendRequest localInvalidate(int key) {
        return of(local(WrOpcode.WR_OPCODE_LOCAL_INV, List.of()).setInvalidateRkey(key));
    }

    /** Sets the id that its completion will carry, 0 by default. */
    public SendRequest id(long id) {
        return new SendRequest(operation, id, flags, ah);
    }

    public long id() {
        return id;
    }

    public Operation operation() {
        return Codes.OPERATION.decode(operation.getOpcodeValue());
    }

    /** Asks for no completion unless it fails. Its slot stays taken until a later completion of the queue is polled. */
    public SendRequest unsignaled() {
        return new SendRequest(operation, id, flags & ~WrFlag.WR_FLAG_SIGNALED_VALUE, ah);
    }

    /** Starts only after the earlier reads and atomics have completed. */
    public SendRequest fenced() {
        return with(WrFlag.WR_FLAG_FENCE);
    }

    /** Fires the receiver's CQ even if that is armed by {@link CompletionQueue#armSolicited}. */
    public SendRequest solicited() {
        return with(WrFlag.WR_FLAG_SOLICITED);
    }

    /** Copies the data into the request as it is posted, so that the memory needs no key and is free at once. */
    public SendRequest inline() {
        return with(WrFlag.WR_FLAG_INLINE);
    }

    boolean isSignaled() {
        return (flags & WrFlag.WR_FLAG_SIGNALED_VALUE) != 0;
    }

    private SendRequest with(WrFlag flag) {
        return new SendRequest(operation, id, flags | flag.getNumber(), ah);
    }

    /** Gives a send or a write 32 bits for the peer's completion. A write then takes a receive too. */
    public SendRequest immediate(int data) {
        WrOpcode opcode = switch (operation.getOpcode()) {
            case WR_OPCODE_SEND, WR_OPCODE_SEND_WITH_IMM -> WrOpcode.WR_OPCODE_SEND_WITH_IMM;
            case WR_OPCODE_RDMA_WRITE, WR_OPCODE_RDMA_WRITE_WITH_IMM -> WrOpcode.WR_OPCODE_RDMA_WRITE_WITH_IMM;
            default -> throw new IllegalStateException(operation() + " cannot carry immediate data.");
        };
        return new SendRequest(
                operation.toBuilder().setOpcode(opcode).setImmData(data).build(), id, flags, ah);
    }

    /** Makes a send invalidate a key of the peer as it arrives. */
    public SendRequest invalidate(int rkey) {
        if (operation() != Operation.SEND && operation() != Operation.SEND_WITH_INV) {
            throw new IllegalStateException(operation() + " cannot invalidate a key of the peer.");
        }
        return new SendRequest(
                operation.toBuilder()
                        .setOpcode(WrOpcode.WR_OPCODE_SEND_WITH_INV)
                        .setInvalidateRkey(rkey)
                        .build(),
                id,
                flags,
                ah);
    }

    /**
     * Addresses a UD send.
     *
     * @param qpNumber the QP to reach there, or {@link QueuePair#MULTICAST}
     * @param qkey that QP's Q_Key; with its top bit set it stands for the Q_Key of the sending QP
     */
    public SendRequest to(AddressHandle ah, int qpNumber, int qkey) {
        SendWr addressed = operation.toBuilder()
                .setAh(ah.handle.number)
                .setRemoteQpn(Values.count("QP number", qpNumber))
                .setRemoteQkey(qkey)
                .build();
        return new SendRequest(addressed, id, flags, ah);
    }

    SendWr toWire(Session session) {
        if (ah != null) {
            ah.handle.useIn(session);
        }
        return toWire();
    }

    private SendWr toWire() {
        SendWr made = wire;
        if (made == null) {
            made = operation.toBuilder().setWrId(id).setSendFlags(flags).build();
            wire = made;
        }
        return made;
    }

    @Override
    public String toString() {
        return operation() + " "
                + Values.text(toWire().toBuilder().clearOpcode().build());
    }
}
