package io.verbsim.agent.device.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.agent.device.Bench;
import io.verbsim.agent.device.SendWqes;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.adapter.RecvWqe;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Key;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcOpcode;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives both ends of a small QP at random, over many laps of its ring and its CQ, against a model that is only the
 * order of posting. Either queue may stand still while the other laps the ring.
 */
final class Cxgb3LapsTest {
    private record Taken(SendWqe wqe, SendWr request) {}

    private final Deque<SendWr> unfetched = new ArrayDeque<>();
    private final List<Taken> inFlight = new ArrayList<>();
    private final Deque<SendWr> unreported = new ArrayDeque<>();
    private final Set<Long> finished = new HashSet<>();
    private final Deque<RecvWr> unfilled = new ArrayDeque<>();
    private final Deque<RecvWr> unreportedReceives = new ArrayDeque<>();
    private long ids;
    private int msn;
    private int peeked;

    static Stream<Arguments> runs() {
        return IntStream.range(0, 16).mapToObj(seed -> Arguments.of(seed % 2 == 0, seed % 4 < 2, seed));
    }

    @ParameterizedTest(name = "kernel {0}, iWARP {1}, seed {2}")
    @MethodSource("runs")
    void everyRequestIsReadBackAndReportedOnceInOrder(boolean kernel, boolean iwarp, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        try (Rig rig = new Rig(kernel, iwarp, 32)) {
            Key region = rig.registrar.register(
                    rig.pd, rig.buffers.allocate(1 << 20), 1 << 20, 0x7000_0123L, Access.LOCAL_WRITE);
            for (int life = 0; life < 2; life++) {
                for (int step = 0; step < 4000; step++) {
                    int pause = step / 500 % 4;
                    switch (random.nextInt(6)) {
                        case 0 -> postSends(rig, kernel, random);
                        case 1 -> postReceive(rig, region, kernel, random);
                        case 2, 3 -> carryOutSend(rig, pause == 1, random);
                        case 4 -> fillReceive(rig, pause == 2);
                        default -> poll(rig, random.nextInt(5), false, random);
                    }
                }
                assertThat(rig.driver.ring.next()).as("slots written").isGreaterThan(20 * 32);
                flush(rig, random);
                rig.reset();
                msn = 0;
            }
        }
    }

    private void postSends(Rig rig, boolean kernel, SplittableRandom random) {
        List<SendWr> chain = Stream.generate(() -> randomRequest(kernel, random))
                .limit(1 + random.nextInt(3))
                .toList();
        Optional<Refusal> refusal = Bench.refusalOf(() -> rig.driver.postSend(chain));
        refusal.ifPresent(full -> assertThat(full.getCode()).isEqualTo("SEND_QUEUE_FULL"));
        List<SendWr> posted = chain.subList(0, refusal.map(Refusal::getBadIndex).orElse(chain.size()));
        unfetched.addAll(posted);
        unreported.addAll(posted);
        ids -= chain.size() - posted.size();
    }

    private SendWr randomRequest(boolean kernel, SplittableRandom random) {
        List<WrOpcode> opcodes = Rig.operations(kernel).stream()
                .filter(each -> each != WrOpcode.WR_OPCODE_BIND_MW)
                .sorted()
                .toList();
        WrOpcode opcode = opcodes.get(random.nextInt(opcodes.size()));
        SendWr.Builder request = Rig.request(++ids, opcode, ids % 4 == 0 || random.nextBoolean()).toBuilder()
                .setRkey(random.nextInt())
                .setRemoteAddr(random.nextLong())
                .setInvalidateRkey(random.nextInt());
        if (opcode == WrOpcode.WR_OPCODE_FAST_REG_MR) {
            int pages = 1 + random.nextInt(24);
            request.getFastRegBuilder()
                    .setKey(random.nextInt())
                    .setPageShift(12)
                    .setLength(pages * 4096L)
                    .addAllPages(random.longs(pages).boxed().toList());
        } else if (isRead(opcode)) {
            request.addSgList(randomSge(random));
        } else if (opcode != WrOpcode.WR_OPCODE_LOCAL_INV && random.nextBoolean()) {
            byte[] data = new byte[random.nextInt(65)];
            random.nextBytes(data);
            request.setInlineData(ByteString.copyFrom(data));
        } else if (opcode != WrOpcode.WR_OPCODE_LOCAL_INV) {
            Stream.generate(() -> randomSge(random)).limit(random.nextInt(5)).forEach(request::addSgList);
        }
        return request.build();
    }

    private static ScatterGather randomSge(SplittableRandom random) {
        return Bench.sge(random.nextLong(), 1 + random.nextInt(1 << 20), random.nextInt());
    }

