package io.verbsim.cli.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.List;

/** A user's program, which knows the fabric's address and has its credentials in the environment. */
final class OutsideApplication {
    private static final int PAGE = Buffer.PAGE_SIZE;

    private OutsideApplication() {}

    /** Each argument is one step, such as {@code atomics node-a node-b}, and prints one line. */
    public static void main(String[] steps) {
        try (Cluster cluster = Cluster.connect(System.getenv("VERBSIM_FABRIC"))) {
            for (String step : steps) {
                List<String> words = List.of(step.split(" "));
                System.out.println(
                        switch (words.get(0)) {
                            case "nodes" -> nodes(cluster);
                            case "atomics" -> atomics(cluster.open(words.get(1)), cluster.open(words.get(2)));
                            case "fast-register" -> lend(cluster.open(words.get(1)), cluster.open(words.get(2)));
                            case "fill" -> fill(cluster.open(words.get(1)), Integer.parseInt(words.get(2)));
                            default -> throw new IllegalArgumentException(step);
                        });
            }
        }
    }

    private static String nodes(Cluster cluster) {
        return cluster.nodes().stream()
                .map(node -> node.name() + " " + node.device() + " " + node.state())
                .sorted()
                .toList()
                .toString();
    }

    private static String atomics(Context requester, Context responder) {
        MemoryRegion fetched = requester.allocPd().register(requester.allocate(16), Access.LOCAL_WRITE);
        MemoryRegion word =
                responder.allocPd().register(responder.allocate(8), Access.LOCAL_WRITE, Access.REMOTE_ATOMIC);
        QueuePair qp = createQp(fetched.pd());
        QueuePair.connect(qp, createQp(word.pd()));

        word.buffer().writeLong(0, 40);
        run(qp, SendRequest.fetchAdd(fetched.sge(0, 8), word.remote(0), 2));
        run(qp, SendRequest.compareSwap(fetched.sge(8, 8), word.remote(0), 42, 7));
        return "fetched %d and %d, left %d"
                .formatted(
                        fetched.buffer().readLong(0),
                        fetched.buffer().readLong(8),
                        word.buffer().readLong(0));
    }

    /** The borrower writes across the seam between two pages that the owner has mapped out of order. */
    private static String lend(Context owner, Context borrower) {
        MemoryRegion source = borrower.allocPd().register(borrower.allocate(8), Access.LOCAL_WRITE);
        QueuePair ownerQp = createQp(owner.allocPd());
        QueuePair borrowerQp = createQp(source.pd());
        QueuePair.connect(ownerQp, borrowerQp);
        Buffer pool = owner.allocate(4 * PAGE);
        FastMapping mapping = ownerQp.pd()
                .allocFastRegion(2)
                .mapping()
                .page(pool, 3 * PAGE)
                .page(pool, PAGE)
                .access(Access.LOCAL_WRITE, Access.REMOTE_WRITE)
                .build();

        run(ownerQp, SendRequest.fastRegister(mapping));
        source.buffer().write(0, "headtail".getBytes(UTF_8));
        run(borrowerQp, SendRequest.write(source.sge(), mapping.remote(PAGE - 4)));
        return "page 3 ends with %s, page 1 starts with %s"
                .formatted(new String(pool.read(4 * PAGE - 4, 4), UTF_8), new String(pool.read(PAGE, 4), UTF_8));
    }

    /** Buffers take real memory only once they are written. */
    private static String fill(Context context, int mebibytes) {
        byte[] block = new byte[1 << 20];
        for (int i = 0; i < mebibytes; i++) {
            context.allocate(block.length).write(0, block);
        }
        return "filled";
    }

    private static QueuePair createQp(ProtectionDomain pd) {
        return pd.createQp(QueuePair.Type.RC, pd.context().createCq(4));
    }

    private static void run(QueuePair qp, SendRequest request) {
        qp.post(request);
        Completion done = qp.sendCq().await(Duration.ofSeconds(30));
        if (!done.ok()) {
            throw new IllegalStateException(done.toString());
        }
    }
}
