package io.verbsim.wire.mad;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The messages that make and end a connection or look up a UD QP, and what they have in common. */
public enum CmMessage {
    REQ(0x10),
    MRA(0x11),
    REJ(0x12),
    REP(0x13),
    RTU(0x14),
    DREQ(0x15),
    DREP(0x16),
    SIDR_REQ(0x17),
    SIDR_REP(0x18);

    /** The sender's id of the connection. Both SIDR messages have the requester's id here, and no other. */
    public static final Field LOCAL_COMM_ID = Field.at(0, 0, 32);

    /** The receiver's id of the connection, or zero while the sender does not know it. */
    public static final Field REMOTE_COMM_ID = Field.at(4, 0, 32);

    /** In an MRA or a REJ: the {@link #code} of the message that it answers. */
    public static final Field ANSWERED = Field.at(8, 0, 2);

    private static final int BASE_VERSION = 1;
    private static final int MANAGEMENT_CLASS = 7;
    private static final int CLASS_VERSION = 2;
    private static final int METHOD_SEND = 3;

    private final int attributeId;

    CmMessage(int attributeId) {
        this.attributeId = attributeId;
    }

    /** Null for any other MAD. */
    public static @Nullable CmMessage of(Mad mad) {
        if (mad.get(Mad.BASE_VERSION) != BASE_VERSION
                || mad.get(Mad.MANAGEMENT_CLASS) != MANAGEMENT_CLASS
                || mad.get(Mad.CLASS_VERSION) != CLASS_VERSION
                || mad.get(Mad.METHOD) != METHOD_SEND) {
            return null;
        }
        return ofAttribute(mad.get(Mad.ATTRIBUTE_ID));
    }

    /** Null unless the connection manager has a message with this attribute id. */
    public static @Nullable CmMessage ofAttribute(int id) {
        return Stream.of(values())
                .filter(message -> message.attributeId == id)
                .findAny()
                .orElse(null);
    }

    /** A new message whose own fields are all zero. */
    public Mad create(long transactionId, int localCommId, int remoteCommId) {
        return Mad.of(new byte[Mad.LENGTH])
                .set(Mad.BASE_VERSION, BASE_VERSION)
                .set(Mad.MANAGEMENT_CLASS, MANAGEMENT_CLASS)
                .set(Mad.CLASS_VERSION, CLASS_VERSION)
                .set(Mad.METHOD, METHOD_SEND)
                .set(Mad.TRANSACTION_ID, transactionId)
                .set(Mad.ATTRIBUTE_ID, attributeId)
                .set(LOCAL_COMM_ID, localCommId)
                .set(REMOTE_COMM_ID, remoteCommId);
    }

    /** A new message in the transaction of one that has arrived, with its ids turned round. */
    public Mad answering(Mad arrived) {
        return create(arrived.getLong(Mad.TRANSACTION_ID), arrived.get(REMOTE_COMM_ID), arrived.get(LOCAL_COMM_ID));
    }

    /** What stands for this message in {@link #ANSWERED}: all but REQ and REP are "other". */
    public int code() {
        return switch (this) {
            case REQ -> 0;
            case REP -> 1;
            default -> 2;
        };
    }
}
