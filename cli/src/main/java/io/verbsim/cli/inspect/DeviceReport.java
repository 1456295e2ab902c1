package io.verbsim.cli.inspect;

import com.google.common.collect.Iterables;
import io.verbsim.cli.output.Spelling;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.DeviceInfo;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.PortInfo;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A device and its ports under the names of ibv_devinfo, which are also the keys of {@code devinfo --json}. */
final class DeviceReport {
    private static final int TAB_WIDTH = 8;
    private static final int TABS_TO_VALUE = 4;

    private record Field(String name, Object value, String text) {}

    private final String node;
    private final DeviceInfo device;
    private final List<PortInfo> ports;

    DeviceReport(Context context) {
        node = context.node();
        device = context.device();
        ports = IntStream.rangeClosed(1, device.portCount())
                .mapToObj(context::port)
                .toList();
    }

    Map<String, Object> values() {
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("node", node);
        values.put("device", device.device());
        values.put("hca_id", device.name());
        Iterables.concat(identity(), limits()).forEach(field -> values.put(field.name, field.value));
        values.put(
                "ports",
                IntStream.range(0, ports.size()).mapToObj(this::portValues).toList());
        return values;
    }

    private Map<String, Object> portValues(int index) {
        PortInfo port = ports.get(index);
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("port", index + 1);
        Iterables.concat(status(port), limits(port)).forEach(field -> values.put(field.name, field.value));
        values.put("gids", port.gids());
        return values;
    }

    void print(boolean verbose, PrintWriter out) {
        out.println("hca_id:\t" + device.name());
        Iterables.concat(identity(), verbose ? limits() : List.of()).forEach(field -> out.println(line(1, field)));
        for (int index = 0; index < ports.size(); index++) {
            PortInfo port = ports.get(index);
            out.println("\t\tport:\t" + (index + 1));
            Iterables.concat(status(port), verbose ? limits(port) : List.of())
                    .forEach(field -> out.println(line(3, field)));
            for (int gid = 0; gid < port.gids().size(); gid++) {
                String kind = port.linkLayer() == LinkLayer.ETHERNET ? ", RoCE v2" : "";
                out.println(line(
                        3,
                        plain(
                                String.format(Locale.ROOT, "GID[%3d]", gid),
                                port.gids().get(gid) + kind)));
            }
        }
    }

    private static String line(int indent, Field field) {
        String label = field.name + ":";
        int tabs = TABS_TO_VALUE - (indent > 1 ? 1 : 0) - label.length() / TAB_WIDTH;
        return "\t".repeat(indent) + label + "\t".repeat(Math.max(1, tabs)) + field.text;
    }

    private List<Field> identity() {
        return List.of(
                plain("fw_ver", device.firmwareVersion()),
                plain("node_guid", Spelling.guid(device.nodeGuid())),
                new Field("vendor_id", device.vendorId(), String.format("0x%04x", device.vendorId())),
                plain("vendor_part_id", device.vendorPartId()),
                new Field("hw_ver", device.hardwareVersion(), String.format("0x%X", device.hardwareVersion())),
                plain("phys_port_cnt", device.portCount()));
    }

    /** The 64-bit values are strings, since JSON's numbers would round them. */
    private List<Field> limits() {
        return List.of(
                plain("max_mr_size", hex(device.maxMrSize())),
                plain("page_size_cap", hex(device.pageSizeCap())),
                plain("max_qp", device.maxQp()),
                plain("max_qp_wr", device.maxQpWr()),
                plain("max_sge", device.maxSge()),
                plain("max_sge_rd", device.maxReadSge()),
                plain("max_cq", device.maxCq()),
                plain("max_cqe", device.maxCqe()),
                plain("max_mr", device.maxMr()),
                plain("max_pd", device.maxPd()),
                plain("max_qp_rd_atom", device.maxQpRdAtomic()),
                plain("max_qp_init_rd_atom", device.maxQpInitRdAtomic()),
                plain("max_mw", device.maxMw()),
                plain("max_mcast_grp", device.maxMulticastGroups()),
                plain("max_mcast_qp_attach", device.maxMulticastQpAttach()),
                plain("max_ah", device.maxAh()),
                plain("max_srq", device.maxSrq()),
                plain("max_srq_wr", device.maxSrqWr()),
                plain("max_srq_sge", device.maxSrqSge()),
                plain("max_fast_reg_page_list_len", device.maxFastRegisterPages()),
                plain("max_pkeys", device.maxPkeys()),
                plain("local_ca_ack_delay", device.localCaAckDelay()),
                names("qp_types", device.qpTypes()),
                names("operations", device.operations()));
    }

    private static List<Field> status(PortInfo port) {
        String state = port.state().name();
        return List.of(
                new Field("state", state, "PORT_" + state + " (" + code(port.state()) + ")"),
                mtu("max_mtu", port.maxMtu()),
                mtu("active_mtu", port.activeMtu()),
                plain("port_lid", port.lid()),
                plain("link_layer", Spelling.linkLayer(port.linkLayer())),
                plain("ip", port.ip()),
                plain("vlan", port.vlan()));
    }

    private static List<Field> limits(PortInfo port) {
        return List.of(
                new Field("max_msg_sz", port.maxMessageSize(), hex(port.maxMessageSize())),
                plain("pkey_tbl_len", port.pkeys().size()),
                plain("gid_tbl_len", port.gids().size()));
    }

    /** As {@code ibv_port_state}. */
    private static int code(PortInfo.State state) {
        return switch (state) {
            case NOP, UNKNOWN -> 0;
            case DOWN -> 1;
            case INIT -> 2;
            case ARMED -> 3;
            case ACTIVE -> 4;
        };
    }

    /** {@code ibv_mtu} counts from 1 for 256 bytes. */
    private static Field mtu(String name, int bytes) {
        return new Field(name, bytes, bytes + " (" + Integer.numberOfTrailingZeros(bytes / 128) + ")");
    }

    private static Field names(String name, Set<? extends Enum<?>> constants) {
        List<String> names = constants.stream().map(Enum::name).sorted().toList();
        return new Field(name, names, String.join("\n" + "\t".repeat(1 + TABS_TO_VALUE), names));
    }

    private static Field plain(String name, Object value) {
        return new Field(name, value, value.toString());
    }

    private static String hex(long value) {
        return "0x" + Long.toHexString(value);
    }
}
