package io.verbsim.cli.demo;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;

/** A node lends scattered pages to a peer for one exchange, as a storage initiator does. */
final class ScatteredPages {
    private static final int PAGE = Buffer.PAGE_SIZE;
    private static final int POOL_PAGES = 16;
    private static final List<Integer> PAGES = List.of(11, 2, 7, 14, 4);
    private static final int FIRST_OFFSET = 1000;
    private static final int LENGTH = 18_000;
    private static final long IOVA = 0x10_0000 + FIRST_OFFSET;

    private final Random random = new Random(1);
    private final Account account;
    private final Peer owner;
    private final Peer borrower;
    private final Buffer pool;

    /** What the pool should hold. */
    private final byte[] model = randomBytes(POOL_PAGES * PAGE);

    private ScatteredPages(Context ownerContext, Context borrowerContext, Account account) {
        this.account = account;
        owner = Peer.create(ownerContext.allocPd(), Long.BYTES);
        borrower = Peer.create(borrowerContext.allocPd(), LENGTH);
        QueuePair.connect(owner.qp(), borrower.qp());
        pool = ownerContext.allocate(model.length);
        pool.write(0, model);
    }

    static void run(Cluster cluster, Context owner, Context borrower, Account account) {
        account.scene(
                "%s fast-registers pages %s of a buffer as %,d contiguous bytes, for %s",
                owner.node(), PAGES, LENGTH, borrower.node());
        ScatteredPages scene = new ScatteredPages(owner, borrower, account);
        RemoteAddress lent = scene.register();
        scene.writeAndRead(lent);
        scene.invalidate(lent);
        account.note("%s", cluster.explain(scene.writeAgain(lent)));
    }

    private RemoteAddress register() {
        FastMapping.Builder pages =
                owner.qp().pd().allocFastRegion(PAGES.size()).mapping();
        PAGES.forEach(page -> pages.page(pool, (long) page * PAGE));
        FastMapping mapping = pages.iova(IOVA)
                .length(LENGTH)
                .access(Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ)
                .build();
        owner.run(SendRequest.fastRegister(mapping));
        return mapping.remote(0);
    }

    private void writeAndRead(RemoteAddress lent) {
        byte[] data = randomBytes(LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            int offset = FIRST_OFFSET + i;
            model[PAGES.get(offset / PAGE) * PAGE + offset % PAGE] = data[i];
        }
        Buffer local = borrower.memory().buffer();
        local.write(0, data);
        borrower.run(SendRequest.write(borrower.memory().sge(), lent));
        account.check(
                Arrays.equals(pool.read(), model),
                "%s's write lands in those pages, in order, and touches no byte beside them",
                borrower.node());

        local.write(0, new byte[LENGTH]);
        borrower.run(SendRequest.read(borrower.memory().sge(), lent));
        account.check(Arrays.equals(local.read(), data), "its read brings the same bytes back");
    }

    private void invalidate(RemoteAddress lent) {
        owner.qp().post(ReceiveRequest.into());
        borrower.run(SendRequest.send().invalidate(lent.rkey()));
        OptionalInt invalidated = Peer.succeeded(owner.next()).invalidatedKey();
        account.check(invalidated.equals(OptionalInt.of(lent.rkey())), "its send invalidates key 0x%x", lent.rkey());
    }

    private Completion writeAgain(RemoteAddress stale) {
        borrower.memory().buffer().write(0, randomBytes(LENGTH));
        borrower.qp().post(SendRequest.write(borrower.memory().sge(), stale).id(2));
        Completion refused = borrower.next();
        account.check(
                refused.status() == Completion.Status.REM_ACCESS_ERR && Arrays.equals(pool.read(), model),
                "a second write fails with REM_ACCESS_ERR, and changes nothing");
        return refused;
    }

    private byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
