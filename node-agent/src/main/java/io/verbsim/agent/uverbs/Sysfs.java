package io.verbsim.agent.uverbs;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.transport.Stat;
import io.verbsim.agent.transport.Stats;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Node;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.PortAttr;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Bth;
import io.verbsim.wire.Gid;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Mac;
import io.verbsim.wire.PortAddress;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** The device's files under {@code /sys} and {@code /dev}, by their paths from the root. */
final class Sysfs {
    private static final int UVERBS_ABI_VERSION = 6;
    private static final int UMAD_ABI_VERSION = 5;
    private static final int UCMA_ABI_VERSION = 4;
    /** The name under which the library shows the node's address. */
    private static final String INTERFACE = "rdma0";

    /** The number of {@code /dev/zero}, which is what the library opens in place of the device file. */
    private static final String DEVICE_NUMBER = "1:5";

    /** InfiniBand counts data in words of four bytes. */
    private static final int WORD = 4;

    /** The standard counters of faults that a simulated link does not have. */
    private static final List<String> NEVER_COUNTED = List.of(
            "VL15_dropped",
            "excessive_buffer_overrun_errors",
            "link_error_recovery",
            "local_link_integrity_errors",
            "port_rcv_constraint_errors",
            "port_rcv_remote_physical_errors",
            "port_rcv_switch_relay_errors",
            "port_xmit_constraint_errors",
            "symbol_error");

    private final Node node;
    private final UserAbi abi;

    /** The files whose values change. */
    private final Map<String, Supplier<Object>> live = new LinkedHashMap<>();

    private final String card;

    Sysfs(Node node, UserAbi abi) {
        this.node = node;
        this.abi = abi;
        card = "sys/class/infiniband/" + node.queryDevice().getName() + "/";
        String port = card + "ports/1/";
        Stats stats = node.port().stats();
        live.put(port + "state", () -> node.port().isUp() ? "4: ACTIVE" : "1: DOWN");
        live.put(port + "phys_state", () -> node.port().isUp() ? "5: LinkUp" : "2: Polling");
        for (Stat stat : EnumSet.range(Stat.PORT_XMIT_PACKETS, Stat.LINK_DOWNED)) {
            int unit = stat == Stat.PORT_XMIT_DATA || stat == Stat.PORT_RCV_DATA ? WORD : 1;
            live.put(port + "counters/" + Ascii.toLowerCase(stat.name()), () -> stats.get(stat) / unit);
        }
        hardwareCounters(stats).forEach((name, value) -> live.put(port + "hw_counters/" + name, value));
    }

    /** A path and a value a line. The value is left out if it changes. */
    String list() {
        DeviceAttr device = node.queryDevice();
        PortAttr attributes = node.queryPort(Node.PORT_NUMBER);
        PortAddress address = node.port().address();
        boolean ethernet = address.linkLayer() == LinkLayer.ETHERNET;
        String verbs = "sys/class/infiniband_verbs/";
        String port = card + "ports/1/";
        ImmutableMap.Builder<String, Object> files = ImmutableMap.<String, Object>builder()
                .put("dev/infiniband/rdma_cm", DEVICE_NUMBER)
                .put("dev/infiniband/uverbs0", DEVICE_NUMBER)
                .put("sys/class/infiniband_mad/abi_version", UMAD_ABI_VERSION)
                .put(verbs + "abi_version", UVERBS_ABI_VERSION)
                .put(verbs + "uverbs0/abi_version", abi.version())
                .put(verbs + "uverbs0/dev", DEVICE_NUMBER)
                .put(verbs + "uverbs0/ibdev", device.getName())
                .put(card + "device/modalias", abi.modalias())
                .put(card + "device/vendor", hex(abi.pciVendor(), 4))
                .put(card + "device/device", hex(device.getVendorPartId(), 4))
                .put(card + "device/numa_node", -1)
                .put(card + "fw_ver", device.getFwVer())
                .put(card + "hca_type", "MT" + device.getVendorPartId())
                .put(card + "hw_rev", Integer.toHexString(device.getHwVer()))
                .put(card + "node_desc", "verbsim " + device.getName())
                .put(card + "node_type", "1: CA")
                .put(card + "node_guid", groups(address.guid()))
                .put(card + "sys_image_guid", groups(address.guid()))
                .put(port + "cap_mask", hex(Queries.portCapabilities(ethernet), 8))
                .put(port + "lid", hex(address.lid(), 1))
                .put(port + "lid_mask_count", 0)
                .put(port + "link_layer", ethernet ? "Ethernet" : "InfiniBand")
                .put(port + "pkeys/0", hex(Bth.DEFAULT_PARTITION_KEY, 4))
                .put(port + "rate", ethernet ? "40 Gb/sec (4X QDR)" : "56 Gb/sec (4X FDR)")
                .put(port + "sm_lid", hex(0, 1))
                .put(port + "sm_sl", 0);
        for (int index = 0; index < Queries.GID_TABLE_LENGTH; index++) {
            Gid gid = index < attributes.getGidsCount() ? address.gid() : new Gid(0, 0);
            files.put(port + "gids/" + index, groups(gid.high()) + ":" + groups(gid.low()))
                    .put(port + "gid_attrs/types/" + index, ethernet ? "RoCE v2" : "IB/RoCE v1");
        }
        String net = "sys/class/net/" + INTERFACE + "/";
        files.put("sys/class/misc/rdma_cm/abi_version", UCMA_ABI_VERSION)
                .put(card + "device/net/" + INTERFACE + "/dev_port", 0)
                .put(net + "address", Mac.format(Mac.ofIpv4(address.ipv4())))
                .put(net + "device/infiniband/" + device.getName() + "/node_guid", groups(address.guid()))
                .put(net + "operstate", "up");
        for (int index = 0; ethernet && index < attributes.getGidsCount(); index++) {
            files.put(port + "gid_attrs/ndevs/" + index, INTERFACE);
        }
        NEVER_COUNTED.forEach(name -> files.put(port + "counters/" + name, 0));
        live.keySet().forEach(path -> files.put(path, ""));
        return Joiner.on('\n').withKeyValueSeparator('=').join(files.buildOrThrow());
    }

