package io.verbsim.agent.device.mlx4.driver;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.mlx4.format.AtomicSegment;
import io.verbsim.agent.device.mlx4.format.BindSegment;
import io.verbsim.agent.device.mlx4.format.ControlSegment;
import io.verbsim.agent.device.mlx4.format.DataSegment;
import io.verbsim.agent.device.mlx4.format.DatagramSegment;
import io.verbsim.agent.device.mlx4.format.FastRegisterSegment;
import io.verbsim.agent.device.mlx4.format.LocalInvalidateSegment;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.MlxControlSegment;
import io.verbsim.agent.device.mlx4.format.PageList;
import io.verbsim.agent.device.mlx4.format.RemoteAddressSegment;
import io.verbsim.agent.device.mlx4.format.SqGeometry;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.SendWr;
import io.verbsim.wire.Header;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The send WQE that the driver is writing, segment by segment. The ring changes only at {@link #publish}, so a refused
 * request leaves no trace. The draft starts as a copy of the slot, because a real driver leaves the bytes that it has no
 * use for as they were.
 */
public final class WqeDraft {
    private static final int MAX_BYTES = Sizes.align(Mlx4Limits.MAX_WQE_BYTES, SqGeometry.CHUNK);

    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[MAX_BYTES]);
    private final ByteBuf gathered = Unpooled.wrappedBuffer(new byte[MAX_BYTES]);
    private final PageList pageList = new PageList();
    private final ControlSegment control = new ControlSegment();
    private final MlxControlSegment mlxControl = new MlxControlSegment();
    private final RemoteAddressSegment remoteAddress = new RemoteAddressSegment();
    private final AtomicSegment atomic = new AtomicSegment();
    private final DatagramSegment datagram = new DatagramSegment();
    private final FastRegisterSegment fastRegister = new FastRegisterSegment();
    private final LocalInvalidateSegment localInvalidate = new LocalInvalidateSegment();
    private final BindSegment bind = new BindSegment();
    private final DataSegment data = new DataSegment();

    private @Nullable AddressSpace rings;
    private long address;
    private int limit;
    private int loaded;
    private int length;

    /** Starts a WQE that may grow to {@code limit} bytes. */
    ControlSegment begin(AddressSpace rings, long address, int limit) {
        this.rings = rings;
        this.address = address;
        this.limit = limit;
        loaded = 0;
        length = 0;
        return append(control, ControlSegment.LENGTH);
    }

    /** The control segment, as an MLX WQE has it. */
    MlxControlSegment mlxControl() {
        mlxControl.wrap(bytes, 0);
        return mlxControl;
    }

    RemoteAddressSegment addRemoteAddress() {
        return append(remoteAddress, RemoteAddressSegment.LENGTH);
    }

    AtomicSegment addAtomic() {
        return append(atomic, AtomicSegment.LENGTH);
    }

    AtomicSegment addMaskedAtomic() {
        return append(atomic, AtomicSegment.MASKED_LENGTH);
    }

    DatagramSegment addDatagram() {
        return append(datagram, DatagramSegment.LENGTH);
    }

    /** Adds the segment, and writes the page list that it points to. */
    void addFastRegister(FastReg request, long listAddress) {
        append(fastRegister, FastRegisterSegment.LENGTH).write(request, listAddress);
        pageList.write(rings(), listAddress, request);
    }

    LocalInvalidateSegment addLocalInvalidate() {
        return append(localInvalidate, LocalInvalidateSegment.LENGTH);
    }

    BindSegment addBind() {
        return append(bind, BindSegment.LENGTH);
    }

    DataSegment addData() {
        return append(data, DataSegment.LENGTH);
    }

    /** Adds the bytes of a request, which are known to be within the QP's inline limit. */
    void addInline(SendWr request, AddressSpace buffers, int count) {
        WorkRequests.gather(request, buffers, gathered);
        addInline(gathered, count);
    }

    /** An inline segment never crosses into the next chunk, whose first word must be a header. */
    void addInline(ByteBuf from, int count) {
        for (int done = 0; done < count; ) {
            int piece =
                    Math.min(count - done, SqGeometry.CHUNK - length % SqGeometry.CHUNK - DataSegment.INLINE_HEADER);
            append(data, DataSegment.INLINE_HEADER + piece).writeInlineHeader(piece);
            bytes.setBytes(length - piece, from, done, piece);
            done += piece;
        }
        length = Sizes.align(length, DataSegment.LENGTH);
    }

    int length() {
        return length;
    }

    /** Stores the WQE, and last the word that hands it to the adapter. */
    void publish(int firstWord) {
        rings().write(address + Integer.BYTES, bytes, Integer.BYTES, length - Integer.BYTES);
        rings().writeInt(address, firstWord);
    }

    private <S extends Header> S append(S segment, int size) {
        int end = length + size;
        if (end > limit) {
            throw Refused.noMemory(
                    DeviceCause.INLINE_TOO_LONG,
                    "the inline data and the segments of this operation do not fit in a WQE of %d bytes",
                    limit);
        }
        if (end > loaded) {
            int upTo = Sizes.align(end, SqGeometry.CHUNK);
            rings().read(address + loaded, bytes, loaded, upTo - loaded);
            loaded = upTo;
        }
        segment.wrap(bytes, length);
        length = end;
        return segment;
    }

    private AddressSpace rings() {
        return Objects.requireNonNull(rings);
    }
}
