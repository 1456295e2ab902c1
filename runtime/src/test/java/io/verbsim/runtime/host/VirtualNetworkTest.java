package io.verbsim.runtime.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.netty.buffer.ByteBuf;
import io.verbsim.internal.JoinRequest;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Tap;
import io.verbsim.runtime.time.VirtualClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class VirtualNetworkTest {
    /** Counts the threads that this one makes, and not those that other tests have left behind. */
    private static final ThreadLocal<AtomicInteger> THREADS_MADE = new InheritableThreadLocal<>() {
        @Override
        protected AtomicInteger childValue(AtomicInteger made) {
            made.incrementAndGet();
            return new AtomicInteger();
        }
    };

    private final VirtualNetwork network = new VirtualNetwork(1);
    private final VirtualClock clock = network.clock();
    private final Host server = network.host("server");
    private final Host client = network.host("client");

    @Test
    void tapSeesEachFrameAndCanDropDuplicateDelayAndCorruptIt() {
        List<String> arrivals = new ArrayList<>();
        List<String> seen = new ArrayList<>();
        Link link = open(new Recorder(0) {
            @Override
            public void onFrame(ByteBuf buffer, int offset, int length) {
                arrivals.add(buffer.getByte(offset) + "@" + clock.nowNs());
            }
        });
        network.tap(crossing -> {
            seen.add(crossing.from() + ">" + crossing.to() + "@" + crossing.timeNs());
            switch (crossing.frame()[0]) {
                case 1 -> crossing.deliver(crossing.frame(), 500);
                case 2 -> {}
                case 3 -> List.of(crossing, crossing).forEach(Tap.Crossing::pass);
                case 4 -> crossing.deliver(new byte[] {44}, 0);
                default -> clock.schedule(2000, crossing::pass);
            }
        });

        IntStream.rangeClosed(1, 5).forEach(i -> Recorder.send(link, ByteString.copyFrom(new byte[] {(byte) i})));
        clock.advanceTo(20_000);

        assertThat(seen).hasSize(5).containsOnly("client>server@10000");
        assertThat(arrivals).containsExactly("3@11000", "3@11000", "44@11000", "1@11500", "5@13000");
    }

    @Test
    void serverCodeRunsOnlyWhenTheClockDoes() {
        Echo echo = new Echo();
        ManagedChannel channel = network.dial(server.serveGrpc(0, List.of(echo.bindService())));

        Echo.Call call = new Echo.Call(channel, JoinRequest.getDefaultInstance());
        assertThat(echo.received).isZero();
        clock.advanceTo(0);

        assertThat(call.answered).isDone();
        assertThat(clock.idle()).isTrue();
    }

    @Test
    void callsOfAClosedHostEndInTheOrderTheyBegan() {
        HostAndPort address = server.serveGrpc(0, List.of(new Echo().bindService()));
        List<Integer> ended = new ArrayList<>();
        List<CompletableFuture<Void>> notes = IntStream.range(0, 50)
                .mapToObj(i -> new Echo().call(client, address).ended.thenRun(() -> ended.add(i)))
                .toList();
        clock.advanceTo(0);

        server.close();
        clock.advanceTo(0);

        assertThat(notes).allMatch(CompletableFuture::isDone);
        assertThat(ended).isSorted();
    }

    @Test
    void seedFixesEachHostsRandomNumbers() {
        long first = server.random().nextLong();

        assertThat(new VirtualNetwork(1).host("server").random().nextLong()).isEqualTo(first);
        assertThat(new VirtualNetwork(2).host("server").random().nextLong()).isNotEqualTo(first);
        assertThat(client.random().nextLong()).isNotEqualTo(first);
    }

    @Test
    void wholeLifeStartsNoThread() {
        THREADS_MADE.set(new AtomicInteger());
        Echo echo = new Echo();
        Echo.Call call = echo.call(client, server.serveGrpc(0, List.of(echo.bindService())));
        open(new Recorder(0));
        network.close();

        assertThat(call.answered).isDone();
        assertThat(THREADS_MADE.get()).hasValue(0);
    }

    private Link open(Recorder far) {
        Recorder near = new Recorder(0);
        client.dialLink(server.serveLinks(0, far), Recorder.TICKET, near);
        clock.advanceTo(10_000);
        return near.link.join();
    }
}
