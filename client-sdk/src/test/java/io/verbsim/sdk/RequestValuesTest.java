package io.verbsim.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ProtocolMessageEnum;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.EventType;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RequestValuesTest {
    @RegisterExtension
    final FakeAgent agent = new FakeAgent();

    private final ProtectionDomain pd = agent.context.allocPd();
    private final Buffer first = agent.context.allocate(10_000);
    private final Buffer second = agent.context.allocate(1 << 20);
    private final FastRegion region = pd.allocFastRegion(16);

    @Test
    void remoteAddressTravelsAsInARethAndIgnoresPadding() {
        RemoteAddress place = new RemoteAddress(0xff02030405060708L, 0xf90a0b0c);
        byte[] reth = HexFormat.of().parseHex("ff02030405060708f90a0b0c");

        assertThat(place.toBytes()).isEqualTo(reth);
        assertThat(RemoteAddress.fromBytes(Arrays.copyOf(reth, 56))).isEqualTo(place);
        assertThatThrownBy(() -> RemoteAddress.fromBytes(new byte[11]))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("A remote address takes 12 bytes, but there are only 11.");
    }

    @Test
    void wholeBufferIsMappedUnderTheNextTagWhichWrapsWithinItsByte() {
        FastMapping mapping = region.map(first, Access.LOCAL_WRITE, Access.REMOTE_READ);

        long at = first.address();
        assertThat(mapping.wire)
                .isEqualTo(FastReg.newBuilder()
                        .setKey(0x12ff)
                        .addAllPages(List.of(at, at + 4096, at + 8192))
                        .setPageShift(12)
                        .setIova(at)
                        .setLength(10_000)
                        .setAccess(1 | 4)
                        .build());
        assertThat(mapping.remote(8)).isEqualTo(new RemoteAddress(at + 8, 0x12ff));
        assertThat(region.map(first).rkey()).isEqualTo(0x1200);
        assertThat(mapping.tag(7).sge(1, 2)).isEqualTo(new Sge(at + 1, 2, 0x1207));
    }

    @Test
    void firstPageOffsetAndIovaImplyEachOther() {
        FastMapping byOffset = region.mapping()
                .page(second, 8192)
                .page(first, 0)
                .firstPageOffset(100)
                .build();
        FastMapping byIova = region.mapping()
                .pageSize(8192)
                .page(second, 0)
                .iova(0x7000_1010)
                .build();

        assertThat(byOffset.address()).isEqualTo(second.address() + 8192 + 100);
        assertThat(byOffset.length()).isEqualTo(8192 - 100);
        assertThat(byIova.length()).isEqualTo(8192 - 0x1010);
        assertThatThrownBy(region.mapping().page(first, 0).iova(0x7010).firstPageOffset(100)::build)
                .hasMessage(
                        "The iova 0x7010 lies 16 bytes into a page of 4096, which contradicts the first-page offset 100.");
    }

    @Test
    void zeroBasedWindowIsReachedFromZero() {
        MemoryRegion memory = pd.register(first, Access.MW_BIND);
        MemoryWindow window = pd.allocWindow(MemoryWindow.Type.TYPE_2);

        assertThat(window.over(memory, 512, 64, Access.REMOTE_READ).remote(8))
                .isEqualTo(new RemoteAddress(first.address() + 520, 0x3401));
        assertThat(window.over(memory, 512, 64, Access.ZERO_BASED).remote(8)).isEqualTo(new RemoteAddress(8, 0x3402));
    }

    @Test
    void valueThatDoesNotFitItsFieldIsNamed() {
        Map<String, Runnable> misfits = Map.of(
                "length of an SGE must be from 0 to 4294967295", () -> new Sge(0, 1L << 32, 0),
                "length cannot be negative", () -> agent.context.allocate(-1),
                "capacity cannot be negative", () -> agent.context.createCq(-1),
                "retry count cannot be negative", () -> QpAttributes.none().retryCount(-1),
                "not 1500", () -> QpAttributes.none().pathMtu(1500),
                "State.UNKNOWN cannot be set", () -> QpAttributes.to(QueuePair.State.UNKNOWN),
                "key tag must be from 0 to 255", () -> region.map(first).tag(256),
                "power of two", () -> region.mapping().pageSize(5000),
                "first-page offset must be from 0 to 4095",
                        () -> region.mapping().firstPageOffset(4096).build(),
                "bytes to watch must be from 1 to 4096", () -> first.awaitChange(0, new byte[0], Duration.ZERO));
        misfits.forEach((text, misfit) -> assertThatThrownBy(misfit::run)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(text));
    }

    @Test
    void accessOutsideABufferNeverReachesTheAgent() {
        agent.commands();
        List<Runnable> strays = List.of(
                () -> first.read(9_999, 2),
                () -> first.readLong(-1),
                () -> first.write(10_000, new byte[1]),
                () -> first.read(Long.MAX_VALUE, 8),
                () -> first.compareSwap(9_996, 0, 1),
                () -> pd.register(first, 1, 10_000));

        strays.forEach(stray -> assertThatThrownBy(stray::run).isInstanceOf(IndexOutOfBoundsException.class));
        assertThat(agent.commands()).isEmpty();
    }

    @Test
    void endpointSurvivesAsTextAndIgnoresLaterFields() {
        Endpoint endpoint = new Endpoint("fe80::1", 3, 72, 2048, 16);

        assertThat(Endpoint.parse(endpoint + ",colour=red\n")).isEqualTo(endpoint);
        assertThat(endpoint.address()).isEqualTo(AddressVector.ofLid(3));
        assertThatThrownBy(() -> Endpoint.parse("gid=::1")).hasMessage("'gid=::1' is not an endpoint: it has no lid.");
    }

    @Test
    void everyConstantOfTheProtocolHasItsNameInTheSdk() {
        assertCovers(Codes.ERRNO, ErrorNumber.values());
        assertCovers(Codes.ACCESS, AccessFlag.values());
        assertCovers(Codes.OPERATION, WrOpcode.values());
        assertCovers(Codes.STATUS, WcStatus.values());
        assertCovers(Codes.OPCODE, WcOpcode.values());
        assertCovers(Codes.QP_TYPE, QpType.values());
        assertCovers(Codes.QP_STATE, QpState.values());
        assertCovers(Codes.PORT_STATE, IbPortState.values());
        assertCovers(Codes.LINK_LAYER, PortLinkLayer.values());
        assertCovers(Codes.EVENT, EventType.values());
        assertCovers(Codes.CM_EVENT, CmEventType.values());
        assertCovers(Codes.INCIDENT, IncidentKind.values());
    }

    private static void assertCovers(Codes<?> codes, ProtocolMessageEnum[] wire) {
        for (ProtocolMessageEnum constant : wire) {
            if (!constant.toString().matches(".*(UNRECOGNIZED|UNSPECIFIED|NONE|CONNECT_REQUEST)")) {
                assertThat(constant.toString()).endsWith("_" + codes.decode(constant.getNumber()));
            }
        }
    }
}
