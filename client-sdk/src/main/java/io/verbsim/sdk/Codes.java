package io.verbsim.sdk;

import com.google.common.collect.Sets;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import io.verbsim.v1.AccessFlag;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CounterScope;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.EventType;
import io.verbsim.v1.FaultAction;
import io.verbsim.v1.IbPortState;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.NetworkHeader;
import io.verbsim.v1.PortLinkLayer;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Translates between an enum of the SDK and the protocol's enum whose constants have the same names. */
final class Codes<E extends Enum<E>> {
    static final Codes<Errno> ERRNO = new Codes<>(Errno.class, ErrorNumber.getDescriptor(), "ERROR_NUMBER_");
    static final Codes<Access> ACCESS = new Codes<>(Access.class, AccessFlag.getDescriptor(), "ACCESS_FLAG_");
    static final Codes<Operation> OPERATION = new Codes<>(Operation.class, WrOpcode.getDescriptor(), "WR_OPCODE_");
    static final Codes<Completion.Status> STATUS =
            new Codes<>(Completion.Status.class, WcStatus.getDescriptor(), "WC_STATUS_");
    static final Codes<Completion.Opcode> OPCODE =
            new Codes<>(Completion.Opcode.class, WcOpcode.getDescriptor(), "WC_OPCODE_");
    static final Codes<Completion.NetworkHeader> NETWORK_HEADER =
            new Codes<>(Completion.NetworkHeader.class, NetworkHeader.getDescriptor(), "NETWORK_HEADER_");
    static final Codes<QueuePair.Type> QP_TYPE = new Codes<>(QueuePair.Type.class, QpType.getDescriptor(), "QP_TYPE_");
    static final Codes<QueuePair.State> QP_STATE =
            new Codes<>(QueuePair.State.class, QpState.getDescriptor(), "QP_STATE_");
    static final Codes<PortInfo.State> PORT_STATE =
            new Codes<>(PortInfo.State.class, IbPortState.getDescriptor(), "IB_PORT_STATE_");
    static final Codes<LinkLayer> LINK_LAYER =
            new Codes<>(LinkLayer.class, PortLinkLayer.getDescriptor(), "PORT_LINK_LAYER_");
    static final Codes<TransportType> TRANSPORT =
            new Codes<>(TransportType.class, io.verbsim.v1.TransportType.getDescriptor(), "TRANSPORT_TYPE_");
    static final Codes<AsyncEvent.Type> EVENT =
            new Codes<>(AsyncEvent.Type.class, EventType.getDescriptor(), "EVENT_TYPE_");
    static final Codes<ConnectionEvent.Type> CM_EVENT =
            new Codes<>(ConnectionEvent.Type.class, CmEventType.getDescriptor(), "CM_EVENT_TYPE_");
    static final Codes<Counters.Scope> COUNTER_SCOPE =
            new Codes<>(Counters.Scope.class, CounterScope.getDescriptor(), "COUNTER_SCOPE_");
    static final Codes<Incident.Kind> INCIDENT =
            new Codes<>(Incident.Kind.class, IncidentKind.getDescriptor(), "INCIDENT_KIND_");

    static final Codes<FaultSpec.Action> FAULT_ACTION =
            new Codes<>(FaultSpec.Action.class, FaultAction.getDescriptor(), "FAULT_ACTION_");

    private static final String UNKNOWN = "UNKNOWN";

    private final Class<E> type;
    private final Map<E, Integer> numbers;
    private final Map<Integer, E> constants = new HashMap<>();

    private Codes(Class<E> type, EnumDescriptor wire, String prefix) {
        this.type = type;
        this.numbers = new EnumMap<>(type);
        for (E constant : EnumSet.allOf(type)) {
            EnumValueDescriptor value = wire.findValueByName(prefix + constant.name());
            if (value != null) {
                numbers.put(constant, value.getNumber());
                constants.put(value.getNumber(), constant);
            }
        }
    }

    int encode(E constant) {
        Integer number = numbers.get(Objects.requireNonNull(constant));
        if (number == null) {
            throw new IllegalArgumentException(type.getSimpleName() + "." + constant + " cannot be set.");
        }
        return number;
    }

    E decode(int number) {
        E constant = constants.get(number);
        return constant != null ? constant : Enum.valueOf(type, UNKNOWN);
    }

    /** Leaves out what only a newer server knows. */
    Set<E> decodeAll(List<Integer> wire) {
        return select(wire::contains);
    }

    int encodeBits(E[] flags) {
        int bits = 0;
        for (E flag : flags) {
            bits |= encode(flag);
        }
        return bits;
    }

    Set<E> decodeBits(int bits) {
        return select(bit -> (bits & bit) != 0);
    }

    private Set<E> select(Predicate<Integer> wanted) {
        return numbers.keySet().stream()
                .filter(constant -> wanted.test(encode(constant)))
                .collect(Sets.toImmutableEnumSet());
    }
}