    /** The value that a file which changes has now. */
    String read(String path) {
        Supplier<Object> value = live.get(path);
        if (value == null) {
            throw Refused.invalid(UverbsCause.MALFORMED_COMMAND, "the device has no file %s", Checks.quoted(path));
        }
        return value.get() + "\n";
    }

    /** The names are those of mlx4's diagnostic counters, and mlx5's for DCQCN. Most count the completions that had one status. */
    private static Map<String, Supplier<Object>> hardwareCounters(Stats stats) {
        Map<String, Supplier<Object>> counters = new TreeMap<>();
        Map<String, WcStatus> statuses = Map.of(
                "lle", WcStatus.WC_STATUS_LOC_LEN_ERR,
                "lqpoe", WcStatus.WC_STATUS_LOC_QP_OP_ERR,
                "lpe", WcStatus.WC_STATUS_LOC_PROT_ERR,
                "wrfe", WcStatus.WC_STATUS_WR_FLUSH_ERR,
                "rire", WcStatus.WC_STATUS_REM_INV_REQ_ERR);
        statuses.forEach((name, status) -> counters.put(
                "rq_num_" + name, () -> stats.work().receiveCompletions.get(status)));
        ImmutableMap.<String, WcStatus>builder()
                .putAll(statuses)
                .put("mwbe", WcStatus.WC_STATUS_MW_BIND_ERR)
                .put("bre", WcStatus.WC_STATUS_BAD_RESP_ERR)
                .put("rae", WcStatus.WC_STATUS_REM_ACCESS_ERR)
                .put("roe", WcStatus.WC_STATUS_REM_OP_ERR)
                .put("tree", WcStatus.WC_STATUS_RETRY_EXC_ERR)
                .put("rree", WcStatus.WC_STATUS_RNR_RETRY_EXC_ERR)
                .buildOrThrow()
                .forEach((name, status) -> counters.put(
                        "sq_num_" + name, () -> stats.work().sendCompletions.get(status)));
        Map.of(
                        "rq_num_rae", Stat.RESP_REMOTE_ACCESS_ERRORS,
                        "rq_num_rnr", Stat.OUT_OF_BUFFER,
                        "sq_num_rnr", Stat.RNR_NAK_RETRY_ERR,
                        "rq_num_oos", Stat.OUT_OF_SEQUENCE,
                        "sq_num_oos", Stat.PACKET_SEQ_ERR)
                .forEach((name, stat) -> counters.put(name, () -> stats.get(stat)));
        EnumSet.range(Stat.NP_ECN_MARKED_ROCE_PACKETS, Stat.RP_CNP_IGNORED)
                .forEach(stat -> counters.put(Ascii.toLowerCase(stat.name()), () -> stats.get(stat)));
        return counters;
    }

    private static String hex(int value, int digits) {
        return "0x" + Strings.padStart(Integer.toHexString(value), digits, '0');
    }

    private static String groups(long value) {
        return String.join(":", Splitter.fixedLength(4).split(HexFormat.of().toHexDigits(value)));
    }
}
