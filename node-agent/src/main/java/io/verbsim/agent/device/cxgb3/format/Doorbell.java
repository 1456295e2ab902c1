package io.verbsim.agent.device.cxgb3.format;

/**
 * The words of the doorbell page. The QP doorbell is T3's. A real driver asks its kernel for the rest, so those words
 * are our own: a queue number in the low half, and a command or a count in the high half.
 */
public final class Doorbell {
    public static final int QP = 0;
    public static final int CQ = 8;

    /** For a QP: the driver has flushed it without being asked to. */
    public static final int FLUSHED = 1;

    /** For a CQ. Any other command is a number of slots to give back. */
    public static final int DISARM = -3;

    public static final int ARM_SOLICITED = -2;
    public static final int ARM_ANY = -1;

    private Doorbell() {}

    public static long of(int queue, int command) {
        return (long) command << Integer.SIZE | Integer.toUnsignedLong(queue);
    }

    /** Without the top bit, which marks a kernel QP. */
    public static int queueOf(long word) {
        return (int) word & Integer.MAX_VALUE;
    }

    public static int commandOf(long word) {
        return (int) (word >>> Integer.SIZE);
    }
}
