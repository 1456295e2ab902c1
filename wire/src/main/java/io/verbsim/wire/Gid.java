package io.verbsim.wire;

import io.netty.util.NetUtil;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A 128-bit global identifier, as its two big-endian halves. */
public record Gid(long high, long low) {
    public static final int LENGTH = 16;
    public static final long LINK_LOCAL_PREFIX = 0xfe80_0000_0000_0000L;
    private static final long IPV4_MAPPED = 0xffffL << 32;

    /** The RoCEv2 GID of an IPv4 address. */
    public static Gid ofIpv4(int address) {
        return new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(address));
    }

    /** The default GID of an InfiniBand port. */
    public static Gid ofGuid(long guid) {
        return new Gid(LINK_LOCAL_PREFIX, guid);
    }

    /** Reads an IPv6 address, or an IPv4 address, which stands for its mapped form. */
    public static Optional<Gid> parse(String text) {
        return Optional.ofNullable(NetUtil.createByteArrayFromIpAddressString(text))
                .map(ByteBuffer::wrap)
                .map(bytes -> bytes.remaining() == LENGTH
                        ? new Gid(bytes.getLong(), bytes.getLong())
                        : ofIpv4(bytes.getInt()));
    }

    public boolean isIpv4() {
        return high == 0 && low >>> 32 == 0xffff;
    }

    public int ipv4() {
        return (int) low;
    }

    public boolean isMulticast() {
        return isIpv4() ? ipv4() >>> 28 == 0xe : high >>> 56 == 0xff;
    }

    @Override
    public String toString() {
        if (isIpv4()) {
            return "::ffff:" + NetUtil.intToIpAddress(ipv4());
        }
        return NetUtil.bytesToIpAddress(
                ByteBuffer.allocate(LENGTH).putLong(high).putLong(low).array());
    }
}
