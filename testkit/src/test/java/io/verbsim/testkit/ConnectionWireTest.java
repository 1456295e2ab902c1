package io.verbsim.testkit;

import static io.verbsim.sdk.ConnectionEvent.Type.CONNECT_ERROR;
import static io.verbsim.sdk.ConnectionEvent.Type.DISCONNECTED;
import static io.verbsim.sdk.ConnectionEvent.Type.ESTABLISHED;
import static io.verbsim.sdk.ConnectionEvent.Type.REJECTED;
import static io.verbsim.sdk.ConnectionOptions.defaults;
import static io.verbsim.testkit.Meeting.PORT;
import static io.verbsim.testkit.Meeting.assertFails;
import static io.verbsim.testkit.Meeting.next;
import static io.verbsim.wire.mad.CmMessage.DREP;
import static io.verbsim.wire.mad.CmMessage.DREQ;
import static io.verbsim.wire.mad.CmMessage.REP;
import static io.verbsim.wire.mad.CmMessage.REQ;
import static io.verbsim.wire.mad.CmMessage.RTU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.QpAttributes;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.Dreq;
import io.verbsim.wire.mad.Field;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Req;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The MADs themselves: those that a node sends, and what it does with bad ones. */
class ConnectionWireTest {
    /** From a recording of rping on Linux, with a dot for each digit that differs from one connection to the next. */
    private static final Map<CmMessage, String> LINUX = Map.of(
            REQ,
                    "0010000000000000........000000000000000001061c06................0000000000000000......0100000001"
                            + "000000a0......a7ffff.7f0ffffffff00000000000000000000ffff........00000000000000000000ffff........"
                            + ".....00000400098" + "00".repeat(44) + "0040...."
                            + ("00".repeat(12) + "........").repeat(2),
            REP, "0013000000000000................00000000......0000000000......00010178e0................",
            RTU, "0014000000000000................",
            DREQ, "0015000000000000......................",
            DREP, "0016000000000000................");

    @Test
    void madsHaveTheConstantFieldsOfLinux() {
        try (Meeting m = new Meeting(LinkLayer.ETHERNET)) {
            m.establish(defaults().responderResources(1).initiatorDepth(1).ackTimeout(19), defaults())
                    .active()
                    .disconnect();
            m.settle();

            assertThat(m.tap.sent()).hasSize(5).allSatisfy(sent -> {
                assertThat(HexFormat.of().formatHex(sent.mad().toBytes()))
                        .hasSize(512)
                        .matches("0107020300000000.{16}" + LINUX.get(sent.type()) + "0*");
                assertThat(sent.frame().deth().qkey()).isEqualTo(0x8001_0000);
                assertThat(sent.frame().deth().sourceQp()).isOne();
                assertThat(sent.mad().getLong(Mad.TRANSACTION_ID))
                        .isEqualTo(m.tap.first(REQ).mad().getLong(Mad.TRANSACTION_ID));
            });
        }
    }

    @OnBothLinkLayers
    void aStartingPsnIsTheOneThatItsSenderExpects(Meeting m) {
        m.establish();

        assertThat(m.client.qp().query().sendPsn())
                .hasValue(m.tap.first(REP).mad().get(Rep.STARTING_PSN));
        assertThat(m.server.qp().query().sendPsn())
                .hasValue(m.tap.first(REQ).mad().get(Req.STARTING_PSN));
    }

