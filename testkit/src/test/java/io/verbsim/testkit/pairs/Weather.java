package io.verbsim.testkit.pairs;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.verbsim.runtime.link.Tap;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;

/** Seeded faults on every cable. On each a frame meets at most one, with the given chances in a thousand. */
public final class Weather implements Tap {
    private final SplittableRandom random;
    private final int loss;
    private final int corruption;
    private final int duplication;
    private final int reordering;

    /** A second flip, on the frame's next cable, could cancel the first in TCP's checksum. MPA's CRC would then end the connection. */
    private final Set<ByteBuffer> corrupted = new HashSet<>();

    /** Every frame that entered a cable, with its time. */
    public final Hasher history = Hashing.crc32().newHasher();

    public int faults;

    /** A test that does not compare histories is quicker without. */
    boolean recordsFrames = true;

    public Weather(long seed, int loss, int corruption, int duplication, int reordering) {
        this.random = new SplittableRandom(seed);
        this.loss = loss;
        this.corruption = corruption;
        this.duplication = duplication;
        this.reordering = reordering;
    }

    static Weather stormy(long seed) {
        return new Weather(seed, 12, 6, 12, 12);
    }

    @Override
    public void onFrame(Crossing crossing) {
        byte[] frame = crossing.frame();
        if (recordsFrames) {
            history.putLong(crossing.timeNs()).putBytes(frame);
        }
        int draw = random.nextInt(1000);
        if (draw >= loss + corruption + duplication + reordering) {
            crossing.pass();
            return;
        }
        faults++;
        if (draw >= loss + corruption + duplication) {
            crossing.deliver(frame, delayNs());
        } else if (draw >= loss + corruption) {
            crossing.pass();
            crossing.deliver(frame, random.nextBoolean() ? 0 : delayNs());
        } else if (draw >= loss) {
            int at = random.nextInt(frame.length);
            int bit = 1 << random.nextInt(8);
            if (!corrupted.contains(ByteBuffer.wrap(frame))) {
                frame[at] ^= (byte) bit;
                corrupted.add(ByteBuffer.wrap(frame.clone()));
            }
            crossing.pass();
        }
    }

    /** From less than a round trip to several timeouts. */
    private long delayNs() {
        return 1L << random.nextInt(8, 22);
    }
}
