package io.verbsim.fabric.fault;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.Opcode.Extension;
import io.verbsim.wire.iwarp.Ddp;
import io.verbsim.wire.iwarp.RdmapOpcode;
import io.verbsim.wire.mad.CmMessage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One of the kinds of frame that an opcode selector can tell apart.
 *
 * @param names all that select it, in {@linkplain #normal normal form}
 */
record PacketKind(Service service, Set<String> names) {
    /** What carries it. */
    enum Service {
        RC,
        UC,
        UD,
        GSI,
        IWARP
    }

    static final PacketKind NAK = kind(Service.RC, "RC_ACKNOWLEDGE", "ACKNOWLEDGE", "NAK");
    static final PacketKind RNR_NAK = kind(Service.RC, "RC_ACKNOWLEDGE", "ACKNOWLEDGE", "NAK", "RNR_NAK");
    static final PacketKind TCP_ACK = kind(Service.IWARP, "TCP_ACK", "ACK");
    static final PacketKind SYN = kind(Service.IWARP, "SYN", "CM");
    static final PacketKind FIN = kind(Service.IWARP, "FIN", "CM");
    static final PacketKind RST = kind(Service.IWARP, "RST", "CM");
    static final PacketKind MPA_REQUEST = kind(Service.IWARP, "MPA_REQUEST", "CM");
    static final PacketKind MPA_REPLY = kind(Service.IWARP, "MPA_REPLY", "CM");

    private static final Map<Opcode, PacketKind> OF_BTH = Maps.toMap(List.of(Opcode.values()), PacketKind::name);
    private static final Map<RdmapOpcode, PacketKind> OF_RDMAP =
            Maps.toMap(List.of(RdmapOpcode.values()), PacketKind::name);
    private static final Map<CmMessage, PacketKind> OF_CM =
            Maps.toMap(List.of(CmMessage.values()), message -> kind(Service.GSI, "CM", "CM_" + message));

    private static final List<PacketKind> ALL = Stream.of(
                    OF_BTH.values(),
                    OF_RDMAP.values(),
                    OF_CM.values(),
                    List.of(NAK, RNR_NAK, TCP_ACK, SYN, FIN, RST, MPA_REQUEST, MPA_REPLY))
            .flatMap(Collection::stream)
            .toList();

    /** For RC_ACKNOWLEDGE, the kind of one that is no NAK. */
    static PacketKind of(Opcode opcode) {
        return Objects.requireNonNull(OF_BTH.get(opcode));
    }

    static PacketKind of(RdmapOpcode opcode) {
        return Objects.requireNonNull(OF_RDMAP.get(opcode));
    }

    static PacketKind of(CmMessage message) {
        return Objects.requireNonNull(OF_CM.get(message));
    }

    /** The kinds that a name selects, which are none if it is unknown. */
    static List<PacketKind> named(String name) {
        String normal = normal(name);
        return ALL.stream().filter(kind -> kind.names.contains(normal)).toList();
    }

    /** The specification, libibverbs and Wireshark spell the same things differently. */
    private static String normal(String name) {
        return Ascii.toUpperCase(name.strip())
                .replaceAll("[- ]", "_")
                .replace("RDMA_", "")
                .replace("ATOMIC_ACKNOWLEDGE", "ATOMIC_ACK")
                .replace("ATOMIC_FETCH_AND_ADD", "FETCH_ADD")
                .replace("ATOMIC_CMP_AND_SWP", "COMPARE_SWAP")
                .replace("IMMEDIATE", "IMM")
                .replace("INVALIDATE", "INV");
    }

    private static PacketKind name(Opcode opcode) {
        String bare = opcode.name().substring("RC_".length());
        String family = opcode.operation().name();
        List<String> names = new ArrayList<>(List.of(opcode.name(), bare, family, opcode.service() + "_" + family));
        if (opcode.has(Extension.IMMEDIATE)) {
            names.add(family + "_WITH_IMM");
        } else if (opcode.has(Extension.IETH)) {
            names.add("SEND_WITH_INV");
        } else if (opcode == Opcode.RC_ACKNOWLEDGE) {
            names.add("ACK");
        }
        return kind(Service.valueOf(opcode.service().name()), names.toArray(String[]::new));
    }

    private static PacketKind name(RdmapOpcode opcode) {
        if (opcode == RdmapOpcode.READ_REQUEST) {
            return kind(Service.IWARP, opcode.name(), "READ");
        }
        if (!opcode.isTagged() && opcode.queue() == Ddp.SEND_QUEUE) {
            return kind(Service.IWARP, opcode.name(), "SEND", opcode.invalidates() ? "SEND_WITH_INV" : "SEND");
        }
        return kind(Service.IWARP, opcode.name());
    }

    private static PacketKind kind(Service service, String... names) {
        return new PacketKind(
                service, Stream.of(names).map(PacketKind::normal).collect(Collectors.toUnmodifiableSet()));
    }
}
