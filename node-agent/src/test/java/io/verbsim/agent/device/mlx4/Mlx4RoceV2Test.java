package io.verbsim.agent.device.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.DeviceRig;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Datagrams with IP-based GIDs, which the recorded card did not have. */
final class Mlx4RoceV2Test {
    private static final int SOURCE_IP = 0x0a00_0001;
    private static final int PEER_IP = 0x0a00_0002;

    @ParameterizedTest(name = "VLAN {0}")
    @ValueSource(ints = {0, 100})
    void qp1BuildsWholeFramesWithConsecutivePsns(int vlan) {
        try (Rig rig = rig(vlan)) {
            DeviceRig.Qp qp = rig.gsi(DeviceRig.cap(4, 1, 256));
            qp.driver.onModified(
                    QpState.QP_STATE_RTR,
                    QpAttr.newBuilder()
                            .setQpState(QpState.QP_STATE_RTS)
                            .setQkey(0x8001_0000)
                            .setSqPsn(0xff_ffff)
                            .build());
            byte[] mad = new byte[256];
            new SplittableRandom(1).nextBytes(mad);
            SendWr request = DeviceRig.SEND.toBuilder()
                    .setAh(rig.addressHandle(to(Gid.ofIpv4(PEER_IP))))
                    .setRemoteQpn(1)
                    .setRemoteQkey(0x8000_0000)
                    .setInlineData(ByteString.copyFrom(mad))
                    .build();

            for (int psn : new int[] {0xff_ffff, 0}) {
                SendWqe wqe = qp.postAndFetch(request);
                assertThat(wqe.prebuilt).isTrue();
                assertThat(wqe.data.length(0)).as("the header is split").isEqualTo(44);
                byte[] bytes = Bytes.concat(rig.bench.inlineBytes(wqe.data), new byte[Frame.ICRC_LENGTH]);
                Frame frame = new Frame();
                assertThat(frame.parse(LinkLayer.ETHERNET, Unpooled.wrappedBuffer(bytes), 0, bytes.length))
                        .isNull();
                assertThat(frame.ethernet().destination()).isEqualTo(0x0200_0a00_0002L);
                assertThat(frame.ethernet().vlan()).isEqualTo(vlan);
                assertThat(frame.ip().checksumIsValid()).isTrue();
                assertThat(List.of(
                                frame.ip().source(),
                                frame.ip().destination(),
                                frame.ip().timeToLive()))
                        .containsExactly(SOURCE_IP, PEER_IP, 64);
                assertThat(frame.opcode()).isEqualTo(Opcode.UD_SEND_ONLY);
                assertThat(List.of(
                                frame.bth().psn(),
                                frame.bth().destinationQp(),
                                frame.deth().sourceQp(),
                                frame.deth().qkey()))
                        .containsExactly(psn, 1, 1, 0x8001_0000);
                assertThat(ByteBufUtil.getBytes(frame.buffer(), frame.payloadOffset(), frame.payloadLength()))
                        .isEqualTo(mad);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"10.0.0.2, 0, 02000a000002", "10.0.0.2, 7, 02000a000002", "239.129.2.3, 7, 01005e010203"})
    void addressHandleTakesItsMacFromTheGidAndItsVlanFromThePort(String ip, int vlan, String mac) {
        try (Rig rig = rig(vlan)) {
            AddressVector destination = to(Gid.parse(ip).orElseThrow());
            SendWr request = DeviceRig.SEND.toBuilder()
                    .setAh(rig.addressHandle(destination))
                    .setRemoteQpn(5)
                    .build();
            destination.mac = Long.parseLong(mac, 16);
            destination.vlan = vlan;
            SendWqes.assertGoesTo(ud(rig).postAndFetch(request), request, destination);
        }
    }

    @Test
    void gidThatIsNoIpv4AddressIsRefused() {
        try (Rig rig = rig(0)) {
            assertThat(Bench.refusalOf(() -> rig.addressHandle(to(Gid.ofGuid(1))))
                            .map(Refusal::getCode))
                    .contains("UNRESOLVABLE_GID");
        }
    }

    @Test
    void addressHandleOfAnotherPdFailsInTheAdapter() {
        try (Rig rig = rig(0)) {
            int foreign = rig.bench.add(rig.device.driver().createAh(rig.bench, Bench.PD + 1, to(Gid.ofIpv4(PEER_IP))));
            assertThat(ud(rig).postAndFetch(
                                    DeviceRig.SEND.toBuilder().setAh(foreign).build())
                            .defect
                            .cause())
                    .isEqualTo(DeviceCause.FOREIGN_ADDRESS_HANDLE);
        }
    }

    private static Rig rig(int vlan) {
        return new Rig(PortAddress.ethernet(1, SOURCE_IP, vlan), Mlx4Config.CONNECTX_3_PRO, 15);
    }

    private static DeviceRig.Qp ud(Rig rig) {
        return rig.qp(QpType.QP_TYPE_UD, DeviceRig.cap(1, 1, 0), false, Rig.ALL);
    }

    private static AddressVector to(Gid gid) {
        AddressVector destination = new AddressVector();
        destination.gid(gid);
        destination.hopLimit = 64;
        destination.serviceLevel = 5;
        return destination;
    }
}