    private void postReceive(Rig rig, Key region, boolean kernel, SplittableRandom random) {
        int lkey = kernel && random.nextBoolean() ? 0 : region.value();
        RecvWr.Builder request = RecvWr.newBuilder().setWrId(random.nextLong());
        for (int left = random.nextInt(5); left > 0; left--) {
            request.addSgList(Bench.sge(region.iova() + random.nextInt(1 << 19), 1 + random.nextInt(1 << 19), lkey));
        }
        Bench.refusalOf(() -> {
                    rig.driver.postRecv(List.of(request.build()));
                    unfilled.add(request.build());
                    unreportedReceives.add(request.build());
                })
                .ifPresent(full -> assertThat(full.getCode()).isEqualTo("RECEIVE_QUEUE_FULL"));
    }

    /** On iWARP, reads finish in their order and all else in theirs. A WQE is checked only as it finishes. */
    private void carryOutSend(Rig rig, boolean paused, SplittableRandom random) {
        SendWqe wqe = new SendWqe();
        if (!paused && random.nextBoolean()) {
            assertThat(rig.adapter.nextSend(wqe)).isEqualTo(!unfetched.isEmpty());
            Optional.ofNullable(unfetched.poll()).ifPresent(request -> inFlight.add(new Taken(wqe, request)));
        }
        boolean overtake = rig.iwarp && random.nextBoolean();
        inFlight.stream()
                .filter(taken -> !paused && !(overtake && isRead(taken.wqe().opcode)))
                .findFirst()
                .ifPresent(taken -> {
                    inFlight.remove(taken);
                    SendWqes.assertCarries(
                            rig.bench, taken.wqe(), taken.request(), rig.iwarp && isRead(taken.wqe().opcode), true);
                    finished.add(taken.request().getWrId());
                    if (taken.wqe().signaled) {
                        rig.write(rig.outcome(taken.wqe()));
                    }
                });
    }

    private void fillReceive(Rig rig, boolean paused) {
        RecvWqe wqe = new RecvWqe();
        if (!paused && rig.adapter.nextRecv(wqe)) {
            assertThat(Bench.sges(wqe.data)).isEqualTo(unfilled.remove().getSgListList());
            Cqe cqe = Bench.cqe(Rig.QP, false, wqe.index);
            cqe.iwarp = rig.iwarp;
            cqe.msn = ++msn;
            rig.write(cqe);
        }
    }

    private void poll(Rig rig, int max, boolean flushing, SplittableRandom random) {
        Wc.Builder done = Wc.newBuilder();
        for (int count = 0; count < max && rig.cq.peek(done.clear()); count++) {
            peeked++;
            boolean ok = done.getStatus() == WcStatus.WC_STATUS_SUCCESS;
            assertThat(ok || (flushing && done.getStatus() == WcStatus.WC_STATUS_WR_FLUSH_ERR))
                    .isTrue();
            if (done.getOpcode() == WcOpcode.WC_OPCODE_RECV) {
                assertThat(done.getWrId()).isEqualTo(unreportedReceives.remove().getWrId());
                continue;
            }
            SendWr request;
            do {
                request = unreported.remove();
                assertThat(!ok || finished.contains(request.getWrId()))
                        .as("finished before a success covers it")
                        .isTrue();
            } while (request.getWrId() != done.getWrId() && request.getSendFlags() == 0);
            assertThat(done.getWrId()).isEqualTo(request.getWrId());
            assertThat(!ok || request.getSendFlags() != 0).as("signaled").isTrue();
            if (ok && isRead(request.getOpcode())) {
                assertThat(done.getByteLen()).isEqualTo(request.getSgList(0).getLength());
            }
        }
        int consumed = flushing ? peeked : random.nextInt(peeked + 1);
        rig.cq.consume(consumed);
        peeked -= consumed;
    }

    /** The driver flushes on iWARP, and the transport on RC. */
    private void flush(Rig rig, SplittableRandom random) {
        if (rig.iwarp) {
            rig.adapter.iwarp().onClosed(false);
        } else {
            List<Cqe> rest = new ArrayList<>(
                    inFlight.stream().map(taken -> rig.outcome(taken.wqe())).toList());
            rest.addAll(rig.post());
            for (RecvWqe wqe = new RecvWqe(); rig.adapter.nextRecv(wqe); ) {
                rest.add(Bench.cqe(Rig.QP, false, wqe.index));
            }
            for (Cqe cqe : rest) {
                cqe.status = WcStatus.WC_STATUS_WR_FLUSH_ERR;
                rig.write(cqe);
            }
        }
        poll(rig, Integer.MAX_VALUE, true, random);
        assertThat(unreportedReceives).isEmpty();
        assertThat(unreported)
                .allMatch(request -> !rig.iwarp && request.getSendFlags() == 0 && finished.contains(request.getWrId()));
        Stream.of(unfetched, inFlight, unreported, unfilled).forEach(Collection::clear);
    }

    private static boolean isRead(WrOpcode opcode) {
        return opcode == WrOpcode.WR_OPCODE_RDMA_READ || opcode == WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV;
    }
}
