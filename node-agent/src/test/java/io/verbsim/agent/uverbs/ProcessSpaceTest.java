package io.verbsim.agent.uverbs;

import static io.verbsim.agent.memory.Access.LOCAL_READ;
import static io.verbsim.agent.memory.Access.LOCAL_WRITE;
import static io.verbsim.agent.memory.Access.REMOTE_READ;
import static io.verbsim.agent.memory.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.Dma;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.KeyScheme;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.memory.MessageCursor;
import io.verbsim.agent.memory.Quota;
import io.verbsim.agent.memory.Registrar;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.runtime.local.PageMove;
import io.verbsim.runtime.local.ProcessMemory;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.IncidentRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What a message's cursor guarantees in a program's memory. The program is this JVM. */
@EnabledOnOs(OS.LINUX)
class ProcessSpaceTest {
    private static final int PACKET = 256;
    private static final int LENGTH = 4 * PACKET;

    private final VirtualClock clock = new VirtualClock();
    private final ByteBuf program = Unpooled.directBuffer(LENGTH).writeZero(LENGTH);
    private final long address = program.memoryAddress();
    private final MessageCursor message = new MessageCursor();
    private final ProcessMemory memory;
    private final StoreQueue stores = new StoreQueue(clock);
    private final ReadAhead reads;
    private final ProcessSpace data;
    private final List<IncidentRecord> incidents = new ArrayList<>();
    private final List<Byte> seenOnWaking = new ArrayList<>();
    private final Dma dma;
    private final int key;

    ProcessSpaceTest() throws IOException {
        memory = new ProcessMemory((int) ProcessHandle.current().pid(), 0);
        reads = new ReadAhead(memory, stores, clock);
        OldPages old = new OldPages(new Quota("context", 1 << 20, null), clock, incident -> {
            incidents.add(incident.build());
            return incident.build();
        });
        data = new ProcessSpace.Data(
                memory,
                reads,
                stores,
                () -> seenOnWaking.add(program.getByte(0)),
                old,
                new PageMove(ByteBuffer.allocateDirect(PageMove.LENGTH)),
                (start, end, change) -> {},
                () -> {});
        Domain pd = new Domain(1, data);
        KeyTable keys = new KeyTable(clock::nowNs, new SplittableRandom(1), KeyScheme.USUAL);
        key = new Registrar(keys)
                .register(pd, address, LENGTH, address, LOCAL_WRITE | REMOTE_WRITE | REMOTE_READ)
                .value();
        dma = new Dma(keys, new Accessor(pd, "QP 72"), pd.memory());
    }

    @AfterEach
    void close() throws IOException {
        reads.close();
        memory.close();
        program.release();
    }

    @Test
    void packetsOfOneMessageShareOneRead() {
        fill(1);
        read(message.open(key, address, LENGTH, REMOTE_READ), PACKET);
        fill(2);
        assertThat(read(message, 3 * PACKET)).containsOnly(1);
    }

    @Test
    void programIsWokenOnceForABatchOfStoresAndFindsThemThere() {
        data.write(address + 1, Unpooled.wrappedBuffer(new byte[] {1}), 0, 1);
        data.write(address, Unpooled.wrappedBuffer(new byte[] {2}), 0, 1);
        stores.flush();
        stores.flush();

        assertThat(seenOnWaking).containsExactly((byte) 2);
    }

    @Test
    void nextMessageGetsNoBytesThatWereReadAheadBeforeIt() {
        read(message.open(key, address, LENGTH, REMOTE_READ), PACKET);
        fill(1);
        assertThat(read(message.open(key, address + PACKET, 3 * PACKET, REMOTE_READ), PACKET))
                .containsOnly(1);
    }

    @Test
    void messageOfAnotherQpGetsNoBytesThatWereReadAheadBeforeIt() {
        read(message.open(key, address, LENGTH, REMOTE_READ), PACKET);
        fill(1);
        assertThat(read(new MessageCursor().open(key, address + PACKET, PACKET, REMOTE_READ), PACKET))
                .containsOnly(1);
    }

    @Test
    void retransmissionResumesInTheMiddleOfAGatherList() {
        SgeList list = new SgeList();
        list.add(address + 10, 2, key);
        list.add(address, 3, key);
        program.setBytes(0, new byte[] {3, 4, 5}).setBytes(10, new byte[] {1, 2});
        assertThat(read(message.open(list, LOCAL_READ), 5)).containsExactly(1, 2, 3, 4, 5);
        assertThat(read(message.seek(1), 2)).containsExactly(2, 3);
        assertThat(read(message.seek(4), 1)).containsExactly(5);
    }

    @Test
    void readSeesTheStoresBeforeIt() {
        write(message.open(key, address, LENGTH, REMOTE_WRITE), PACKET);

        assertThat(read(new MessageCursor().open(key, address, PACKET, REMOTE_READ), PACKET))
                .containsOnly(7);
    }

