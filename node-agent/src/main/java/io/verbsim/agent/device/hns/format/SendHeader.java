package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;

/** What RC and UD send WQEs share. A bind or a fast-register has only the first word of it. */
public record SendHeader(ByteBuf bytes) {
    public static final int WQE_LENGTH = 64;

    private static final Field OPCODE = Field.bits(0, 4, 0);
    private static final Field SIGNALED = Field.bit(0, 8);
    private static final Field FENCE = Field.bit(0, 9);
    private static final Field STRONG_ORDER = Field.bit(0, 10);
    private static final Field SOLICITED = Field.bit(0, 11);
    private static final Field INLINE = Field.bit(0, 12);
    private static final Field LENGTH = Field.word(4);
    private static final Field IMMEDIATE_OR_KEY = Field.word(8);
    private static final Field COUNT = Field.bits(12, 31, 24);
    private static final Field EXT_START = Field.bits(16, 23, 0);
    private static final Field INLINE_IN_EXT = Field.bit(16, 31);

    /** Starts a new WQE, with all else zero. */
    public void begin(WqeOpcode opcode, boolean signaled, boolean solicited) {
        bytes.setZero(0, WQE_LENGTH);
        OPCODE.set(bytes, opcode.code());
        SIGNALED.set(bytes, signaled);
        SOLICITED.set(bytes, solicited);
    }

    public int opcode() {
        return OPCODE.get(bytes);
    }

    public boolean signaled() {
        return SIGNALED.isSet(bytes);
    }

    public boolean solicited() {
        return SOLICITED.isSet(bytes);
    }

    /** Where drivers before rdma-core 55 put FENCE. Later ones use {@link #strongOrder}. */
    public boolean fence() {
        return FENCE.isSet(bytes);
    }

    public boolean strongOrder() {
        return STRONG_ORDER.isSet(bytes);
    }

    public void strongOrder(boolean value) {
        STRONG_ORDER.set(bytes, value);
    }

    public boolean inline() {
        return INLINE.isSet(bytes);
    }

    public void inline(boolean value) {
        INLINE.set(bytes, value);
    }

    public int length() {
        return LENGTH.get(bytes);
    }

    public void length(int value) {
        LENGTH.set(bytes, value);
    }

    public int immediateOrKey() {
        return IMMEDIATE_OR_KEY.get(bytes);
    }

    public void immediateOrKey(int value) {
        IMMEDIATE_OR_KEY.set(bytes, value);
    }

    /** How many SGEs are not empty, or how many extended slots hold the inline bytes. */
    public int count() {
        return COUNT.get(bytes);
    }

    public void count(int value) {
        COUNT.set(bytes, value);
    }

    /** The first slot of the extended SGE ring that belongs to this WQE. */
    public int extStart() {
        return EXT_START.get(bytes);
    }

    public void extStart(int slot) {
        EXT_START.set(bytes, slot);
    }

    public boolean inlineInExt() {
        return INLINE_IN_EXT.isSet(bytes);
    }

    public void inlineInExt(boolean value) {
        INLINE_IN_EXT.set(bytes, value);
    }
}
