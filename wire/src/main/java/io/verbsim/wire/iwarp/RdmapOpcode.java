package io.verbsim.wire.iwarp;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** RDMAP's messages, in the order of their codes, and how DDP carries each. */
public enum RdmapOpcode {
    WRITE(0, RdmapOpcode.TAGGED),
    READ_REQUEST(1, Ddp.READ_QUEUE),
    READ_RESPONSE(2, RdmapOpcode.TAGGED),
    SEND(3, Ddp.SEND_QUEUE),
    SEND_WITH_INVALIDATE(4, Ddp.SEND_QUEUE),
    SEND_SOLICITED(5, Ddp.SEND_QUEUE),
    SEND_SOLICITED_WITH_INVALIDATE(6, Ddp.SEND_QUEUE),
    TERMINATE(7, Ddp.TERMINATE_QUEUE);

    private static final int TAGGED = -1;
    private static final List<RdmapOpcode> BY_CODE = List.of(values());

    private final int code;
    private final int queue;

    RdmapOpcode(int code, int queue) {
        this.code = code;
        this.queue = queue;
    }

    public static @Nullable RdmapOpcode of(int code) {
        return code < BY_CODE.size() ? BY_CODE.get(code) : null;
    }

    public static RdmapOpcode send(boolean solicited, boolean invalidates) {
        if (solicited) {
            return invalidates ? SEND_SOLICITED_WITH_INVALIDATE : SEND_SOLICITED;
        }
        return invalidates ? SEND_WITH_INVALIDATE : SEND;
    }

    public int code() {
        return code;
    }

    public boolean isTagged() {
        return queue == TAGGED;
    }

    /** For an untagged message. */
    public int queue() {
        return queue;
    }

    public int headerLength() {
        return isTagged() ? Ddp.TAGGED_LENGTH : Ddp.UNTAGGED_LENGTH;
    }

    public boolean invalidates() {
        return this == SEND_WITH_INVALIDATE || this == SEND_SOLICITED_WITH_INVALIDATE;
    }

    public boolean solicits() {
        return this == SEND_SOLICITED || this == SEND_SOLICITED_WITH_INVALIDATE;
    }
}
