package io.verbsim.agent.memory;

import static io.verbsim.agent.memory.Access.LOCAL_READ;
import static io.verbsim.agent.memory.Access.LOCAL_WRITE;
import static io.verbsim.agent.memory.Access.MW_BIND;
import static io.verbsim.agent.memory.Access.REMOTE_ATOMIC;
import static io.verbsim.agent.memory.Access.REMOTE_READ;
import static io.verbsim.agent.memory.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.Unpooled;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class KeyTableTest {
    private static final int PAGE = 4096;
    private static final int WRITABLE = LOCAL_WRITE | REMOTE_WRITE | REMOTE_READ;

    private long nowNs;
    private final Quota quota = new Quota("context", 4L << 30, null);
    private final Arena memory = new Arena(quota, 1, () -> {});
    private final KeyTable keys = new KeyTable(() -> nowNs, new SplittableRandom(1), KeyScheme.USUAL);
    private final Registrar registrar = new Registrar(keys);
    private final Domain pd = new Domain(1, memory);
    private final Accessor qp = new Accessor(pd, "QP 72");
    private final long buffer = memory.allocate(8 * PAGE);

    @AfterEach
    void close() {
        memory.close();
        assertThat(quota.used()).isZero();
    }

    @Test
    void destroyedKeyDoesNotKeepItsClientOnTheHeap() {
        Arena departed = new Arena(quota, 1, () -> {});
        Key key = registrar.allocateFastReg(new Domain(2, departed), 1);
        WeakReference<Arena> remembered = new WeakReference<>(departed);
        departed = null;

        keys.destroy(key);
        System.gc();

        assertThat(remembered.get()).isNull();
        assertThat(key.pd()).isEqualTo(2);
    }

    @Test
    void fastRegisteredBytesLandInTheirPagesAndNowhereElse() {
        SplittableRandom random = new SplittableRandom(7);
        byte[] model = new byte[8 * PAGE];
        Key region = registrar.allocateFastReg(pd, 8);
        for (int round = 0; round < 300; round++) {
            int size = 1 << random.nextInt(9, 13);
            int[] pages = random.ints(0, model.length / size)
                    .distinct()
                    .limit(random.nextInt(1, 9))
                    .toArray();
            int first = random.nextInt(size);
            int length = random.nextInt(1, pages.length * size - first + 1);
            Mapping mapping = mapping(
                    region,
                    (random.nextLong() >>> 1 & -size) + first,
                    length,
                    Arrays.stream(pages)
                            .mapToLong(page -> buffer + (long) page * size)
                            .toArray());
            mapping.pageShift = Integer.numberOfTrailingZeros(size);
            registrar.fastRegister(qp, mapping);

            int offset = random.nextInt(length);
            byte[] data = new byte[random.nextInt(1, length - offset + 1)];
            random.nextBytes(data);
            write(mapping.key, mapping.address + offset, REMOTE_WRITE, data);
            for (int i = 0; i < data.length; i++) {
                int at = first + offset + i;
                model[pages[at / size] * size + at % size] = data[i];
            }
            assertFault(
                    MemoryCause.OUT_OF_BOUNDS, () -> write(mapping.key, mapping.address + offset, length - offset + 1));
            assertFault(MemoryCause.OUT_OF_BOUNDS, () -> write(mapping.key, mapping.address - 1, 1));
            assertThat(Arrays.mismatch(contents(), model)).as("round %d", round).isEqualTo(-1);
            keys.invalidate(qp, mapping.key, false, "invalidated");
        }
    }

    @Test
    void rangeThatWrapsRoundTheAddressSpaceIsOutOfBounds() {
        Key region = registrar.register(pd, buffer, PAGE, -PAGE, WRITABLE);
        write(region.value(), -8, 8);
        assertFault(MemoryCause.OUT_OF_BOUNDS, () -> write(region.value(), -8, 9));
        assertFault(MemoryCause.OUT_OF_BOUNDS, () -> keys.check(qp, region.value(), -8, -1, REMOTE_READ));
        assertFault(MemoryCause.BAD_MAPPING, () -> registrar.register(pd, buffer, PAGE, 1 - PAGE, WRITABLE));
    }

    @Test
    void eachFailedCheckHasItsOwnCause() {
        int key = registrar.register(pd, buffer, PAGE, buffer, WRITABLE).value();
        Accessor stranger = new Accessor(new Domain(2, memory), "QP 73");
        assertFault(MemoryCause.UNKNOWN_KEY, () -> write(0x100, buffer, 1));
        assertFault(MemoryCause.UNKNOWN_KEY, () -> write(-1, buffer, 1));
        assertFault(MemoryCause.STALE_KEY, () -> write(key ^ 1, buffer, 1));
        assertFault(MemoryCause.WRONG_PD, () -> keys.check(stranger, key, buffer, 1, REMOTE_WRITE));
        assertFault(MemoryCause.MISSING_RIGHT, () -> keys.check(qp, key, buffer, 8, REMOTE_ATOMIC));
        assertFault(
                MemoryCause.UNMAPPED_KEY,
                () -> write(registrar.allocateFastReg(pd, 1).value(), buffer, 1));
        assertFault(MemoryCause.WRONG_KEY_KIND, () -> keys.invalidate(qp, key, true, "invalidated"));
        assertThat(contents()).containsOnly(0);
    }

    @Test
    void staleKeyIsExplainedEvenAfterTheRegionWasMappedAgain() {
        Key region = registrar.allocateFastReg(pd, 1);
        Mapping old = mapping(region, 0, PAGE, buffer);
        registrar.fastRegister(qp, old);
        keys.invalidate(qp, old.key, true, "invalidated by a SEND_WITH_INV");
        nowNs += 3_000_000;
        registrar.fastRegister(qp, mapping(region, 0, PAGE, buffer));
        assertThatThrownBy(() -> write(old.key, 0, 1))
                .hasMessage("rkey 0x%x was invalidated by a SEND_WITH_INV 3 ms earlier", old.key);
    }

    @Test
    void badFastRegisterChangesNothing() {
        Key region = registrar.allocateFastReg(pd, 2);
        int before = region.value();
        assertFault(MemoryCause.BAD_MAPPING, () -> registrar.fastRegister(qp, mapping(region, 1, PAGE, buffer)));
        assertFault(
                MemoryCause.BAD_MAPPING,
                () -> registrar.fastRegister(qp, mapping(region, 0, 2 * PAGE, buffer, buffer + 512)));
        assertFault(
                MemoryCause.BAD_MAPPING,
                () -> registrar.fastRegister(qp, mapping(region, 0, 3 * PAGE, buffer, buffer, buffer)));
        assertFault(MemoryCause.BAD_MAPPING, () -> registrar.fastRegister(qp, mapping(region, 0, -1, buffer)));
        assertFault(
                MemoryCause.NO_SUCH_BUFFER,
                () -> registrar.fastRegister(qp, mapping(region, 0, 2 * PAGE, buffer, buffer + 8 * PAGE)));
        assertThat(region.value()).isEqualTo(before);
        memory.free(buffer);
    }

    @Test
    void validRegionCannotBeFastRegisteredAgainAndKeepsItsPagesFromBeingFreed() {
        Key region = registrar.allocateFastReg(pd, 1);
        registrar.fastRegister(qp, mapping(region, 0, PAGE, buffer));
        assertFault(MemoryCause.KEY_IN_USE, () -> registrar.fastRegister(qp, mapping(region, 0, PAGE, buffer)));
        assertThatThrownBy(() -> memory.free(buffer)).hasMessageContaining("still part of a memory region");
        keys.invalidate(qp, region.value(), false, "invalidated");
        memory.free(buffer);
    }

    @Test
    void localDmaKeyReachesEveryBufferButNeverRemotely() {
        int key = registrar.allocateLocalDma(pd).value();
        write(key, buffer + 5, LOCAL_WRITE, new byte[] {9});
        assertThat(contents()[5]).isEqualTo((byte) 9);
        assertFault(MemoryCause.WRONG_KEY_KIND, () -> write(key, buffer, 1));
        assertFault(MemoryCause.NO_SUCH_BUFFER, () -> keys.check(qp, key, buffer + 1, 8 * PAGE, LOCAL_READ));
    }

    @Test
    void windowIsNoLocalKeyAndNeedsAWritableRegionToGrantWrites() {
        Key readOnly = registrar.register(pd, buffer, PAGE, buffer, MW_BIND);
        Key window = registrar.allocateWindow(pd, false);
        Mapping bind = mapping(window, buffer + 8, 16);
        bind.regionKey = readOnly.value();
        assertFault(MemoryCause.MISSING_RIGHT, () -> registrar.bind(qp, bind));
        bind.access = REMOTE_READ;
        registrar.bind(qp, bind);
        keys.check(qp, bind.key, buffer + 8, 16, REMOTE_READ);
        assertFault(MemoryCause.WRONG_KEY_KIND, () -> keys.check(qp, bind.key, buffer + 8, 16, LOCAL_READ));
    }

    @Test
    void deregisteredKeyStaysDeadWhenItsIndexIsUsedAgain() {
        Set<Integer> issued = new HashSet<>();
        for (int i = 0; i < 5000; i++) {
            Key region = registrar.register(pd, buffer, PAGE, buffer, WRITABLE);
            assertThat(issued.add(region.value())).isTrue();
            keys.destroy(region);
        }
        assertThat(issued.stream().map(key -> key >>> 8).distinct().count()).isLessThan(2000);
        issued.forEach(key -> assertFault(MemoryCause.STALE_KEY, () -> write(key, buffer, 1)));
    }

    @Test
    void quotaIsChargedAtAllocationAndUntouchedMemoryReadsAsZeros() {
        long large = memory.allocate(3L << 30);
        assertThat(memory.readInt(large + (3L << 30) - 4)).isZero();
        assertThatThrownBy(() -> memory.allocate(1L << 30))
                .hasMessageContaining("context's memory limit of 4294967296");
        memory.free(large);
        assertFault(MemoryCause.NO_SUCH_BUFFER, () -> memory.readInt(large));
    }

    private static Mapping mapping(Key entry, long iova, long length, long... pages) {
        Mapping mapping = new Mapping();
        mapping.key = (entry.value() & ~0xff) | ((entry.value() + 1) & 0xff);
        mapping.address = iova;
        mapping.length = length;
        mapping.pages = pages;
        mapping.pageShift = 12;
        mapping.access = WRITABLE;
        return mapping;
    }

    private void write(int key, long address, int length) {
        byte[] ones = new byte[length];
        Arrays.fill(ones, (byte) -1);
        write(key, address, REMOTE_WRITE, ones);
    }

    private void write(int key, long address, int right, byte[] data) {
        MessageCursor message = new MessageCursor().open(key, address, data.length, right);
        new Dma(keys, qp, memory).write(message, Unpooled.wrappedBuffer(data), 0, data.length);
    }

    private byte[] contents() {
        byte[] bytes = new byte[8 * PAGE];
        memory.read(buffer, Unpooled.wrappedBuffer(bytes), 0, bytes.length);
        return bytes;
    }

    private static void assertFault(MemoryCause cause, Runnable access) {
        assertThatThrownBy(access::run)
                .isInstanceOfSatisfying(
                        MemoryFault.class,
                        fault -> assertThat(fault.reason().cause()).isEqualTo(cause));
    }
}
