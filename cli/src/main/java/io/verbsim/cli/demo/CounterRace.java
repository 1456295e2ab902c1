package io.verbsim.cli.demo;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.RemoteAddress;
import io.verbsim.sdk.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Nodes add to one counter on another node as fast as they can. */
final class CounterRace {
    private static final int ADDS = 10_000;
    private static final int CHAIN = Peer.QUEUE_DEPTH / 2;

    private CounterRace() {}

    static void run(List<Context> racers, Context home, Account account) {
        account.scene(
                "%s and %s race %,d fetch-adds each on a counter of %s",
                Account.name(racers.get(0)), Account.name(racers.get(1)), ADDS, Account.name(home));
        MemoryRegion counter =
                home.allocPd().register(home.allocate(Long.BYTES), Access.LOCAL_WRITE, Access.REMOTE_ATOMIC);
        List<long[]> fetched =
                Peer.race(racers, counter.pd(), (long) ADDS * Long.BYTES, peer -> add(peer, counter.remote(0)));
        judge(counter.buffer().readLong(0), fetched, account);
    }

    static void judge(long counter, List<long[]> fetched, Account account) {
        long[] all = fetched.stream().flatMapToLong(LongStream::of).sorted().toArray();
        account.check(counter == all.length, "the counter is %,d", all.length);
        account.check(
                Arrays.equals(all, LongStream.range(0, all.length).toArray()),
                "the fetched values are 0 to %,d, each exactly once",
                all.length - 1);
        account.check(
                fetched.stream()
                        .allMatch(own ->
                                Arrays.equals(own, LongStream.of(own).sorted().toArray())),
                "each node's values rise in the order in which it posted");
    }

    /** Posts the next chain while the last one runs. */
    private static long[] add(Peer peer, RemoteAddress counter) {
        peer.qp().submit(chain(peer, counter, 0));
        for (int next = CHAIN; next < ADDS; next += CHAIN) {
            peer.qp().submit(chain(peer, counter, next));
            peer.qp().sendCq().await(CHAIN, Peer.TIMEOUT).forEach(Peer::succeeded);
        }
        peer.qp().sendCq().await(CHAIN, Peer.TIMEOUT).forEach(Peer::succeeded);
        long[] fetched = new long[ADDS];
        ByteBuffer.wrap(peer.memory().buffer().read())
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer()
                .get(fetched);
        return fetched;
    }

    /** Each request has its own place for the value that it fetches. */
    private static SendRequest[] chain(Peer peer, RemoteAddress counter, int first) {
        return LongStream.range(first, first + CHAIN)
                .mapToObj(i -> SendRequest.fetchAdd(peer.memory().sge(i * Long.BYTES, Long.BYTES), counter, 1)
                        .id(i))
                .toArray(SendRequest[]::new);
    }
}
