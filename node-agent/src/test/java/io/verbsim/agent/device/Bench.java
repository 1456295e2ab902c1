package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.DriverCq;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.device.format.EncodedAh;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Heap;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.Wc;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** A context for a driver to work in, with nothing behind it but memory. */
public final class Bench implements DriverContext {
    public static final int PD = 5;
    public static final PortAddress INFINIBAND = PortAddress.infiniband(0x0002_c903_0000_0001L, 0x0a00_0001, 7);

    /** The QPs that a driver has moved to ERR, once for each time. */
    public final List<Integer> movedToError = new ArrayList<>();

    public final List<Reason> reported = new ArrayList<>();

    /** The words that a driver has stored in its doorbell page. */
    public final List<Long> doorbells = new ArrayList<>();

    /** Hears of each of them. */
    public Doorbells card = (offset, word) -> {};

    private final Heap rings;
    private final AddressSpace buffers;
    private final PortAddress port;
    private final List<EncodedAh> addressHandles = new ArrayList<>();
    private final Set<Integer> type2Windows = new HashSet<>();

    public Bench(Heap rings, AddressSpace buffers, PortAddress port) {
        this.rings = rings;
        this.buffers = buffers;
        this.port = port;
    }

    public int add(EncodedAh addressHandle) {
        addressHandles.add(addressHandle);
        return addressHandles.size() - 1;
    }

    public void addType2Window(int rkey) {
        type2Windows.add(rkey >>> 8);
    }

    public byte[] ringBytes(long address, int length) {
        return bytes(rings, address, length);
    }

    public void storeInRing(long address, byte[] bytes) {
        rings.write(address, Unpooled.wrappedBuffer(bytes), 0, bytes.length);
    }

    public void storeInBuffer(long address, byte[] bytes) {
        buffers.write(address, Unpooled.wrappedBuffer(bytes), 0, bytes.length);
    }

    public byte[] bufferBytes(long address, int length) {
        return bytes(buffers, address, length);
    }

    /** The inline bytes of a list, as they are in the ring now. */
    public byte[] inlineBytes(SgeList list) {
        return Bytes.concat(IntStream.range(0, list.count())
                .filter(list::isInline)
                .mapToObj(entry -> ringBytes(list.address(entry), (int) list.length(entry)))
                .toArray(byte[][]::new));
    }

    /** The other entries of a list. */
    public static List<ScatterGather> sges(SgeList list) {
        return IntStream.range(0, list.count())
                .filter(entry -> !list.isInline(entry))
                .mapToObj(entry -> sge(list.address(entry), (int) list.length(entry), list.lkey(entry)))
                .toList();
    }

    public static List<ScatterGather> nonEmpty(List<ScatterGather> sges) {
        return sges.stream().filter(sge -> sge.getLength() != 0).toList();
    }

    public static ScatterGather sge(long address, int length, int lkey) {
        return ScatterGather.newBuilder()
                .setAddr(address)
                .setLength(length)
                .setLkey(lkey)
                .build();
    }

    /** The success of a request. */
    public static Cqe cqe(int qpNumber, boolean send, int wqeIndex) {
        Cqe cqe = new Cqe();
        cqe.qpNumber = qpNumber;
        cqe.send = send;
        cqe.wqeIndex = wqeIndex;
        return cqe;
    }

    /** Peeks at the next completion and consumes it. */
    public static Wc poll(DriverCq cq) {
        Wc.Builder completion = Wc.newBuilder();
        assertThat(cq.peek(completion)).as("a completion is there").isTrue();
        cq.consume(1);
        return completion.build();
    }

    /** Runs a call, and returns its refusal if it has one. */
    public static Optional<Refusal> refusalOf(Runnable call) {
        try {
            call.run();
            return Optional.empty();
        } catch (Refused refused) {
            return Optional.of(refused.refusal());
        }
    }

    @Override
    public Heap rings() {
        return rings;
    }

    @Override
    public void ring(int offset, long word) {
        doorbells.add(word);
        card.ring(offset, word);
    }

    @Override
    public AddressSpace buffers() {
        return buffers;
    }

    @Override
    public PortAddress port() {
        return port;
    }

    /** The table that the recordings were made with. */
    @Override
    public int pkey(int index) {
        return index == 0 ? 0xffff : 0x8000 + index;
    }

    @Override
    public EncodedAh addressHandle(int handle) {
        return addressHandles.get(handle);
    }

    @Override
    public boolean isType2Window(int rkey) {
        return type2Windows.contains(rkey >>> 8);
    }

    @Override
    public void moveToError(int qpNumber) {
        movedToError.add(qpNumber);
    }

    @Override
    public IncidentRecord report(int qpNumber, Reason reason) {
        reported.add(reason);
        return reason.toIncident(IncidentKind.INCIDENT_KIND_COMPLETION).build();
    }

    private static byte[] bytes(AddressSpace space, long address, int length) {
        byte[] bytes = new byte[length];
        space.read(address, Unpooled.wrappedBuffer(bytes), 0, length);
        return bytes;
    }
}