    @OnBothLinkLayers
    @Tag("slow")
    void wiresharkDecodesEveryMessage(Meeting m, @TempDir Path directory) throws Exception {
        assumeTrue("true".equals(System.getenv("CI")) || onPath("tshark"), "tshark is not installed");
        Meeting.Ends ends = m.request();
        m.cluster.sleep(Duration.ofSeconds(1));
        ends.passive().accept(m.server.qp());
        ends.active().disconnect();
        next(ends.active(), ESTABLISHED);
        next(ends.active(), DISCONNECTED);
        next(Peer.rc(m.client.context()).qp().startConnect("node-b", 9, defaults()), REJECTED);
        Path capture = Files.write(directory.resolve("cm.pcap"), pcap(m.tap.sent()));

        assertThat(tshark(capture, "_ws.col.Info", "!_ws.malformed && !(_ws.expert.severity >= warning)"))
                .map(line -> line.replace("CM: ", ""))
                .containsExactly(
                        "ConnectRequest",
                        "ConnectRequest",
                        "MsgRcptAck",
                        "ConnectReply",
                        "ReadyToUse",
                        "DisconnectRequest",
                        "DisconnectReply",
                        "ConnectRequest",
                        "ConnectReject");
        assertThat(tshark(capture, "infiniband.cm.req.serviceid.dport", "infiniband.cm.req"))
                .map(Integer::decode)
                .containsExactly(PORT, PORT, 9);
        assertThat(tshark(capture, "infiniband.cm.rej.reason", "infiniband.cm.rej.reason"))
                .map(Integer::decode)
                .containsExactly(8);
    }

    static Stream<Arguments> badRequests() {
        return Stream.of(
                Arguments.of(Req.TRANSPORT_SERVICE_TYPE, 1, 9),
                Arguments.of(Req.PATH_MTU, 0, 26),
                Arguments.of(Req.PATH_MTU, 6, 26),
                Arguments.of(Req.SERVICE_ID, 0x0111_0000 + PORT, 8),
                Arguments.of(new Field(Byte.SIZE * Req.REMOTE_GID.offset(), 8), 0x20, 12),
                Arguments.of(IpCm.IP_VERSION, 6, 5));
    }

    @ParameterizedTest
    @MethodSource("badRequests")
    void aRequestThatCannotBeMetIsRejectedWithTheReasonOfTheSpecification(Field field, int value, int reason) {
        try (Meeting m = new Meeting(LinkLayer.ETHERNET)) {
            m.tap.first(1, REQ, changing(field, value));

            assertThat(next(m.ask(), REJECTED).status()).isEqualTo(reason);
            assertThat(m.listener.poll()).isEmpty();
        }
    }

    @OnBothLinkLayers
    void aReplyThatAsksForMoreThanWasOfferedIsRejected(Meeting m) {
        m.tap.first(1, REP, changing(Rep.INITIATOR_DEPTH, 17));

        Meeting.Ends ends = m.startAccept();

        assertFails(ends.active(), CONNECT_ERROR, -103, "REJECTED_BY_CM");
        assertFails(ends.passive(), REJECTED, 27, "REJECTED_BY_CM");
    }

    static Stream<Arguments> spoiltMessages() {
        return Stream.of(
                Arguments.of(REQ, Mad.CLASS_VERSION, 1, "BAD_MAD"),
                Arguments.of(REP, Mad.MANAGEMENT_CLASS, 4, "BAD_MAD"),
                Arguments.of(REP, Mad.ATTRIBUTE_ID, 0x16, "UNEXPECTED_MAD"),
                Arguments.of(RTU, CmMessage.LOCAL_COMM_ID, 5, "UNEXPECTED_MAD"),
                Arguments.of(RTU, CmMessage.REMOTE_COMM_ID, 5, "UNEXPECTED_MAD"),
                Arguments.of(DREQ, Dreq.REMOTE_QPN, 5, "UNEXPECTED_MAD"));
    }

    @ParameterizedTest
    @MethodSource("spoiltMessages")
    void aSpoiltMessageIsDroppedWithAReasonAndItsRepeatWorks(CmMessage type, Field field, int value, String cause) {
        try (Meeting m = new Meeting(LinkLayer.INFINIBAND)) {
            m.tap.first(1, type, changing(field, value));

            Meeting.Ends ends = m.establish();
            ends.active().disconnect();
            next(ends.passive(), DISCONNECTED);

            assertThat(m.cluster.client().incidents())
                    .filteredOn(incident -> incident.kind() == Incident.Kind.DROP)
                    .map(Incident::code)
                    .containsExactly(cause);
        }
    }

