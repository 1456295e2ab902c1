package io.verbsim.agent.device.mlx4.format;

/**
 * The word that arms a CQ. In the doorbell record it ends in the consumer index, and in the doorbell in the CQ number.
 * Its sequence number counts events, so that one request fires only once.
 */
public final class ArmWord {
    /** Where the arm doorbell lies in the doorbell page. It has 64 bits: this word, and then the consumer index. */
    public static final int DOORBELL = 0x20;

    public static final int FIRST_SEQUENCE = 1;

    private static final int SEQUENCE_SHIFT = 28;
    private static final int SEQUENCE_MASK = 3;
    private static final int COMMAND_SHIFT = 24;
    private static final int SOLICITED = 1;
    private static final int ANY = 2;
    private static final int OPERAND_MASK = 0xff_ffff;

    private ArmWord() {}

    public static int of(int sequence, boolean solicitedOnly, int operand) {
        return (sequence & SEQUENCE_MASK) << SEQUENCE_SHIFT
                | (solicitedOnly ? SOLICITED : ANY) << COMMAND_SHIFT
                | (operand & OPERAND_MASK);
    }

    public static long doorbell(int sequence, boolean solicitedOnly, int cqNumber, int consumer) {
        return (long) of(sequence, solicitedOnly, cqNumber) << Integer.SIZE | (consumer & OPERAND_MASK);
    }

    /** The consumer index, modulo 2^24, when the driver armed the CQ. */
    public static int consumer(long doorbell) {
        return (int) doorbell & OPERAND_MASK;
    }

    public static int cqNumber(long doorbell) {
        return (int) (doorbell >>> Integer.SIZE) & OPERAND_MASK;
    }

    /** Whether the word is a request of that kind for the event with this sequence number. */
    public static boolean asks(int word, int sequence, boolean solicitedOnly) {
        return (word & ~OPERAND_MASK) == of(sequence, solicitedOnly, 0);
    }
}
