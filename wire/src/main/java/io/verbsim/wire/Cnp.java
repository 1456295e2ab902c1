package io.verbsim.wire;

import org.jspecify.annotations.Nullable;

/** The congestion notification packet of RoCEv2, which tells a QP that one of its packets has arrived marked. */
public final class Cnp {
    /** It has only these reserved bytes between its BTH and its ICRC. */
    public static final int PAYLOAD_LENGTH = 16;

    private static final int OPCODE = 0x81;

    private Cnp() {}

    /** Turns a send of {@link #PAYLOAD_LENGTH} bytes that has just been begun into a CNP. */
    public static void convert(Frame send) {
        send.bth().opcode(OPCODE).migrated(false).backwardCongestion(true);
        send.buffer().setZero(send.payloadOffset(), PAYLOAD_LENGTH);
    }

    /** Whether a frame for which {@link Frame#parse} has given this answer is a CNP. Its checksums can then be verified. */
    public static boolean matches(Frame frame, @Nullable Defect parsed) {
        return parsed == Defect.UNKNOWN_OPCODE
                && frame.linkLayer() == LinkLayer.ETHERNET
                && frame.bth().opcode() == OPCODE;
    }
}