    @OnBothLinkLayers
    void datagramsOfOtherLengthsAreDroppedAndUseUpNoReceives(Meeting m) {
        Peer stray = Peer.of(m.client.context(), QueuePair.Type.UD);
        stray.qp().bringUp(QpAttributes.none().qkey(Mad.GSI_QKEY));
        AddressHandle server = stray.pd().createAh(m.server.context().port().address());

        for (int length = 1; length < 600; length++) {
            stray.run(SendRequest.send(stray.memory().sge(0, length)).to(server, Mad.GSI_QP, Mad.GSI_QKEY));
            m.cluster.sleep(Duration.ofMillis(1));
        }
        m.establish();

        assertThat(m.causes()).hasSize(599).containsOnly("BAD_MAD", "RECEIVE_TOO_SMALL");
        assertThat(m.tap.count(REQ)).isOne();
    }

    @OnBothLinkLayers
    void randomlyDamagedMadsLeaveTheNodesWorking(Meeting m) {
        SplittableRandom random = new SplittableRandom(1);
        m.tap.rule(sent -> changing(
                        new Field(Byte.SIZE * random.nextInt(16, random.nextBoolean() ? 48 : 200), 8),
                        random.nextInt(32))
                .accept(sent));
        for (int round = 0; round < 150; round++) {
            try (Context a = m.cluster.open("node-a")) {
                Peer accepting = Peer.rc(m.server.context());
                m.ask(Peer.rc(a), defaults());
                m.listener
                        .poll(1, Duration.ofSeconds(1))
                        .forEach(request -> request.startAccept(accepting.qp(), defaults()));
                m.cluster.sleep(Duration.ofSeconds(1));
            }
        }
        m.tap.rule(MadTap.Sent::deliver);
        m.settle();
        m.listener.poll().forEach(Connection::close);

        m.establish();
        m.assertDataFlowsBothWays();
        assertThat(m.causes()).contains("BAD_MAD", "UNEXPECTED_MAD").doesNotContain("INTERNAL_ERROR");
        m.assertNothingIsLeft();
    }

    private static Consumer<MadTap.Sent> changing(Field field, int value) {
        return sent -> {
            sent.mad().set(field, value);
            sent.deliver();
        };
    }

    /** Wireshark reads InfiniBand only inside ERF records. */
    private static byte[] pcap(List<MadTap.Sent> mads) {
        boolean erf = mads.get(0).frame().linkLayer() == io.verbsim.wire.LinkLayer.INFINIBAND;
        ByteBuf file = Unpooled.buffer()
                .writeInt(0xa1b2c3d4)
                .writeShort(2)
                .writeShort(4)
                .writeLong(0)
                .writeInt(0xffff)
                .writeInt(erf ? 197 : 1);
        for (MadTap.Sent sent : mads) {
            byte[] frame = sent.crossing().frame();
            int length = frame.length + (erf ? 16 : 0);
            file.writeLong(0).writeInt(length).writeInt(length);
            if (erf) {
                file.writeLong(0).writeShort(0x1504).writeShort(length).writeInt(frame.length);
            }
            file.writeBytes(frame);
        }
        return ByteBufUtil.getBytes(file);
    }

    private static List<String> tshark(Path capture, String field, String filter) throws Exception {
        Process process = new ProcessBuilder(
                        "tshark", "-r", capture.toString(), "-Y", filter, "-T", "fields", "-e", field)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).isZero();
        return output.lines().map(String::strip).toList();
    }

    private static boolean onPath(String program) {
        return Splitter.on(File.pathSeparator)
                .splitToStream(System.getenv("PATH"))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, program)));
    }
}
