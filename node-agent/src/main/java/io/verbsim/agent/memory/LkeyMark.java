package io.verbsim.agent.memory;

/**
 * The high bits by which the lkey of a region differs from its rkey under the checker. The emulated cards have one
 * value for both, and so take either for the other. Verbs does not promise that.
 */
public final class LkeyMark {
    private static final int MASK = 0xf800_0000;
    private static final int MARK = 0x6800_0000;

    private LkeyMark() {}

    public static boolean isOn(int key) {
        return (key & MASK) == MARK;
    }

    /** A key that needs those bits for its index stays as it is. */
    static int add(int key) {
        return (key & MASK) == 0 ? key | MARK : key;
    }

    static int remove(int key) {
        return isOn(key) ? key ^ MARK : key;
    }
}
