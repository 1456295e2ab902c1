package io.verbsim.agent.device.format;

import io.verbsim.agent.memory.Access;
import java.util.Map;

/** The bit that a WQE or a table entry has for each {@link Access} right that it can express. */
public record RightsBits(Map<Integer, Integer> bitByRight) {
    public int encode(int access) {
        int bits = 0;
        for (Map.Entry<Integer, Integer> right : bitByRight.entrySet()) {
            bits |= (access & right.getKey()) == 0 ? 0 : right.getValue();
        }
        return bits;
    }

    public int decode(int bits) {
        int access = 0;
        for (Map.Entry<Integer, Integer> right : bitByRight.entrySet()) {
            access |= (bits & right.getValue()) == 0 ? 0 : right.getKey();
        }
        return access;
    }
}
