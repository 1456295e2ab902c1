package io.verbsim.agent.device.format;

import com.google.common.math.IntMath;

/** The rounding that ring geometry is made of. */
public final class Sizes {
    private Sizes() {}

    /** The least power of two that is not below the value; 1 for 0. */
    public static int powerOfTwo(int value) {
        return IntMath.ceilingPowerOfTwo(Math.max(1, value));
    }

    /** How many units it takes to hold the value. */
    public static int units(int value, int unit) {
        return (value + unit - 1) / unit;
    }

    /** Rounds up to a multiple of a power of two. */
    public static int align(int value, int alignment) {
        return (value + alignment - 1) & -alignment;
    }
}
