package io.verbsim.agent.uverbs;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.verbs.Node;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.wire.Bth;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.HexFormat;

/** The files under {@code /sys} by which libibverbs finds a device and its addresses: a path and a value a line. */
final class Sysfs {
    private static final int UVERBS_ABI_VERSION = 6;

    /** The number of {@code /dev/zero}, which is what the library opens in place of the device file. */
    private static final String DEVICE_NUMBER = "1:5";

    private Sysfs() {}

    static String of(Node node, UserAbi abi) {
        DeviceAttr device = node.queryDevice();
        PortAddress port = node.port().address();
        String verbs = "class/infiniband_verbs/";
        String card = "class/infiniband/" + device.getName() + "/";
        return Joiner.on('\n')
                .withKeyValueSeparator('=')
                .join(ImmutableMap.builder()
                        .put(verbs + "abi_version", UVERBS_ABI_VERSION)
                        .put(verbs + "uverbs0/abi_version", abi.version())
                        .put(verbs + "uverbs0/dev", DEVICE_NUMBER)
                        .put(verbs + "uverbs0/ibdev", device.getName())
                        .put(card + "device/modalias", abi.modalias())
                        .put(card + "fw_ver", device.getFwVer())
                        .put(card + "node_type", "1: CA")
                        .put(card + "node_guid", groups(port.guid()))
                        .put(
                                card + "ports/1/gids/0",
                                groups(port.gid().high()) + ":"
                                        + groups(port.gid().low()))
                        .put(
                                card + "ports/1/gid_attrs/types/0",
                                port.linkLayer() == LinkLayer.ETHERNET ? "RoCE v2" : "IB/RoCE v1")
                        .put(card + "ports/1/pkeys/0", "0x" + Integer.toHexString(Bth.DEFAULT_PARTITION_KEY))
                        .buildOrThrow());
    }

    private static String groups(long value) {
        return String.join(":", Splitter.fixedLength(4).split(HexFormat.of().toHexDigits(value)));
    }
}
