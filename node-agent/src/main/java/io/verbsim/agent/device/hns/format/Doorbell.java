package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.memory.AddressSpace;

/** The commands that a driver writes to the doorbell page, each as one little-endian 64-bit word. */
public enum Doorbell {
    SEND(0, 0xffff),
    RECEIVE(1, 0xffff),
    SHARED_RECEIVE(2, 0xffff),
    CQ_CONSUMED(3, 0xff_ffff),
    CQ_ARM(4, 0xff_ffff);

    /** Where the one doorbell lies in the page. */
    public static final int OFFSET = 0x230;

    /** In place of the address of a memory record, for a queue that has none. */
    public static final long NO_RECORD = 0;

    /** Events are numbered, so that one request fires only once. */
    public static final int FIRST_SEQUENCE = 1;

    private static final int QUEUE_MASK = 0xff_ffff;
    private static final int COMMAND_SHIFT = 24;
    private static final int COMMAND_MASK = 0xf;
    private static final int SERVICE_LEVEL_SHIFT = 48;
    private static final int SERVICE_LEVEL_MASK = 7;
    private static final long SOLICITED_ONLY = 1L << 56;
    private static final int SEQUENCE_SHIFT = 57;
    private static final int SEQUENCE_MASK = 3;

    private final int command;
    private final int counterMask;

    Doorbell(int command, int counterMask) {
        this.command = command;
        this.counterMask = counterMask;
    }

    public static long send(int qpNumber, int head, int serviceLevel) {
        return SEND.of(qpNumber, head) | (long) (serviceLevel & SERVICE_LEVEL_MASK) << SERVICE_LEVEL_SHIFT;
    }

    public static long consumed(int cqNumber, int consumer) {
        return CQ_CONSUMED.of(cqNumber, consumer) | (long) FIRST_SEQUENCE << SEQUENCE_SHIFT;
    }

    public static long arm(CqLayout cq, int consumer, boolean solicitedOnly, int sequence) {
        return CQ_ARM.of(cq.number(), consumer & (2 * cq.ring().slots() - 1))
                | (solicitedOnly ? SOLICITED_ONLY : 0)
                | (long) (sequence & SEQUENCE_MASK) << SEQUENCE_SHIFT;
    }

    public static boolean isSolicitedOnly(long word) {
        return (word & SOLICITED_ONLY) != 0;
    }

    public static boolean hasSequence(long word, int sequence) {
        return (word >>> SEQUENCE_SHIFT & SEQUENCE_MASK) == (sequence & SEQUENCE_MASK);
    }

    public static int queueOf(long word) {
        return (int) word & QUEUE_MASK;
    }

    public long of(int queue, int counter) {
        return (long) wrap(counter) << Integer.SIZE | command << COMMAND_SHIFT | (queue & QUEUE_MASK);
    }

    public boolean isCommandOf(long word) {
        return (word >>> COMMAND_SHIFT & COMMAND_MASK) == command;
    }

    public int counter(long word) {
        return wrap((int) (word >>> Integer.SIZE));
    }

    /** As many bits of a counter as this command, or its record, carries. */
    public int wrap(int counter) {
        return counter & counterMask;
    }

    public void writeRecord(AddressSpace rings, long address, int counter) {
        rings.writeInt(address, Integer.reverseBytes(wrap(counter)));
    }

    public int readRecord(AddressSpace rings, long address) {
        return wrap(Integer.reverseBytes(rings.readInt(address)));
    }
}
