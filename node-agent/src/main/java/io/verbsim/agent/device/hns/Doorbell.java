package io.verbsim.agent.device.hns;

import io.verbsim.agent.memory.AddressSpace;

/** The commands that a driver writes to the doorbell page, each as one little-endian 64-bit word. */
enum Doorbell {
    SEND(0, 0xffff),
    RECEIVE(1, 0xffff),
    SHARED_RECEIVE(2, 0xffff),
    CQ_CONSUMED(3, 0xff_ffff),
    CQ_ARM(4, 0xff_ffff);

    /** In place of the address of a memory record, for a queue that has none. */
    static final long NO_RECORD = 0;

    /** Events are numbered, so that one request fires only once. */
    static final int FIRST_SEQUENCE = 1;

    private static final int QUEUE_MASK = 0xff_ffff;
    private static final int COMMAND_SHIFT = 24;
    private static final int ADDRESSEE_MASK = 0xfff_ffff;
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

    static long send(int qpNumber, int head, int serviceLevel) {
        return SEND.of(qpNumber, head) | (long) (serviceLevel & SERVICE_LEVEL_MASK) << SERVICE_LEVEL_SHIFT;
    }

    static long consumed(int cqNumber, int consumer) {
        return CQ_CONSUMED.of(cqNumber, consumer) | (long) FIRST_SEQUENCE << SEQUENCE_SHIFT;
    }

    static long arm(CqLayout cq, int consumer, boolean solicitedOnly, int sequence) {
        return CQ_ARM.of(cq.number(), consumer & (2 * cq.ring().slots() - 1))
                | (solicitedOnly ? SOLICITED_ONLY : 0)
                | (long) (sequence & SEQUENCE_MASK) << SEQUENCE_SHIFT;
    }

    static boolean isSolicitedOnly(long word) {
        return (word & SOLICITED_ONLY) != 0;
    }

    static boolean hasSequence(long word, int sequence) {
        return (word >>> SEQUENCE_SHIFT & SEQUENCE_MASK) == (sequence & SEQUENCE_MASK);
    }

    long of(int queue, int counter) {
        return (long) wrap(counter) << Integer.SIZE | command << COMMAND_SHIFT | (queue & QUEUE_MASK);
    }

    /** Whether the word is this command for this queue. */
    boolean is(long word, int queue) {
        return (word & ADDRESSEE_MASK) == of(queue, 0);
    }

    int counter(long word) {
        return wrap((int) (word >>> Integer.SIZE));
    }

    /** As many bits of a counter as this command, or its record, carries. */
    int wrap(int counter) {
        return counter & counterMask;
    }

    void writeRecord(AddressSpace rings, long address, int counter) {
        rings.writeInt(address, Integer.reverseBytes(wrap(counter)));
    }

    int readRecord(AddressSpace rings, long address) {
        return wrap(Integer.reverseBytes(rings.readInt(address)));
    }
}
