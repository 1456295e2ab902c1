package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.cxgb3.adapter.CardMemory;
import io.verbsim.agent.device.cxgb3.adapter.Cxgb3Adapter;
import io.verbsim.agent.device.cxgb3.driver.Regions;
import io.verbsim.agent.device.cxgb3.format.PblPool;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.agent.memory.Domain;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.Mapping;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Refusal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The TPT and the PBLs, walked as hardware would walk them, must lead where the key table does. */
final class Cxgb3KeysTest {
    private static final int PAGE = 4096;
    private static final int USABLE = 1 << 22;

    private final Rig rig = new Rig(true, false, 16);
    private final Accessor qp = new Accessor(rig.pd, "QP 40");

    @AfterEach
    void free() {
        rig.close();
    }

    @Test
    void regionsOfEverySizeLeadToTheirBytesWhileOthersComeAndGo() {
        SplittableRandom random = new SplittableRandom(1);
        long buffer = rig.buffers.allocate(5L << 30);
        Map<Key, Long> starts = new LinkedHashMap<>();
        for (int round = 0; round < 1500; round++) {
            long length = random.nextInt(8) == 0 ? 0xffff_ffffL : 1 + random.nextLong(1L << random.nextInt(32));
            long start = buffer + random.nextInt(1 << 29);
            starts.put(
                    rig.registrar.register(
                            rig.pd, start, length, random.nextBoolean() ? start : random.nextLong(1L << 62), 0),
                    start);
            starts.forEach((region, address) -> {
                assertThat(region.value() & 0xff).isEqualTo(0xff);
                assertThat(walk(region.value(), region.iova())).isEqualTo(address);
                assertThat(walk(region.value(), region.iova() + region.length() - 1))
                        .isEqualTo(address + region.length() - 1);
            });
            if (starts.size() > 8) {
                Key gone = List.copyOf(starts.keySet()).get(random.nextInt(starts.size()));
                starts.remove(gone);
                rig.keys.destroy(gone);
                assertThat(ByteBufUtil.getBytes(entry(gone.value()))).containsOnly(0);
            }
        }
    }

    @Test
    void fastRegisterAndInvalidateRewriteTheEntry() {
        long buffer = rig.buffers.allocate(4 * PAGE);
        Mapping mapping = new Mapping();
        mapping.key = (rig.registrar.allocateFastReg(rig.pd, 24).value() & ~0xff) | 7;
        mapping.pages = new long[] {buffer + 3 * PAGE, buffer};
        mapping.pageShift = 12;
        mapping.address = 0x5000_0ff0L;
        mapping.length = 100;
        mapping.access = Access.REMOTE_READ;
        assertThat(entry(mapping.key).getInt(0) & USABLE).isZero();

        rig.registrar.fastRegister(qp, mapping);
        assertThat(walk(mapping.key, 0x5000_0fffL)).isEqualTo(buffer + 4 * PAGE - 1);
        assertThat(walk(mapping.key, 0x5000_1000L)).isEqualTo(buffer);
        assertThat(entry(mapping.key).getInt(4) >>> 28).isEqualTo(8 | 2);

        rig.keys.invalidate(qp, mapping.key, false, "invalidated");
        assertThat(entry(mapping.key).getInt(0) & USABLE).isZero();
    }

    @Test
    void windowPointsIntoThePblOfItsRegion() {
        long buffer = rig.buffers.allocate(8 * PAGE);
        Mapping mapping = new Mapping();
        mapping.regionKey = rig.registrar
                .register(rig.pd, buffer, 8 * PAGE, buffer, Access.MW_BIND)
                .value();
        mapping.key = rig.registrar.allocateWindow(rig.pd, false).value() - 1;
        mapping.address = buffer + 3 * PAGE + 5;
        mapping.length = 2 * PAGE;
        mapping.access = Access.REMOTE_READ;

        rig.registrar.bind(qp, mapping);
        assertThat(walk(mapping.key, mapping.address + PAGE)).isEqualTo(mapping.address + PAGE);

        mapping.length = 0;
        rig.registrar.bind(qp, mapping);
        assertThat(entry(mapping.key).getInt(0) & USABLE).isZero();
    }

    @Test
    void stag0BelongsToEachPdForAsLongAsItsKeyExists() {
        long buffer = rig.buffers.allocate(PAGE);
        Key own = rig.registrar.allocateLocalDma(rig.pd);
        rig.keys.destroy(rig.registrar.allocateLocalDma(new Domain(Bench.PD + 1, rig.rings)));

        rig.keys.check(qp, 0, buffer, PAGE, Access.LOCAL_WRITE);
        assertThatThrownBy(() -> rig.keys.invalidate(qp, 0, true, "invalidated"))
                .hasMessageContaining("cannot be invalidated");

        rig.keys.destroy(own);
        assertThatThrownBy(() -> rig.keys.check(qp, 0, buffer, 1, Access.LOCAL_WRITE))
                .isInstanceOf(MemoryFault.class);
    }

    @Test
    void stag0ReceivesAreLimitedAndGiveTheirPblsBack() {
        Regions stags = new Regions(card(), new PblPool(PblPool.FIRST_FOR_STAG0));
        int[] taken = IntStream.generate(stags::allocateForStag0).limit(65_536).toArray();

        assertThat(Bench.refusalOf(stags::allocateForStag0).map(Refusal::getErrorNumber))
                .contains(ErrorNumber.ERROR_NUMBER_ENOMEM);
        stags.freeForStag0(taken[77]);
        assertThat(stags.allocateForStag0()).isEqualTo(taken[77]);
    }

    private ByteBuf entry(int stag) {
        return EntryDump.read(card(), 32L * (stag >>> 8), 32);
    }

    private AddressSpace card() {
        return ((Cxgb3Adapter) rig.device.adapter()).memory();
    }

    private long walk(int stag, long address) {
        ByteBuf entry = entry(stag);
        assertThat(entry.getInt(0) & ~(3 << 20)).isEqualTo(1 << 31 | (stag & 0xff) << 23 | USABLE | Bench.PD);
        long pageSize = (long) PAGE << (entry.getInt(4) >>> 20 & 0x1f);
        long iova = entry.getLong(16);
        assertThat(address - iova).isBetween(0L, entry.getUnsignedInt(12) - 1);
        int page = (int) (address / pageSize - iova / pageSize);
        return EntryDump.read(card(), CardMemory.PBLS + 8L * (entry.getInt(8) + page), 8)
                        .getLong(0)
                + address % pageSize;
    }
}
