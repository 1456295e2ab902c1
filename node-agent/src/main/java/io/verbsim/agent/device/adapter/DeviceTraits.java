package io.verbsim.agent.device.adapter;

import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.LinkLayer;
import java.util.Set;

/**
 * What the rest of a node must know of its device, beyond the limits that applications can query.
 *
 * @param iwarp whether it speaks iWARP, in which case its QPs have an {@link AdapterQp#iwarp}
 * @param flushesByItself whether a QP that fails flushes its queues without waiting to be moved to ERR
 * @param linkLayers those that its port can be on
 * @param firstQpNumber the lowest number that an ordinary QP may have
 * @param lastNumber the highest QP or PD number that its rings can hold
 * @param shortReceive the status of a UD or UC receive that is too small for its message
 * @param missingQpType how it refuses a type of QP that it lacks
 * @param missingVerb how it refuses SRQs, address handles and multicast if it lacks them
 */
public record DeviceTraits(
        boolean iwarp,
        boolean flushesByItself,
        Set<LinkLayer> linkLayers,
        int firstQpNumber,
        int lastNumber,
        WcStatus shortReceive,
        ErrorNumber missingQpType,
        ErrorNumber missingVerb) {
    /** InfiniBand's numbers have 24 bits, of which the top one has a meaning of its own. */
    public static final int LAST_NUMBER = (1 << 23) - 1;

    /** A card for InfiniBand or RoCE. */
    public static DeviceTraits infiniband(
            boolean flushesByItself, Set<LinkLayer> linkLayers, int firstQpNumber, WcStatus shortReceive) {
        ErrorNumber missing = ErrorNumber.ERROR_NUMBER_EOPNOTSUPP;
        return new DeviceTraits(
                false, flushesByItself, linkLayers, firstQpNumber, LAST_NUMBER, shortReceive, missing, missing);
    }
}
