package io.verbsim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Endpoint;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.Node;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.Sge;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** {@code src/test/c/exchange.c} on the SDK, as the peer of that program. */
final class Exchange {
    private static final int AREA = 1 << 20;
    private static final int WRITTEN = AREA;
    private static final int READ = 2 * AREA;
    private static final int RECEIVED = 3 * AREA;
    private static final int WORDS = 4 * AREA;
    private static final int GAP = 3;
    private static final int ADDS = 8;
    private static final long STEP = 0x01_0000_0001L;
    private static final int[] SIZES = {1, 2, 8, 28, 29, 128, 1023, 1024, 1025, 4096, 65_536, 300_001, 600_000};

    private final Buffer memory;
    private final MemoryRegion region;
    private final CompletionQueue cq;
    private final QueuePair qp;
    private RemoteAddress peer;

    Exchange(Context context) {
        ProtectionDomain pd = context.allocPd();
        memory = context.allocate(WORDS + Buffer.PAGE_SIZE);
        memory.write(0, pattern(memory.address()));
        region = pd.register(memory, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
        cq = context.createCq(255);
        qp = pd.createQp(QpOptions.of(QueuePair.Type.RC, cq).maxSendWr(100).maxReceiveWr(100));
    }

    /** Takes the peer's first line, and returns this end's. */
    String connect(String line, Node own) {
        List<String> fields = Splitter.on(' ').splitToList(line);
        peer = new RemoteAddress(Long.parseLong(fields.get(3)), Integer.parseUnsignedInt(fields.get(4)));
        qp.connect(Endpoint.parse(
                "gid=%s,lid=%s,qpn=%s,mtu=1024,rd_atomic=16".formatted(fields.get(0), fields.get(1), fields.get(2))));
        for (int slice = 0; slice < SIZES.length; slice++) {
            qp.post(ReceiveRequest.into(region.sge(RECEIVED + start(slice), SIZES[slice] + GAP)));
        }
        return Joiner.on(' ')
                .join(own.gid(), own.lid(), qp.number(), memory.address(), Integer.toUnsignedLong(region.rkey()));
    }

    void runAndVerify() {
        RemoteAddress target = peer.plus(WORDS);
        IntStream.range(0, ADDS).forEach(add -> qp.post(SendRequest.fetchAdd(result(add), target, STEP)));
        qp.post(SendRequest.compareSwap(result(ADDS), target, ADDS * STEP, 42));
        byte[] source = pattern(peer.address());
        byte[] expected = new byte[AREA];
        for (int slice = 0; slice < SIZES.length; slice++) {
            int at = start(slice);
            qp.post(
                    SendRequest.write(region.sge(at, SIZES[slice]), peer.plus(WRITTEN + at)),
                    SendRequest.read(region.sge(READ + at, SIZES[slice]), peer.plus(at)),
                    SendRequest.send(region.sge(at, SIZES[slice])).immediate(1000 + slice));
            System.arraycopy(source, at, expected, at, SIZES[slice]);
        }
        for (int left = ADDS + 1 + 4 * SIZES.length; left > 0; left--) {
            cq.await(Duration.ofMinutes(1)).orThrow();
        }

        for (int area : new int[] {WRITTEN, READ, RECEIVED}) {
            assertThat(Arrays.mismatch(memory.read(area, AREA), expected))
                    .as("the first wrong byte after %d", area)
                    .isEqualTo(-1);
        }
        for (int add = 0; add <= ADDS; add++) {
            assertThat(memory.readLong(WORDS + Long.BYTES * (1L + add))).isEqualTo(add * STEP);
        }
        assertThat(memory.readLong(WORDS)).isEqualTo(42);
    }

    private Sge result(int index) {
        return region.sge(WORDS + Long.BYTES * (1L + index), Long.BYTES);
    }

    private static int start(int slice) {
        return GAP * (slice + 1) + Arrays.stream(SIZES, 0, slice).sum();
    }

    private static byte[] pattern(long address) {
        byte[] bytes = new byte[AREA];
        for (int index = 0; index < AREA; index++) {
            bytes[index] = (byte) (1 + (address / 4096 + index * 7L + index / 1021) % 255);
        }
        return bytes;
    }
}