    @Test
    void sendGetsNoBytesFromBeforeItsDoorbell() {
        read(message.open(key, address, 1, LOCAL_READ), 1);
        fill(1);

        reads.forget();

        assertThat(read(message.open(key, address + 1, 1, LOCAL_READ), 1)).containsOnly(1);
    }

    @Test
    void sendGetsNoBytesFromBeforeItsWqeWasRead() {
        read(message.open(key, address, 1, LOCAL_READ), 1);
        fill(1);

        reads.prefetch(address + PACKET, PACKET);

        assertThat(read(message.open(key, address + 1, 1, LOCAL_READ), 1)).containsOnly(1);
    }

    @Test
    void fencedSendGetsWhatAReadBeforeItHasStored() {
        read(message.open(key, address, 1, LOCAL_READ), 1);

        write(new MessageCursor().open(key, address + 1, 1, LOCAL_WRITE), 1);

        assertThat(read(message.open(key, address + 1, 1, LOCAL_READ), 1)).containsOnly(7);
    }

    @Test
    void remoteReadGetsNoBytesThatWereReadAheadForASend() {
        read(message.open(key, address, 1, LOCAL_READ), 1);
        fill(1);

        assertThat(read(message.open(key, address + 1, 1, REMOTE_READ), 1)).containsOnly(1);
    }

    @Test
    void storeIntoUnmappedMemoryIsRecordedAndThoseAfterItLand() {
        data.write(0x10, filled(7, 2), 0, 2);
        write(message.open(key, address, PACKET, REMOTE_WRITE), PACKET);

        stores.flush();

        assertThat(bytes(0, PACKET)).containsOnly(7);
        assertThat(incidents).extracting(IncidentRecord::getCode).containsExactly("STALE_REGISTRATION");
    }

    @Test
    void moreStoresThanOneCallTakesLandInOrder() {
        for (int value = 0; value < 3 * ProcessMemory.MAX_PIECES; value++) {
            data.write(address + value % PACKET * 2L, filled(value / PACKET, 2), 0, 2);
        }

        stores.flush();

        int lap = 3 * ProcessMemory.MAX_PIECES / PACKET;
        int turn = 3 * ProcessMemory.MAX_PIECES % PACKET * 2;
        assertThat(bytes(0, turn)).containsOnly(lap);
        assertThat(bytes(turn, 2 * PACKET - turn)).containsOnly(lap - 1);
    }

    @Test
    void heldBytesLandByTheThreadsNextTask() {
        write(message.open(key, address, LENGTH, REMOTE_WRITE), PACKET);
        clock.advanceTo(clock.nowNs());
        assertThat(bytes(0, PACKET)).containsOnly(7);
    }

    @Test
    void nothingLandsAfterTheFlushThatPrecedesACommand() {
        write(message.open(key, address, LENGTH, REMOTE_WRITE), PACKET);
        stores.flush();
        assertThat(bytes(0, PACKET)).containsOnly(7);
        fill(0);
        clock.advanceTo(clock.nowNs());
        assertThat(bytes(0, LENGTH)).containsOnly(0);
    }

    @Test
    void lastByteIsStoredLastAndAlone() {
        assertThat(piecesOf(0x10, 100)).containsExactly(99, 1);
        assertThat(piecesOf(0x11, Long.BYTES)).containsExactly(7, 1);
    }

    @Test
    void alignedWordIsStoredInOnePiece() {
        assertThat(piecesOf(0x10, Long.BYTES)).containsExactly(8);
    }

    @Test
    void packetThatRunsOutOfItsKeyFaultsWithoutHoldingBackTheOneBefore() {
        write(message.open(key, address + 3 * PACKET, 2 * PACKET, LOCAL_WRITE), PACKET);
        stores.flush();

        assertThat(bytes(3 * PACKET, PACKET)).containsOnly(7);
        assertThatThrownBy(() -> write(message, PACKET))
                .isInstanceOf(MemoryFault.class)
                .hasMessageContaining("reach outside");
    }

    /** The length of each piece that stores a message. The address is not mapped, so each is lost by itself. */
    private List<Integer> piecesOf(long to, int length) {
        List<Integer> pieces = new ArrayList<>();
        StoreQueue.Target unmapped = new StoreQueue.Target() {
            @Override
            public void onLanded() {}

            @Override
            public ProcessMemory memory() {
                return memory;
            }

            @Override
            public void onStoreLost(long address, int count) {
                pieces.add(count);
            }
        };
        stores.addEnd(unmapped, to, filled(7, length), 0, length);
        stores.flush();
        return pieces;
    }

    private byte[] read(MessageCursor from, int length) {
        byte[] packet = new byte[length];
        dma.read(from, Unpooled.wrappedBuffer(packet), 0, length);
        return packet;
    }

    private void write(MessageCursor to, int length) {
        dma.write(to, filled(7, length), 0, length);
    }

    private void fill(int value) {
        program.setBytes(0, filled(value, LENGTH));
    }

    private byte[] bytes(int offset, int length) {
        return ByteBufUtil.getBytes(program, offset, length);
    }

    private static ByteBuf filled(int value, int length) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return Unpooled.wrappedBuffer(bytes);
    }
}
