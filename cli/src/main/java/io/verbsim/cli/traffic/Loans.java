package io.verbsim.cli.traffic;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AsyncEvent;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.FastMapping;
import io.verbsim.sdk.FastRegion;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.TransportType;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.random.RandomGenerator;

/** One end lends scattered pages to the other for a write and a read, as a storage initiator does. */
final class Loans {
    /** The requests of one loan. */
    static final int REQUESTS = 4;

    private static final int PAGE = Buffer.PAGE_SIZE;
    private static final int POOL_PAGES = 16;

    /** Enough for a cxgb3 to need a second WQE. */
    private static final int MAX_PAGES = 12;

    private final End borrower;
    private final End owner;
    private final RandomGenerator random;
    private final Totals totals;
    private final FastRegion region;
    private final byte[] pool = new byte[POOL_PAGES * PAGE];

    Loans(End borrower, End owner, RandomGenerator random, Totals totals) {
        this.borrower = borrower;
        this.owner = owner;
        this.random = random;
        this.totals = totals;
        region = owner.qp().pd().allocFastRegion(MAX_PAGES);
    }

    /** Returns the address that was lent, whose key has been invalidated. */
    RemoteAddress lend() {
        random.nextBytes(pool);
        owner.memory().buffer().write(0, pool);
        int[] pages = random.ints(0, POOL_PAGES)
                .distinct()
                .limit(1 + random.nextInt(MAX_PAGES))
                .toArray();
        byte[] data = new byte[pages.length * PAGE - random.nextInt(PAGE)];
        FastMapping.Builder list = region.mapping();
        Arrays.stream(pages).forEach(page -> list.page(owner.memory().buffer(), (long) page * PAGE));
        FastMapping mapping = list.length(data.length)
                .access(Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ)
                .build();
        run(owner, SendRequest.fastRegister(mapping));

        random.nextBytes(data);
        for (int at = 0; at < data.length; at += PAGE) {
            System.arraycopy(data, at, pool, pages[at / PAGE] * PAGE, Math.min(PAGE, data.length - at));
        }
        borrower.memory().buffer().write(0, data);
        run(borrower, SendRequest.write(borrower.memory().sge(0, data.length), mapping.remote(0)));
        borrower.memory().buffer().write(0, new byte[data.length]);
        run(borrower, SendRequest.read(borrower.memory().sge(0, data.length), mapping.remote(0)));
        invalidate(mapping.rkey());
        borrower.verify(data, totals);
        owner.verify(pool, totals);
        return mapping.remote(0);
    }

    /** Writes to a loan that has ended. That must change nothing, and it ends the connection. */
    void overstay() {
        RemoteAddress stale = lend();
        borrower.qp().post(SendRequest.write(borrower.memory().sge(1, Long.BYTES), stale));
        if (borrower.qp().transport() == TransportType.IWARP) {
            // The write has completed before the owner sees it.
            AsyncEvent event;
            do {
                event = owner.context().asyncEvents().await(End.TIMEOUT);
            } while (event.reason().isEmpty());
        } else if (borrower.qp().sendCq().await(End.TIMEOUT).ok()) {
            throw new IllegalStateException(owner.context().node() + " took a write under an invalidated key.");
        }
        owner.verify(pool, totals);
    }

    private void invalidate(int key) {
        if (random.nextBoolean()) {
            run(owner, SendRequest.localInvalidate(key));
            return;
        }
        owner.qp().post(ReceiveRequest.into());
        run(borrower, SendRequest.send().invalidate(key));
        Completion received = owner.succeeded(0);
        if (!received.invalidatedKey().equals(OptionalInt.of(key))) {
            throw new IllegalStateException(
                    String.format("A send should have invalidated key 0x%x, but came %s", key, received));
        }
    }

    private void run(End end, SendRequest request) {
        end.qp().submit(request);
        end.succeeded(request.id());
        totals.count(request.operation());
    }
}
