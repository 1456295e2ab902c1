package io.verbsim.agent.ucma;

import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.Gid;
import io.verbsim.wire.PortAddress;

/** An IP address and a port, as a sockaddr. An IPv4 address is kept in its mapped form. */
record Address(int family, Gid ip, int port) {
    static final int AF_INET = 2;
    static final int AF_INET6 = 10;
    static final Address NONE = new Address(0, new Gid(0, 0), 0);

    /** That of a sockaddr_in6, which is the room that every struct has for an address. */
    private static final int LENGTH = 28;

    private static final int PORT = 2;
    private static final int IPV4 = 4;
    private static final int IPV6 = 8;
    private static final int LOOPBACK_NETWORK = 127;

    static Address ipv4(int ip, int port) {
        return new Address(AF_INET, Gid.ofIpv4(ip), port);
    }

    /** Gives {@link #NONE} for family zero, and refuses all other families but the two of IP. */
    static Address read(ByteBuf in) {
        ByteBuf bytes = in.readSlice(LENGTH);
        int family = bytes.getUnsignedShortLE(0);
        int port = bytes.getUnsignedShort(PORT);
        return switch (family) {
            case 0 -> NONE;
            case AF_INET -> ipv4(bytes.getInt(IPV4), port);
            case AF_INET6 -> new Address(family, new Gid(bytes.getLong(IPV6), bytes.getLong(IPV6 + Long.BYTES)), port);
            default ->
                throw Refused.invalid(
                        VerbsCause.BAD_VALUE, "the address has family %d, and must be AF_INET or AF_INET6", family);
        };
    }

    static Address readGiven(ByteBuf in) {
        Address address = read(in);
        if (address.family == 0) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "the address has no family, and must be AF_INET or AF_INET6");
        }
        return address;
    }

    void write(ByteBuf out) {
        int end = out.writerIndex() + LENGTH;
        out.writeShortLE(family).writeShort(port);
        if (family == AF_INET) {
            out.writeInt(ip.ipv4());
        } else {
            out.writeInt(0).writeLong(ip.high()).writeLong(ip.low());
        }
        out.writeZero(end - out.writerIndex());
    }

    Address at(int otherPort) {
        return new Address(family, ip, otherPort);
    }

    /** The wildcard of the same family. */
    Address any() {
        return new Address(family, family == AF_INET ? Gid.ofIpv4(0) : NONE.ip, 0);
    }

    /** rdma_cm treats a loopback address as it does a wildcard. */
    boolean isAny() {
        return family == AF_INET
                ? ip.ipv4() == 0 || ip.ipv4() >>> 24 == LOOPBACK_NETWORK
                : ip.high() == 0 && ip.low() >>> 1 == 0;
    }

    boolean is(PortAddress node) {
        return family == AF_INET && ip.ipv4() == node.ipv4();
    }

    String host() {
        return family == AF_INET ? NetUtil.intToIpAddress(ip.ipv4()) : ip.toString();
    }
}
