package io.verbsim.agent.device.mlx4;

import com.fasterxml.jackson.databind.JsonNode;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.Recordings;
import io.verbsim.agent.device.SparseMemory;
import io.verbsim.agent.device.Vectors;
import io.verbsim.agent.device.driver.Driver;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.mlx4.adapter.Mlx4AdapterCq;
import io.verbsim.agent.device.mlx4.adapter.Mlx4AdapterQp;
import io.verbsim.agent.device.mlx4.adapter.Mlx4AdapterSrq;
import io.verbsim.agent.device.mlx4.adapter.WqeReader;
import io.verbsim.agent.device.mlx4.driver.Mlx4Driver;
import io.verbsim.agent.device.mlx4.driver.Mlx4DriverCq;
import io.verbsim.agent.device.mlx4.driver.Mlx4DriverQp;
import io.verbsim.agent.device.mlx4.driver.Mlx4DriverSrq;
import io.verbsim.agent.device.mlx4.driver.QpProfile;
import io.verbsim.agent.device.mlx4.driver.WqeDraft;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Mlx4Ah;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.ScatterList;
import io.verbsim.agent.device.mlx4.format.SrqLayout;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** A card set up as a recording describes it, with taps on its doorbells. */
final class RecordedCard {
    private static final Gid ANY_GID = Gid.ofGuid(0x0202_c9ff_fe00_0001L);

    final Bench bench;
    final List<String> doorbells = new ArrayList<>();
    CqLayout cqLayout;
    Mlx4DriverCq cq;
    Mlx4AdapterCq cqAdapter;
    SrqLayout srqLayout;
    Mlx4DriverSrq srq;
    Mlx4AdapterSrq srqAdapter;
    QpProfile profile;
    Mlx4DriverQp qp;
    Mlx4AdapterQp qpAdapter;

    private final JsonNode recorded;
    private final JsonNode attributes;
    private final Mlx4Config config;

    RecordedCard(JsonNode recorded) {
        this.recorded = recorded;
        this.attributes = recorded.path("qp");
        boolean ethernet =
                attributes.path("link").asText(recorded.path("link").asText()).equals("ETH");
        PortAddress port = new PortAddress(
                ethernet ? LinkLayer.ETHERNET : LinkLayer.INFINIBAND,
                1,
                attributes.has("sgid") ? Recordings.gid(attributes.get("sgid")) : ANY_GID,
                0,
                Long.parseLong(attributes.path("smac").asText("0"), 16),
                ethernet ? 0 : 0x300,
                0);
        bench = new Bench(new SparseMemory(), new SparseMemory(), port);
        bench.card = (offset, word) -> doorbells.add(
                switch (offset) {
                    case 0x14 -> HexFormat.of().toHexDigits((int) word);
                    case 0x20 -> HexFormat.of().toHexDigits(word);
                    default -> throw new AssertionError("no doorbell at " + offset);
                });
        config = new Mlx4Config(
                attributes.path("port").asInt(1),
                recorded.at("/cq/cqe_size").asInt(32),
                /* timestamps= */ false,
                /* ipBasedGids= */ false,
                attributes.path("csum_offload").asBoolean());
    }

    static JsonNode grantedSq(JsonNode recorded) {
        return recorded.has("sq") ? recorded.get("sq") : recorded.at("/expect/sq");
    }

    /** At a stride of 1024 the user driver grants 16 bytes more than a WQE can have. */
    static boolean overgrants(JsonNode recorded) {
        return recorded.path("driver").asText().equals("user")
                && grantedSq(recorded).path("stride").asInt() == 1024;
    }

    /** Creates the CQ as if so many entries had been through it. */
    RecordedCard createCq(int consumerIndex) {
        JsonNode asked = recorded.path("cq");
        cqLayout = CqLayout.allocate(
                bench.rings(),
                bench.port().linkLayer(),
                config,
                asked.path("cqn").asInt(),
                asked.path("entries").asInt(16) - 1);
        bench.rings().writeInt(cqLayout.record(), consumerIndex & 0xff_ffff);
        cqAdapter = new Mlx4AdapterCq(bench.rings(), cqLayout);
        cq = new Mlx4DriverCq(bench, cqLayout, new CqEntry(), () -> 0);
        return this;
    }

