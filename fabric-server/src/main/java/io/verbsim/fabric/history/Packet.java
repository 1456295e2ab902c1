package io.verbsim.fabric.history;

import io.verbsim.wire.Opcode;
import org.jspecify.annotations.Nullable;

/**
 * What the history knows of one frame.
 *
 * @param timeNs when it reached the fabric
 * @param code a BTH opcode, or the flags of TCP
 * @param number a PSN, or a sequence number of TCP
 * @param length of the payload
 * @param first an rkey, a syndrome or a source QP, by the opcode; or TCP's acknowledgement number
 * @param second a DMA length or the attribute of a MAD; or the first four bytes of TCP's payload
 * @param loss null unless the fabric dropped it
 */
public record Packet(
        long timeNs,
        boolean tcp,
        int code,
        int number,
        int length,
        int first,
        int second,
        @Nullable Loss loss) {
    /** The code is that of the incident. */
    public record Loss(String code, String link) {}

    /** Null for TCP, a CNP, and what is not known. */
    public @Nullable Opcode opcode() {
        return tcp ? null : Opcode.of(code);
    }

    Packet lost(Loss how) {
        return new Packet(timeNs, tcp, code, number, length, first, second, how);
    }
}
