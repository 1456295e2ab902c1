package io.verbsim.wire;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The BTH opcodes, and all that follows from each. */
public enum Opcode {
    RC_SEND_FIRST(0x00, Service.RC, Operation.SEND, Position.FIRST),
    RC_SEND_MIDDLE(0x01, Service.RC, Operation.SEND, Position.MIDDLE),
    RC_SEND_LAST(0x02, Service.RC, Operation.SEND, Position.LAST),
    RC_SEND_LAST_WITH_IMMEDIATE(0x03, Service.RC, Operation.SEND, Position.LAST, Extension.IMMEDIATE),
    RC_SEND_ONLY(0x04, Service.RC, Operation.SEND, Position.ONLY),
    RC_SEND_ONLY_WITH_IMMEDIATE(0x05, Service.RC, Operation.SEND, Position.ONLY, Extension.IMMEDIATE),
    RC_WRITE_FIRST(0x06, Service.RC, Operation.WRITE, Position.FIRST, Extension.RETH),
    RC_WRITE_MIDDLE(0x07, Service.RC, Operation.WRITE, Position.MIDDLE),
    RC_WRITE_LAST(0x08, Service.RC, Operation.WRITE, Position.LAST),
    RC_WRITE_LAST_WITH_IMMEDIATE(0x09, Service.RC, Operation.WRITE, Position.LAST, Extension.IMMEDIATE),
    RC_WRITE_ONLY(0x0a, Service.RC, Operation.WRITE, Position.ONLY, Extension.RETH),
    RC_WRITE_ONLY_WITH_IMMEDIATE(0x0b, Service.RC, Operation.WRITE, Position.ONLY, Extension.RETH, Extension.IMMEDIATE),
    RC_READ_REQUEST(0x0c, Service.RC, Operation.READ, Position.ONLY, Extension.RETH),
    RC_READ_RESPONSE_FIRST(0x0d, Service.RC, Operation.READ_RESPONSE, Position.FIRST, Extension.AETH),
    RC_READ_RESPONSE_MIDDLE(0x0e, Service.RC, Operation.READ_RESPONSE, Position.MIDDLE),
    RC_READ_RESPONSE_LAST(0x0f, Service.RC, Operation.READ_RESPONSE, Position.LAST, Extension.AETH),
    RC_READ_RESPONSE_ONLY(0x10, Service.RC, Operation.READ_RESPONSE, Position.ONLY, Extension.AETH),
    RC_ACKNOWLEDGE(0x11, Service.RC, Operation.ACKNOWLEDGE, Position.ONLY, Extension.AETH),
    RC_ATOMIC_ACKNOWLEDGE(
            0x12, Service.RC, Operation.ATOMIC_ACKNOWLEDGE, Position.ONLY, Extension.AETH, Extension.ATOMIC_ACK),
    RC_COMPARE_SWAP(0x13, Service.RC, Operation.ATOMIC, Position.ONLY, Extension.ATOMIC_ETH),
    RC_FETCH_ADD(0x14, Service.RC, Operation.ATOMIC, Position.ONLY, Extension.ATOMIC_ETH),
    RC_SEND_LAST_WITH_INVALIDATE(0x16, Service.RC, Operation.SEND, Position.LAST, Extension.IETH),
    RC_SEND_ONLY_WITH_INVALIDATE(0x17, Service.RC, Operation.SEND, Position.ONLY, Extension.IETH),
    UC_SEND_FIRST(0x20, Service.UC, Operation.SEND, Position.FIRST),
    UC_SEND_MIDDLE(0x21, Service.UC, Operation.SEND, Position.MIDDLE),
    UC_SEND_LAST(0x22, Service.UC, Operation.SEND, Position.LAST),
    UC_SEND_LAST_WITH_IMMEDIATE(0x23, Service.UC, Operation.SEND, Position.LAST, Extension.IMMEDIATE),
    UC_SEND_ONLY(0x24, Service.UC, Operation.SEND, Position.ONLY),
    UC_SEND_ONLY_WITH_IMMEDIATE(0x25, Service.UC, Operation.SEND, Position.ONLY, Extension.IMMEDIATE),
    UC_WRITE_FIRST(0x26, Service.UC, Operation.WRITE, Position.FIRST, Extension.RETH),
    UC_WRITE_MIDDLE(0x27, Service.UC, Operation.WRITE, Position.MIDDLE),
    UC_WRITE_LAST(0x28, Service.UC, Operation.WRITE, Position.LAST),
    UC_WRITE_LAST_WITH_IMMEDIATE(0x29, Service.UC, Operation.WRITE, Position.LAST, Extension.IMMEDIATE),
    UC_WRITE_ONLY(0x2a, Service.UC, Operation.WRITE, Position.ONLY, Extension.RETH),
    UC_WRITE_ONLY_WITH_IMMEDIATE(0x2b, Service.UC, Operation.WRITE, Position.ONLY, Extension.RETH, Extension.IMMEDIATE),
    UD_SEND_ONLY(0x64, Service.UD, Operation.SEND, Position.ONLY, Extension.DETH),
    UD_SEND_ONLY_WITH_IMMEDIATE(0x65, Service.UD, Operation.SEND, Position.ONLY, Extension.DETH, Extension.IMMEDIATE),
    // The wire form of masked atomics is not published. These two codes are ours, from the vendor range.
    RC_MASKED_COMPARE_SWAP(0xd3, Service.RC, Operation.ATOMIC, Position.ONLY, Extension.ATOMIC_ETH, Extension.MASKS),
    RC_MASKED_FETCH_ADD(0xd4, Service.RC, Operation.ATOMIC, Position.ONLY, Extension.ATOMIC_ETH, Extension.MASKS);