    /** Creates the QP, and its SRQ if it has one, and takes it to RTS. */
    RecordedCard createQp() {
        if (recorded.has("srq")) {
            srqLayout = SrqLayout.allocate(
                    bench.rings(),
                    recorded.at("/srq/max_wr").asInt(),
                    recorded.at("/srq/max_sge").asInt());
            srq = new Mlx4DriverSrq(bench.rings(), srqLayout, new ScatterList());
            srqAdapter = new Mlx4AdapterSrq(bench.rings(), srqLayout, new ScatterList());
        }
        String type = attributes.path("type").asText("RC");
        int special = List.of("SMI", "GSI").indexOf(type);
        QpSpec spec = new QpSpec(
                special >= 0 ? special : attributes.path("qpn").asInt(72),
                special >= 0 ? QpType.QP_TYPE_UD : QpType.valueOf("QP_TYPE_" + type),
                attributes.path("pdn").asInt(),
                cap(),
                attributes.path("sq_sig_all").asBoolean(),
                operations(),
                srq != null);
        profile = QpProfile.allocate(bench, config, spec);
        qp = new Mlx4DriverQp(profile, new Driver.Attached(cq, cq, srq), new WqeDraft(), new ScatterList());
        qpAdapter = new Mlx4AdapterQp(bench.rings(), profile.layout(), new WqeReader(), new ScatterList());
        modify(QpState.QP_STATE_RESET, QpState.QP_STATE_INIT, 0);
        modify(QpState.QP_STATE_INIT, QpState.QP_STATE_RTR, 0);
        modify(QpState.QP_STATE_RTR, QpState.QP_STATE_RTS, 0);
        return this;
    }

    void modify(QpState from, QpState to, int pkeyIndex) {
        qp.onModified(
                from,
                QpAttr.newBuilder()
                        .setQpState(to)
                        .setPkeyIndex(pkeyIndex)
                        .setQkey(Vectors.word(attributes.path("qkey")))
                        .setSqPsn(attributes.path("send_psn").asInt())
                        .build());
    }

    int addressHandle(JsonNode ah) {
        Driver device = new Mlx4Driver(config, () -> 0);
        return bench.add(device.createAh(bench, attributes.path("pdn").asInt(), RecordedRequests.destination(ah)));
    }

    /** A send of nothing, to anywhere. */
    SendWr.Builder emptySend() {
        AddressVector anywhere = new AddressVector();
        anywhere.gid(ANY_GID);
        int ah = bench.add(
                Mlx4Ah.resolve(bench.port(), config, attributes.path("pdn").asInt(), anywhere));
        return SendWr.newBuilder().setOpcode(WrOpcode.WR_OPCODE_SEND).setAh(ah);
    }

    Wc complete(boolean send, int wqeIndex) {
        cqAdapter.write(Bench.cqe(profile.number(), send, wqeIndex));
        return Bench.poll(cq);
    }

    boolean kernel() {
        return recorded.path("driver").asText().equals("kernel");
    }

    String hexAt(long address, int length) {
        return HexFormat.of().formatHex(bench.ringBytes(address, length));
    }

    /** Checks the ring where a recording has {@code hex} under a {@code mask}. */
    void assertHolds(long address, JsonNode expected) {
        byte[] bytes = Vectors.bytes(expected.get("hex"));
        Vectors.assertMatches(bench.ringBytes(address, bytes.length), bytes, Vectors.bytes(expected.get("mask")));
    }

    private QpCap cap() {
        JsonNode cap = attributes.path("cap");
        int sge = cap.path("send_sge").asInt();
        int inline = cap.path("inline").asInt();
        // The real kernel driver makes room for inline data and then grants none of it, which comes to more SGEs.
        boolean roomOnly = kernel() && inline > 0;
        return QpCap.newBuilder()
                .setMaxSendWr(cap.path("send_wr").asInt())
                .setMaxSendSge(roomOnly ? Math.max(sge, (inline + 4 + 15) / 16) : sge)
                .setMaxInlineData(roomOnly ? 0 : inline)
                .setMaxRecvWr(cap.path("recv_wr").asInt())
                .setMaxRecvSge(cap.path("recv_sge").asInt())
                .build();
    }

    private Set<WrOpcode> operations() {
        if (!kernel()) {
            return Rig.USER;
        }
        Set<WrOpcode> operations = EnumSet.of(WrOpcode.WR_OPCODE_SEND, WrOpcode.WR_OPCODE_FAST_REG_MR);
        RecordedRequests.all(recorded)
                .flatMap(wr -> RecordedRequests.opcode(wr).stream())
                .filter(Rig.ALL::contains)
                .forEach(operations::add);
        return operations;
    }
}
