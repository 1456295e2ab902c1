package io.verbsim.wire;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** Ethernet addresses, held in the low 48 bits of a long. The fabric has no ARP: a MAC follows from its IP address. */
public final class Mac {
    public static final int LENGTH = 6;
    private static final long LOCALLY_ADMINISTERED = 0x0200L << 32;
    private static final long IPV4_MULTICAST = 0x01_00_5e_00_00_00L;
    private static final long GROUP_BIT = 1L << 40;

    private Mac() {}

    /** 02:00 and the address for a host; the mapping of RFC 1112 for a group. */
    public static long ofIpv4(int address) {
        return address >>> 28 == 0xe
                ? IPV4_MULTICAST | (address & 0x7f_ffff)
                : LOCALLY_ADMINISTERED | Integer.toUnsignedLong(address);
    }

    public static boolean isMulticast(long mac) {
        return (mac & GROUP_BIT) != 0;
    }

    public static long get(ByteBuf buffer, int index) {
        return (long) buffer.getUnsignedShort(index) << 32 | buffer.getUnsignedInt(index + Short.BYTES);
    }

    public static void set(ByteBuf buffer, int index, long mac) {
        buffer.setShort(index, (int) (mac >>> 32)).setInt(index + Short.BYTES, (int) mac);
    }

    public static String format(long mac) {
        byte[] bytes = ByteBuffer.allocate(Long.BYTES).putLong(mac).array();
        return HexFormat.ofDelimiter(":").formatHex(bytes, Long.BYTES - LENGTH, Long.BYTES);
    }
}