    public enum Service {
        RC,
        UC,
        UD
    }

    public enum Operation {
        SEND,
        WRITE,
        READ,
        ATOMIC,
        READ_RESPONSE,
        ACKNOWLEDGE,
        ATOMIC_ACKNOWLEDGE
    }

    /** Where a packet stands in its message. */
    public enum Position {
        FIRST,
        MIDDLE,
        LAST,
        ONLY;

        public static Position of(boolean first, boolean last) {
            if (first) {
                return last ? ONLY : FIRST;
            }
            return last ? LAST : MIDDLE;
        }
    }

    /** The headers that may follow the BTH, in their order on the wire. */
    public enum Extension {
        DETH(Deth.LENGTH),
        RETH(Reth.LENGTH),
        ATOMIC_ETH(AtomicEth.LENGTH),
        MASKS(AtomicEth.MASKS_LENGTH),
        AETH(Aeth.LENGTH),
        ATOMIC_ACK(Long.BYTES),
        IMMEDIATE(Integer.BYTES),
        IETH(Integer.BYTES);

        private final int length;

        Extension(int length) {
            this.length = length;
        }
    }

    private static final @Nullable Opcode[] BY_CODE = new Opcode[256];
    private static final Opcode[] ALL = values();

    static {
        for (Opcode opcode : ALL) {
            BY_CODE[opcode.code] = opcode;
        }
    }

    private final int code;
    private final Service service;
    private final Operation operation;
    private final Position position;
    private final int extensions;
    private final int extensionsLength;

    Opcode(int code, Service service, Operation operation, Position position, Extension... extensions) {
        this.code = code;
        this.service = service;
        this.operation = operation;
        this.position = position;
        this.extensions = Arrays.stream(extensions).mapToInt(Opcode::bit).sum();
        this.extensionsLength =
                Arrays.stream(extensions).mapToInt(e -> e.length).sum();
    }

    public static @Nullable Opcode of(int code) {
        return BY_CODE[code];
    }

    /** The opcode of one packet of a message. The trailer, IMMEDIATE or IETH, goes only in the last packet. */
    public static Opcode of(Service service, Operation operation, Position position, @Nullable Extension trailer) {
        boolean last = position == Position.LAST || position == Position.ONLY;
        int trailers = bit(Extension.IMMEDIATE) | bit(Extension.IETH);
        int wanted = last && trailer != null ? bit(trailer) : 0;
        for (Opcode opcode : ALL) {
            if (opcode.operation == operation
                    && opcode.position == position
                    && opcode.service == service
                    && (opcode.extensions & trailers) == wanted) {
                return opcode;
            }
        }
        throw new IllegalArgumentException(service + " has no " + operation + " " + position + " with " + trailer);
    }

    public int code() {
        return code;
    }

    public Service service() {
        return service;
    }

    public Operation operation() {
        return operation;
    }

    public boolean isFirst() {
        return position == Position.FIRST || position == Position.ONLY;
    }

    public boolean isLast() {
        return position == Position.LAST || position == Position.ONLY;
    }

    public boolean isResponse() {
        return operation == Operation.READ_RESPONSE
                || operation == Operation.ACKNOWLEDGE
                || operation == Operation.ATOMIC_ACKNOWLEDGE;
    }

    public boolean carriesPayload() {
        return operation == Operation.SEND || operation == Operation.WRITE || operation == Operation.READ_RESPONSE;
    }

    public boolean has(Extension extension) {
        return (extensions & bit(extension)) != 0;
    }

    /** The bytes between the BTH and the payload. */
    public int extensionsLength() {
        return extensionsLength;
    }

    @SuppressWarnings("EnumOrdinal")
    private static int bit(Extension extension) {
        return 1 << extension.ordinal();
    }
}
