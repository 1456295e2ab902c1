package io.verbsim.fuzz;

import com.google.common.primitives.Bytes;
import java.util.Arrays;
import java.util.List;

/** A fuzzer's input, read from the front as a row of choices. Past its end all bytes are zero. */
final class Script {
    private final byte[] input;
    private int at;

    Script(byte[] input) {
        this.input = input;
    }

    /** An input with a byte for each number. */
    static byte[] of(int... choices) {
        return Bytes.toArray(Arrays.stream(choices).boxed().toList());
    }

    boolean hasMore() {
        return at < input.length;
    }

    int nextByte() {
        return hasMore() ? Byte.toUnsignedInt(input[at++]) : 0;
    }

    byte[] nextBytes(int count) {
        byte[] bytes = Arrays.copyOfRange(input, at, at + count);
        at = Math.min(input.length, at + count);
        return bytes;
    }

    byte[] rest() {
        return nextBytes(input.length - at);
    }

    <T> T pick(List<T> choices) {
        return choices.get(nextByte() % choices.size());
    }
}
