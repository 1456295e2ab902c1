package io.verbsim.sdk;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;

/** Fits Java's values into the protocol's fields, and back. */
final class Values {
    private static final long MAX_UINT32 = 0xffff_ffffL;
    private static final int TAG_MASK = 0xff;
    private static final int MTU_BASE = 128;

    private Values() {}

    static int uint32(String name, long value) {
        return (int) within(name, value, 0, MAX_UINT32);
    }

    static long size(String name, long value) {
        if (value < 0) {
            throw new IllegalArgumentException("The " + name + " cannot be negative, but is " + value + ".");
        }
        return value;
    }

    static int count(String name, int value) {
        return (int) size(name, value);
    }

    static long within(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    "The " + name + " must be from " + least + " to " + most + ", but is " + value + ".");
        }
        return value;
    }

    static int withTag(int key, int tag) {
        return (key & ~TAG_MASK) | (int) within("key tag", tag, 0, TAG_MASK);
    }

    static int withNextTag(int key) {
        return withTag(key, (key + 1) & TAG_MASK);
    }

    static int mtuCode(int bytes) {
        if (Integer.bitCount(bytes) != 1 || bytes < 256 || bytes > 4096) {
            throw new IllegalArgumentException("An MTU is 256, 512, 1024, 2048 or 4096 bytes, not " + bytes + ".");
        }
        return Integer.numberOfTrailingZeros(bytes / MTU_BASE);
    }

    static int mtuBytes(int code) {
        return MTU_BASE << code;
    }

    static OptionalInt optional(boolean present, int value) {
        return present ? OptionalInt.of(value) : OptionalInt.empty();
    }

    static Optional<String> optional(String value) {
        return value.isEmpty() ? Optional.empty() : Optional.of(value);
    }

    static com.google.protobuf.Duration duration(long nanos) {
        Duration duration = Duration.ofNanos(nanos);
        return com.google.protobuf.Duration.newBuilder()
                .setSeconds(duration.getSeconds())
                .setNanos(duration.getNano())
                .build();
    }

    static String text(Duration duration) {
        long nanos = TimeUnit.NANOSECONDS.convert(duration);
        boolean seconds = nanos >= TimeUnit.SECONDS.toNanos(1);
        return BigDecimal.valueOf(nanos, seconds ? 9 : 6).stripTrailingZeros().toPlainString()
                + (seconds ? " s" : " ms");
    }

    static String text(Message message) {
        return "{"
                + TextFormat.printer()
                        .emittingSingleLine(true)
                        .printToString(message)
                        .strip() + "}";
    }
}
