package io.verbsim.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

final class VcrcTest {
    /** x^16 + x^12 + x^3 + x + 1, as the specification writes it. */
    private static final int POLYNOMIAL = 0x100b;

    @Test
    void agreesWithAShiftRegisterAtAnyOffsetAndLength() {
        SplittableRandom random = new SplittableRandom(1);
        byte[] bytes = new byte[4300];
        ByteBuf buffer = Unpooled.wrappedBuffer(bytes);
        for (int round = 0; round < 200; round++) {
            random.nextBytes(bytes);
            int length = round < 40 ? round : random.nextInt(bytes.length);
            int start = round % 2 == 0 ? bytes.length - length : random.nextInt(bytes.length - length);

            assertThat(Vcrc.of(buffer, start, start + length))
                    .as("%d bytes from %d", length, start)
                    .isEqualTo(shiftRegister(bytes, start, length));
        }
    }

    /** It starts as ones and takes each byte's lowest bit first. Its complement is sent highest term first. */
    private static int shiftRegister(byte[] bytes, int start, int length) {
        int register = 0xffff;
        for (int bit = 0; bit < length * 8; bit++) {
            int feedback = ((bytes[start + bit / 8] >> (bit % 8)) ^ (register >> 15)) & 1;
            register = ((register << 1) & 0xffff) ^ (feedback * POLYNOMIAL);
        }
        return Integer.reverse(~register) >>> 16;
    }
}
