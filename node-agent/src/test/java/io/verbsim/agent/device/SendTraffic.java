package io.verbsim.agent.device;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.verbsim.agent.device.adapter.SendWqe;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;

/** Random requests go from driver to adapter and back as completions, with each stage lagging at random. */
public final class SendTraffic {
    public static final Set<WrOpcode> DATAGRAM_OPERATIONS =
            Set.of(WrOpcode.WR_OPCODE_SEND, WrOpcode.WR_OPCODE_SEND_WITH_IMM);

    /** More than a 16-bit WQE index counts. */
    private static final int REQUESTS = 67_000;

    private static final int BUFFER_BYTES = 4096;

    private record Fetched(SendWr request, SendWqe wqe, ByteString inline) {}

    private final DeviceRig rig;
    private final DeviceRig.Qp qp;
    private final QpCap cap;
    private final DeviceAttr limits;
    private final BiConsumer<SendWqe, SendWr> check;
    private final List<WrOpcode> operations;
    private final SplittableRandom random;
    private final long buffer;

    private final int ah;

    private final Deque<SendWr> posted = new ArrayDeque<>();
    private final Deque<Fetched> fetched = new ArrayDeque<>();
    private final Deque<Long> completed = new ArrayDeque<>();
    private final Deque<Long> peeked = new ArrayDeque<>();

    /** Requests are numbered by their wr_id. All before {@code firstHeld} have given up their slots. */
    private long nextId;

    private long firstHeld;

    /** The check holds what the adapter decoded against the request. */
    public SendTraffic(
            DeviceRig rig,
            DeviceRig.Qp qp,
            Set<WrOpcode> operations,
            AddressVector destination,
            long seed,
            BiConsumer<SendWqe, SendWr> check) {
        this.rig = rig;
        this.qp = qp;
        this.operations = operations.stream().sorted().toList();
        this.check = check;
        random = new SplittableRandom(seed);
        cap = qp.driver.layout().granted();
        limits = rig.device.adapter().attributes();
        buffer = rig.buffers.allocate(BUFFER_BYTES);
        rig.bench.storeInBuffer(buffer, bytes(BUFFER_BYTES));
        ah = rig.addressHandle(destination);
    }

    public void run() {
        while (firstHeld < REQUESTS) {
            int count = 1 + random.nextInt(cap.getMaxSendWr());
            switch (random.nextInt(5)) {
                case 0 -> post(count);
                case 1 -> fetch(count);
                case 2 -> complete(count);
                case 3 -> peek(count);
                default -> consume(Math.min(count, peeked.size()));
            }
        }
    }

    private void post(int count) {
        int room = (int) (cap.getMaxSendWr() - (nextId - firstHeld));
        List<SendWr> chain = LongStream.range(nextId, nextId + Math.min(count, room + 1))
                .mapToObj(this::request)
                .toList();
        int doorbells = qp.doorbells;
        Optional<Refusal> refusal = Bench.refusalOf(() -> qp.driver.postSend(chain));
        assertThat(refusal.map(it -> it.getCode() + " at " + it.getBadIndex()))
                .isEqualTo(count > room ? Optional.of("SEND_QUEUE_FULL at " + room) : Optional.empty());
        assertThat(qp.doorbells - doorbells).isEqualTo(room > 0 ? 1 : 0);
        posted.addAll(chain.subList(0, Math.min(count, room)));
        nextId += Math.min(count, room);
    }

    private void fetch(int count) {
        for (int done = 0; done < count && !posted.isEmpty(); done++) {
            SendWr request = posted.remove();
            SendWqe wqe = qp.fetch();
            check.accept(wqe, request);
            fetched.add(new Fetched(request, wqe, ByteString.copyFrom(rig.bench.inlineBytes(wqe.data))));
        }
        assertThat(posted.isEmpty() && qp.adapter.nextSend(new SendWqe())).isFalse();
    }

