package io.verbsim.sdk;

import io.verbsim.v1.AhAttr;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where packets go, as {@code ibv_ah_attr}. {@link Node#address}, {@link PortInfo#address} and {@link Endpoint#address}
 * give the right one for either link layer. It is immutable: each method that sets something returns a copy.
 */
public final class AddressVector {
    final AhAttr wire;

    AddressVector(AhAttr wire) {
        this.wire = wire;
    }

    /** The way to an Ethernet port or to a multicast group, whose GID is written as an IPv6 address. */
    public static AddressVector ofGid(String gid) {
        return new AddressVector(AhAttr.newBuilder().setDgid(gid).build());
    }

    /** The way to an InfiniBand port. */
    public static AddressVector ofLid(int lid) {
        return new AddressVector(
                AhAttr.newBuilder().setDlid(Values.count("LID", lid)).build());
    }

    static AddressVector of(String gid, int lid) {
        return lid == 0 ? ofGid(gid) : ofLid(lid);
    }

    /** Sets the destination GID. On InfiniBand that asks for a GRH. */
    public AddressVector gid(String gid) {
        return new AddressVector(wire.toBuilder().setDgid(gid).build());
    }

    public Optional<String> gid() {
        return Values.optional(wire.getDgid());
    }

    /** Zero if there is none. */
    public int lid() {
        return wire.getDlid();
    }

    public AddressVector sourceGidIndex(int value) {
        return new AddressVector(
                wire.toBuilder().setSgidIndex(Values.count("GID index", value)).build());
    }

    public int sourceGidIndex() {
        return wire.getSgidIndex();
    }

    /** Zero, the default, means 64. */
    public AddressVector hopLimit(int value) {
        return new AddressVector(
                wire.toBuilder().setHopLimit(Values.count("hop limit", value)).build());
    }

    public int hopLimit() {
        return wire.getHopLimit();
    }

    public AddressVector trafficClass(int value) {
        return new AddressVector(wire.toBuilder()
                .setTrafficClass(Values.count("traffic class", value))
                .build());
    }

    public int trafficClass() {
        return wire.getTrafficClass();
    }

    public AddressVector flowLabel(int value) {
        return new AddressVector(
                wire.toBuilder().setFlowLabel(Values.count("flow label", value)).build());
    }

    public int flowLabel() {
        return wire.getFlowLabel();
    }

    public AddressVector serviceLevel(int value) {
        return new AddressVector(
                wire.toBuilder().setSl(Values.count("service level", value)).build());
    }

    public int serviceLevel() {
        return wire.getSl();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AddressVector that && wire.equals(that.wire);
    }

    @Override
    public int hashCode() {
        return wire.hashCode();
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
