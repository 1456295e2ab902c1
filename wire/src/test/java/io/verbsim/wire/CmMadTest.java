package io.verbsim.wire;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Dreq;
import io.verbsim.wire.mad.Field;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Req;
import io.verbsim.wire.mad.Span;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The values are those that Wireshark shows for the recording of rping. */
class CmMadTest {
    private static final long TRANSACTION = 0x2_3111_3784L;
    private static final int ACTIVE = 0x8437_1131;
    private static final int PASSIVE = 0x438b_189b;
    private static final Gid CLIENT = Gid.ofIpv4(0x0a00_0001);
    private static final Gid SERVER = Gid.ofIpv4(0x0a00_0002);

    @Test
    void requestReadsAndIsRebuiltByteForByte() throws IOException {
        Mad recorded = recorded(CmMessage.REQ);
        Mad built = CmMessage.REQ
                .create(TRANSACTION, ACTIVE, 0)
                .set(Req.LOCAL_GID, CLIENT)
                .set(Req.REMOTE_GID, SERVER);

        assertThat(recorded.gid(Req.LOCAL_GID)).isEqualTo(CLIENT);
        assertThat(recorded.gid(Req.REMOTE_GID)).isEqualTo(SERVER);
        assertThat(recorded.getLong(Req.SERVICE_ID)).isEqualTo(0x0106_0000L + 7174);
        assertRebuilt(
                recorded,
                built,
                Map.ofEntries(
                        entry(Req.SERVICE_ID, 0x0106_1c06),
                        entry(IpCm.DESTINATION_PORT, 0x1c06),
                        entry(Req.CA_GUID, 0xff_fe00_0001L),
                        entry(Req.QPN, 0x29),
                        entry(Req.RESPONDER_RESOURCES, 1),
                        entry(Req.INITIATOR_DEPTH, 1),
                        entry(Req.REMOTE_CM_RESPONSE_TIMEOUT, 0x14),
                        entry(Req.TRANSPORT_SERVICE_TYPE, Req.TRANSPORT_RC),
                        entry(Req.STARTING_PSN, 0x30_6e71),
                        entry(Req.LOCAL_CM_RESPONSE_TIMEOUT, 0x14),
                        entry(Req.RETRY_COUNT, 7),
                        entry(Req.PARTITION_KEY, 0xffff),
                        entry(Req.PATH_MTU, 3),
                        entry(Req.RNR_RETRY_COUNT, 7),
                        entry(Req.MAX_CM_RETRIES, 15),
                        entry(Req.SRQ, 0),
                        entry(Req.LOCAL_LID, 0xffff),
                        entry(Req.REMOTE_LID, 0xffff),
                        // Wireshark 4.0 misreads this one; Linux makes it from the two ports.
                        entry(Req.FLOW_LABEL, (0xa024 * 31 + 0x1c06) & 0xf_ffff),
                        entry(Req.HOP_LIMIT, 64),
                        entry(Req.SUBNET_LOCAL, 0),
                        entry(Req.LOCAL_ACK_TIMEOUT, 0x13),
                        entry(IpCm.VERSION, 0),
                        entry(IpCm.IP_VERSION, IpCm.IPV4),
                        entry(IpCm.SOURCE_PORT, 0xa024),
                        entry(IpCm.SOURCE_IPV4, CLIENT.ipv4()),
                        entry(IpCm.DESTINATION_IPV4, SERVER.ipv4())));
    }

    @Test
    void replyReadsAndIsRebuiltByteForByte() throws IOException {
        assertRebuilt(
                recorded(CmMessage.REP),
                CmMessage.REP.create(TRANSACTION, PASSIVE, ACTIVE),
                Map.of(
                        Rep.QPN, 0x29,
                        Rep.STARTING_PSN, 0x9f_234c,
                        Rep.RESPONDER_RESOURCES, 1,
                        Rep.INITIATOR_DEPTH, 1,
                        Rep.TARGET_ACK_DELAY, 15,
                        Rep.RNR_RETRY_COUNT, 7,
                        Rep.SRQ, 0,
                        Rep.CA_GUID, 0xff_fe00_0002L));
    }

    @Test
    void disconnectRequestReadsAndIsRebuiltByteForByte() throws IOException {
        assertRebuilt(
                recorded(CmMessage.DREQ),
                CmMessage.DREQ.create(TRANSACTION, ACTIVE, PASSIVE),
                Map.of(Dreq.REMOTE_QPN, 0x29));
    }

    @Test
    void answersFollowFromWhatTheyAnswer() throws IOException {
        assertThat(CmMessage.RTU.answering(recorded(CmMessage.REP)).toBytes())
                .isEqualTo(recorded(CmMessage.RTU).toBytes());
        assertThat(CmMessage.DREP.answering(recorded(CmMessage.DREQ)).toBytes())
                .isEqualTo(recorded(CmMessage.DREP).toBytes());
    }

    @Test
    void writingAFieldLeavesItsNeighboursAlone() {
        byte[] ones = new byte[Mad.LENGTH];
        Arrays.fill(ones, (byte) 0xff);

        Mad.of(ones).set(Req.FLOW_LABEL, 0xfff1_2345).set(Req.TRANSPORT_SERVICE_TYPE, 0);

        assertThat(HexFormat.of().formatHex(ones, 111, 116)).isEqualTo("ff12345fff");
        assertThat(HexFormat.of().formatHex(ones, 66, 69)).isEqualTo("fff9ff");
    }

    @Test
    void privateDataEndsWithTheMadAndCannotOverflow() {
        for (Span span : List.of(IpCm.PRIVATE_DATA, Rep.PRIVATE_DATA, Rej.PRIVATE_DATA)) {
            Mad mad = Mad.of(new byte[2 * Mad.LENGTH]);
            assertThat(span.offset() + span.length()).isEqualTo(Mad.LENGTH);
            assertThatThrownBy(() -> mad.set(span, new byte[span.length() + 1]))
                    .isInstanceOf(IndexOutOfBoundsException.class);
        }
    }

    @Test
    void madsOfAnotherVersionClassMethodOrAttributeAreNoMessages() {
        for (Field field :
                List.of(Mad.BASE_VERSION, Mad.MANAGEMENT_CLASS, Mad.CLASS_VERSION, Mad.METHOD, Mad.ATTRIBUTE_ID)) {
            assertThat(CmMessage.of(CmMessage.REQ.create(0, 1, 0).set(field, 0x19)))
                    .isNull();
        }
    }

    private static void assertRebuilt(Mad recorded, Mad built, Map<Field, Number> values) {
        values.forEach((field, value) -> {
            assertThat(recorded.getLong(field)).as("%s", field).isEqualTo(value.longValue());
            built.set(field, value.longValue());
        });
        assertThat(built.toBytes()).isEqualTo(recorded.toBytes());
    }

    private static Mad recorded(CmMessage wanted) throws IOException {
        for (ByteBuf bytes : Captures.frames("roce-rping.pcap")) {
            Frame frame = new Frame();
            assertThat(frame.parse(LinkLayer.ETHERNET, bytes, 0, bytes.readableBytes()))
                    .isNull();
            Mad mad = new Mad();
            mad.wrap(bytes, frame.payloadOffset());
            if (frame.bth().destinationQp() == Mad.GSI_QP && CmMessage.of(mad) == wanted) {
                assertThat(frame.deth().qkey()).isEqualTo(Mad.GSI_QKEY);
                assertThat(frame.payloadLength()).isEqualTo(Mad.LENGTH);
                return mad;
            }
        }
        throw new AssertionError("the recording has no " + wanted);
    }
}
