package io.verbsim.wire.mad;

/** A run of bytes in a MAD. */
public record Span(int offset, int length) {
    /** As {@link Field#at}. */
    static Span at(int byteOffset, int length) {
        return new Span(Mad.HEADER_LENGTH + byteOffset, length);
    }
}
