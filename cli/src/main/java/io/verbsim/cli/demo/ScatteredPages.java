package io.verbsim.cli.demo;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.Random;

/** A node lends scattered pages to a peer for one exchange, as a storage initiator does. */
final class ScatteredPages {
    private static final int PAGE = Buffer.PAGE_SIZE;
    private static final int POOL_PAGES = 64;
    /** As many as a cxgb3 can map, for which it needs two WQEs. */
    private static final int PAGES = 24;

    private static final int PORT = 7174;
    private static final int FIRST_OFFSET = 1000;
    private static final int LENGTH = 96_000;
    private static final long IOVA = 0x10_0000 + FIRST_OFFSET;

    private final Random random = new Random(1);
    private final Account account;
    private final Peer owner;
    private final Peer borrower;
    private final Buffer pool;

    /** What the pool should hold. */
    private final byte[] model = randomBytes(POOL_PAGES * PAGE);

    private final int[] pages =
            random.ints(0, POOL_PAGES).distinct().limit(PAGES).toArray();

    private ScatteredPages(Context ownerContext, Context borrowerContext, String protocol, Account account) {
        account.scene(
                "%s fast-registers %d scattered pages for %s, over %s",
                Account.name(ownerContext), PAGES, Account.name(borrowerContext), protocol);
        this.account = account;
        owner = Peer.create(ownerContext.allocPd(), Long.BYTES);
        borrower = Peer.create(borrowerContext.allocPd(), LENGTH);

        pool = ownerContext.allocate(model.length);
        pool.write(0, model);
    }

    static void overRc(Cluster cluster, Context owner, Context borrower, Account account) {
        ScatteredPages scene = new ScatteredPages(owner, borrower, "RoCEv2", account);
        QueuePair.connect(scene.owner.qp(), scene.borrower.qp());
        Completion refused = scene.writeAgain(scene.lend());
        account.check(
                refused.status() == Completion.Status.REM_ACCESS_ERR && scene.poolIsRight(),
                "a second write fails with REM_ACCESS_ERR, and changes nothing");
        account.note("%s", cluster.explain(refused));
    }

    /** On iWARP a write completes when it leaves, and the refusal comes back as an event. */
    static void overIwarp(Cluster cluster, Context owner, Context borrower, Account account) {
        ScatteredPages scene = new ScatteredPages(owner, borrower, "iWARP", account);
        try (Listener listener = owner.listen(PORT)) {
            Connection connection = scene.borrower.qp().startConnect(owner.node(), PORT, ConnectionOptions.defaults());
            listener.await(Peer.TIMEOUT).accept(scene.owner.qp());
            connection.awaitEstablished();
            account.check(
                    connection.transport() == TransportType.IWARP, "the connection manager joins them by MPA over TCP");
        }
        scene.writeAgain(scene.lend());
        AsyncEvent refused = borrower.asyncEvents().await(Peer.TIMEOUT);
        account.check(
                refused.type() == AsyncEvent.Type.QP_REQ_ERR && scene.poolIsRight(),
                "a second write is answered by a TERMINATE, and changes nothing");
        account.note("%s", cluster.explain(refused));
    }

    /** Returns the address, which is stale by then. */
    private RemoteAddress lend() {
        RemoteAddress lent = register();
        writeAndRead(lent);
        invalidate(lent);
        return lent;
    }

    private boolean poolIsRight() {
        return Arrays.equals(pool.read(), model);
    }

    private RemoteAddress register() {
        FastMapping.Builder list = owner.qp().pd().allocFastRegion(PAGES).mapping();
        Arrays.stream(pages).forEach(page -> list.page(pool, (long) page * PAGE));
        FastMapping mapping = list.iova(IOVA)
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
            model[pages[offset / PAGE] * PAGE + offset % PAGE] = data[i];
        }
        Buffer local = borrower.memory().buffer();
        local.write(0, data);
        borrower.run(SendRequest.write(borrower.memory().sge(), lent));

        local.write(0, new byte[LENGTH]);
        borrower.run(SendRequest.read(borrower.memory().sge(), lent));
        account.check(
                poolIsRight(),
                "%s writes %,d bytes, which land in those pages and nowhere else",
                borrower.node(),
                LENGTH);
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
        return borrower.next();
    }

    private byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
