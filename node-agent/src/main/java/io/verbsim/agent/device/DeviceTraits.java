package io.verbsim.agent.device;

import io.verbsim.v1.ErrorNumber;
import io.verbsim.wire.LinkLayer;
import java.util.Set;

/**
 * What the rest of a node must know of its device, beyond the limits that applications can query.
 *
 * @param iwarp whether it speaks iWARP, in which case its QPs have a {@link DriverQp#iwarp}
 * @param linkLayers those that its port can be on
 * @param lastNumber the highest QP or PD number that its rings can hold
 * @param missingQpType how it refuses a type of QP that it lacks
 * @param missingVerb how it refuses SRQs, address handles and multicast if it lacks them
 */
public record DeviceTraits(
        boolean iwarp, Set<LinkLayer> linkLayers, int lastNumber, ErrorNumber missingQpType, ErrorNumber missingVerb) {

    /** A card for InfiniBand and RoCE. Its QP numbers have 24 bits, of which the top one has a meaning of its own. */
    public static final DeviceTraits USUAL = new DeviceTraits(
            false,
            Set.of(LinkLayer.values()),
            (1 << 23) - 1,
            ErrorNumber.ERROR_NUMBER_EOPNOTSUPP,
            ErrorNumber.ERROR_NUMBER_EOPNOTSUPP);
}