    /** Inline bytes must last until now, since a transport may have to send them again. */
    private void complete(int count) {
        for (int done = 0; done < count && !fetched.isEmpty(); done++) {
            Fetched oldest = fetched.remove();
            assertThat(rig.bench.inlineBytes(oldest.wqe().data))
                    .isEqualTo(oldest.inline().toByteArray());
            if (oldest.wqe().signaled) {
                qp.complete(oldest.wqe());
                completed.add(oldest.request().getWrId());
            }
        }
    }

    private void peek(int count) {
        Wc.Builder completion = Wc.newBuilder();
        int done = 0;
        for (; done < count && rig.cq.peek(completion.clear()); done++) {
            assertThat(completion.getWrId()).isEqualTo(completed.remove());
            peeked.add(completion.getWrId());
        }
        assertThat(done == count || completed.isEmpty()).isTrue();
    }

    private void consume(int count) {
        rig.cq.consume(count);
        for (int done = 0; done < count; done++) {
            firstHeld = peeked.remove() + 1;
        }
    }

    private SendWr request(long id) {
        WrOpcode opcode = operations.get(random.nextInt(operations.size()));
        int flags = random.nextInt(8) | (id % 5 == 0 ? WrFlag.WR_FLAG_SIGNALED_VALUE : 0);
        SendWr.Builder request = SendWr.newBuilder()
                .setWrId(id)
                .setOpcode(opcode)
                .setSendFlags(flags)
                .setRemoteAddr(random.nextLong())
                .setRkey(random.nextInt())
                .setImmData(random.nextInt())
                .setInvalidateRkey(random.nextInt())
                .setCompareAdd(random.nextLong())
                .setSwap(random.nextLong())
                .setCompareAddMask(random.nextLong())
                .setSwapMask(random.nextLong())
                .setAh(ah)
                .setRemoteQpn(random.nextInt(1 << 24))
                .setRemoteQkey(random.nextInt());
        switch (opcode) {
            case WR_OPCODE_LOCAL_INV -> {}
            case WR_OPCODE_BIND_MW ->
                request.setBindMw(BindMw.newBuilder()
                        .setRkey(random.nextInt())
                        .setLkey(random.nextInt())
                        .setAddr(random.nextLong())
                        .setLength(random.nextLong())
                        .setAccess(random.nextInt(64)));
            case WR_OPCODE_FAST_REG_MR -> request.setFastReg(fastRegister());
            case WR_OPCODE_RDMA_READ ->
                addSges(request, Math.min(limits.getMaxSgeRd(), cap.getMaxSendSge()), Integer.MAX_VALUE);
            default -> addPayload(request);
        }
        return request.build();
    }

    private FastReg.Builder fastRegister() {
        int shift = random.nextInt(Long.numberOfTrailingZeros(limits.getPageSizeCap()), 22);
        int pages = random.nextInt(100) == 0 ? limits.getMaxFastRegPageListLen() : random.nextInt(1, 6);
        return FastReg.newBuilder()
                .setKey(random.nextInt())
                .setPageShift(shift)
                .addAllPages(
                        random.longs(pages).map(page -> page << shift).boxed().toList())
                .setIova(random.nextLong())
                .setLength(random.nextLong((long) pages << shift))
                .setAccess(random.nextInt(16));
    }

    private void addPayload(SendWr.Builder request) {
        int inline = cap.getMaxInlineData();
        if (request.getOpcode().name().contains("ATOMIC")) {
            request.addSgList(Bench.sge(random.nextLong(), 8, random.nextInt()));
        } else if (inline == 0 || random.nextBoolean()) {
            addSges(request, cap.getMaxSendSge(), Integer.MAX_VALUE);
        } else if (random.nextBoolean()) {
            request.setInlineData(ByteString.copyFrom(bytes(Math.min(inline, random.nextInt(inline + 20)))));
        } else {
            request.setSendFlags(request.getSendFlags() | WrFlag.WR_FLAG_INLINE_VALUE);
            addSges(request, 2, inline / 2);
        }
    }

    private void addSges(SendWr.Builder request, int most, int longest) {
        for (int left = Math.min(most, random.nextInt(2 * most)); left > 0; left--) {
            int length = random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(longest);
            request.addSgList(Bench.sge(buffer + random.nextInt(BUFFER_BYTES / 2), length, random.nextInt()));
        }
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
