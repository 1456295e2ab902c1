package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Access;

/** A row of bits in a WQE, each of which stands for one {@link Access} right. */
final class Rights {
    private final Field row;
    private final int[] rights;

    /** The rights are those of the lowest bit and of each one above it. */
    Rights(int at, int lowest, int... rights) {
        this.row = new Field(at, lowest, rights.length);
        this.rights = rights;
    }

    int get(ByteBuf bytes) {
        int access = 0;
        for (int bit = 0, bits = row.get(bytes); bit < rights.length; bit++) {
            access |= (bits >>> bit & 1) == 0 ? 0 : rights[bit];
        }
        return access;
    }

    void set(ByteBuf bytes, int access) {
        int bits = 0;
        for (int bit = 0; bit < rights.length; bit++) {
            bits |= (access & rights[bit]) == 0 ? 0 : 1 << bit;
        }
        row.set(bytes, bits);
    }
}
