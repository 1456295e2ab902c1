package io.verbsim.wire.iwarp;

import java.util.Arrays;
import java.util.List;

/** The errors that a TERMINATE reports, each a layer (RDMAP, DDP or MPA), a type and a code. */
public enum TerminateError {
    CATASTROPHIC(0, 0, 0, "local catastrophic error"),
    INVALID_STAG(0, 1, 0, "invalid STag"),
    BOUNDS(0, 1, 1, "base or bounds violation"),
    ACCESS_RIGHTS(0, 1, 2, "access rights violation"),
    FOREIGN_STAG(0, 1, 3, "STag not associated with the stream"),
    OFFSET_WRAP(0, 1, 4, "tagged offset wraps"),
    CANNOT_INVALIDATE_FOREIGN_STAG(0, 1, 9, "STag cannot be invalidated"),
    RDMAP_VERSION(0, 2, 5, "invalid RDMAP version"),
    UNEXPECTED_OPCODE(0, 2, 6, "unexpected opcode"),
    CANNOT_INVALIDATE(0, 2, 9, "STag cannot be invalidated"),
    DDP_CATASTROPHIC(1, 0, 0, "local catastrophic error"),
    TAGGED_BOUNDS(1, 1, 1, "base or bounds violation"),
    TAGGED_DDP_VERSION(1, 1, 4, "invalid DDP version"),
    INVALID_QUEUE(1, 2, 1, "invalid queue number"),
    NO_BUFFER(1, 2, 2, "no buffer available"),
    MSN_RANGE(1, 2, 3, "MSN out of range"),
    INVALID_MESSAGE_OFFSET(1, 2, 4, "invalid message offset"),
    MESSAGE_TOO_LONG(1, 2, 5, "message too long for the buffer"),
    UNTAGGED_DDP_VERSION(1, 2, 6, "invalid DDP version"),
    BAD_CRC(2, 0, 2, "CRC error");

    private static final List<String> LAYERS = List.of("RDMAP", "DDP", "MPA");

    private final int value;
    private final String words;

    TerminateError(int layer, int type, int code, String words) {
        this.value = layer << 12 | type << 8 | code;
        this.words = words;
    }

    /** The first two bytes of the Terminate Control field. */
    public int value() {
        return value;
    }

    /** Such as "1/2/2 (DDP: no buffer available)", or the numbers alone for an error that is not listed. */
    public static String describe(int value) {
        String numbers = (value >>> 12) + "/" + (value >>> 8 & 0xf) + "/" + (value & 0xff);
        return Arrays.stream(values())
                .filter(error -> error.value == value)
                .map(error -> numbers + " (" + LAYERS.get(value >>> 12) + ": " + error.words + ")")
                .findFirst()
                .orElse(numbers);
    }
}
