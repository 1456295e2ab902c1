package io.verbsim.testkit.pairs;

import static io.verbsim.sdk.Access.LOCAL_WRITE;
import static io.verbsim.sdk.Access.MW_BIND;
import static io.verbsim.sdk.Access.REMOTE_ATOMIC;
import static io.verbsim.sdk.Access.REMOTE_READ;
import static io.verbsim.sdk.Access.REMOTE_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.CompletionQueue;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.MemoryWindow;
import io.verbsim.sdk.Operation;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QpOptions;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.SharedReceiveQueue;
import io.verbsim.sdk.WindowBinding;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** One end of an RC connection, with queues of a random shape, and memory that it exposes under ever new keys. */
final class RcEnd {
    static final int SLOT = 10_000;
    static final int ROUND = 24;
    private static final int PAGES = 8;
    private static final int PAGE = Buffer.PAGE_SIZE;

    final boolean iwarp;
    final Context context;
    final Set<Operation> operations;
    final CompletionQueue sendCq;
    final CompletionQueue receiveCq;
    final QueuePair qp;

    final Slots sends;

    final Slots receives;
    final MemoryRegion exposed;
    final MemoryModel model = new MemoryModel(PAGES * PAGE);

    private final SplittableRandom random;
    private final Access[] rights;
    private final SharedReceiveQueue srq;
    private final FastRegion fastRegion;
    private final MemoryWindow window1;
    private final MemoryWindow window2;

    /** A key for the peer, and whether it must be invalidated before the next. */
    record Grant(RemoteAddress start, boolean invalidatable) {}

    RcEnd(Pairing pairing, Context context, SplittableRandom random) {
        this.iwarp = pairing.iwarp();
        this.context = context;
        this.random = random;
        operations = context.device().operations();
        rights = Stream.of(REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC)
                .filter(right -> right != REMOTE_ATOMIC || operations.contains(Operation.ATOMIC_FETCH_AND_ADD))
                .toArray(Access[]::new);
        ProtectionDomain pd = context.allocPd();
        sendCq = context.createCq(2 * ROUND);
        receiveCq = context.createCq(2 * ROUND);
        srq = context.device().maxSrq() > 0 && random.nextBoolean() ? pd.createSrq(ROUND, 3) : null;
        QpOptions options = QpOptions.of(QueuePair.Type.RC, sendCq)
                .receiveCq(receiveCq)
                .maxSendWr(ROUND + 2)
                .maxReceiveWr(ROUND)
                .maxSendSge(3)
                .maxReceiveSge(3)
                .maxInlineData(random.nextInt(2) * 64)
                .signalAll(false);
        qp = pd.createQp(srq == null ? options : options.srq(srq));
        sends = new Slots(pd.register(context.allocate(ROUND * (SLOT + Slots.GAP)), pairing.readSinkRights()));
        receives = new Slots(pd.register(context.allocate(ROUND * (SLOT + Slots.GAP)), LOCAL_WRITE));
        exposed = pd.register(
                context.allocate(PAGES * PAGE),
                ObjectArrays.concat(rights, new Access[] {LOCAL_WRITE, MW_BIND}, Access.class));
        fastRegion = pd.allocFastRegion(PAGES);
        window1 = pd.allocWindow(MemoryWindow.Type.TYPE_1);
        window2 = pd.allocWindow(MemoryWindow.Type.TYPE_2);
    }

    void post(ReceiveRequest receive) {
        if (srq == null) {
            qp.post(receive);
        } else {
            srq.post(receive);
        }
    }

    /** Exposes some of the memory through the region, a window or scattered pages. */
    Grant grant() {
        int kind = random.nextInt(4);
        if (kind == 0) {
            model.map(PAGES * PAGE, at -> at);
            return new Grant(exposed.remote(0), false);
        }
        int start = 8 * random.nextInt(PAGE / 8);
        int length = random.nextInt(SLOT, (PAGES - 1) * PAGE);
        if (kind == 1) {
            int[] pages = random.ints(0, PAGES)
                    .distinct()
                    .limit((start + length + PAGE - 1) / PAGE)
                    .toArray();
            FastMapping.Builder builder = fastRegion.mapping();
            Arrays.stream(pages).forEach(page -> builder.page(exposed.buffer(), (long) page * PAGE));
            FastMapping mapping = builder.iova((random.nextLong() >>> 2 & -PAGE) + start)
                    .length(length)
                    .access(ObjectArrays.concat(rights, LOCAL_WRITE))
                    .build();
            run(SendRequest.fastRegister(mapping));
            model.map(length, at -> pages[(start + at) / PAGE] * PAGE + (start + at) % PAGE);
            return new Grant(mapping.remote(0), true);
        }
        WindowBinding binding = (kind == 2 ? window1 : window2).over(exposed, start, length, rights);
        run(SendRequest.bind(binding));
        model.map(length, at -> start + at);
        return new Grant(binding.remote(0), kind == 3);
    }

    void run(SendRequest request) {
        qp.post(request);
        Completion done = sendCq.await(Duration.ofMinutes(1));
        assertThat(done.ok()).as("%s", done).isTrue();
    }
}
