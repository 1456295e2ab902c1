package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.WorkQueue;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.agent.device.mlx4.format.ControlSegment;
import io.verbsim.agent.device.mlx4.format.DataSegment;
import io.verbsim.agent.device.mlx4.format.SqGeometry;
import io.verbsim.agent.device.mlx4.format.WqeDump;
import io.verbsim.agent.device.mlx4.format.WqeFormat;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.RingRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalInt;

/**
 * The producer's end of a send ring: owner bits, padding and stamps. The hardware prefetches beyond the producer, so
 * each chunk there is stamped with a first word that cannot pass for part of a valid WQE.
 */
final class SendRing {
    private static final int STAMP = -1;

    /** The slots of a request with its count, or of padding. */
    private record Span(int start, int end, OptionalInt request) {}

    private final QpProfile qp;
    private final Heap rings;
    private final Ring ring;
    private final SqGeometry sq;
    private final WqeDraft draft;
    private int producer;

    /** In shrunk mode: the first slot not yet stamped for its next lap, and the first that is still in use. */
    private int stamped;

    private int released;

    SendRing(QpProfile qp, WqeDraft draft) {
        this.qp = qp;
        this.rings = qp.rings();
        this.ring = qp.layout().send();
        this.sq = qp.sq();
        this.draft = draft;
    }

    /** Makes every slot invalid for the first lap, and starts from the first. */
    void reset() {
        producer = 0;
        released = 0;
        stamped = sq.spare();
        for (int index = 0; index < ring.slots(); index++) {
            if (shrunk()) {
                stampWholeSlot(index);
            } else {
                draft.begin(rings, ring.addressOf(index), ring.stride()).size(ring.stride(), false);
                draft.publish(ControlSegment.OWNER);
                stampOldWqe(index);
            }
        }
    }

    /** Whether a request may take several slots. */
    boolean shrunk() {
        return sq.slotsPerWr() > 1;
    }

    long nextAddress() {
        return ring.addressOf(producer);
    }

    /** Hands over the drafted WQE, and returns the index at which it ends. */
    int publish(WqeOpcode opcode) {
        if (!shrunk()) {
            publish(opcode.code(), 1);
            stampOldWqe(producer - 1 + sq.spare());
            return producer;
        }
        publish(opcode.code(), Sizes.units(draft.length(), ring.stride()));
        int end = producer;
        if (ring.slotsToEnd(producer) < sq.slotsPerWr()) {
            padToEnd();
        }
        // Padding can take a full queue into its spare slots. Stamps then wait, or they would hit the oldest WQE.
        while (stamped - producer < sq.spare() && stamped - released < ring.slots()) {
            stampWholeSlot(stamped++);
        }
        return end;
    }

    /** In shrunk mode: the adapter is done with all slots before the index. */
    void release(int end) {
        released = end;
    }

    /** The WQE in one slot. */
    EntryDump dump(int index) {
        return WqeDump.send(new EntryDump(rings, ring, index), qp.layout(), sq.stampedFrom(index, producer));
    }

    /** A stamp leaves no way to tell where a WQE starts, so this goes by where the driver knows requests to end. */
    RingRecord dumpShrunk(WorkQueue requests, int[] ends, int limit) {
        RingDump dump = new RingDump("SQ", ring, producer, limit).consumer(released);
        int oldest = producer;
        for (Span span : newestFirst(requests, ends)) {
            if (!dump.wantsMore()) {
                break;
            }
            if (producer - span.start() > ring.slots()) {
                return dump.overwrittenBefore(oldest).build();
            }
            EntryDump wqe = dumpSlots(span.start(), span.end()).outstanding(span.start() - released >= 0);
            span.request().ifPresent(count -> requests.label(wqe, count));
            dump.addOlder(wqe);
            oldest = span.start();
        }
        if (dump.wantsMore() && oldest != 0) {
            dump.note(
                    "The driver no longer knows where the WQEs before index %s began.",
                    Integer.toUnsignedString(oldest));
        }
        return dump.build();
    }

    private Deque<Span> newestFirst(WorkQueue requests, int[] ends) {
        long remembered = Math.min(Integer.toUnsignedLong(requests.posted()), ends.length - 1);
        int count = requests.posted() - Math.max(requests.outstanding(), (int) remembered);
        int at = count == requests.consumed() ? released : count == 0 ? 0 : ends[requests.placeOf(count - 1)];
        Deque<Span> spans = new ArrayDeque<>();
        for (; at != producer; at = spans.getFirst().end()) {
            spans.push(
                    ring.slotsToEnd(at) < sq.slotsPerWr()
                            ? new Span(at, at + ring.slotsToEnd(at), OptionalInt.empty())
                            : new Span(at, ends[requests.placeOf(count)], OptionalInt.of(count++)));
        }
        return spans;
    }

    private EntryDump dumpSlots(int start, int end) {
        int length = (end - start) * ring.stride();
        EntryDump wqe = new EntryDump(rings, ring, start, length);
        if (stamped - start <= ring.slots()) {
            return WqeDump.send(wqe, qp.layout(), Integer.MAX_VALUE);
        }
        int stampedBytes = Math.min(length, (stamped - ring.slots() - start) * ring.stride());
        WqeDump.stamps(wqe, 0, stampedBytes);
        if (stampedBytes < length) {
            wqe.segment("rest", stampedBytes, length - stampedBytes);
        }
        return wqe.summary("stamped").note("Stamped for the next lap, which took its opcode, so it is not decoded.");
    }

    /** A WQE never wraps, so a NOP takes the last slots when the largest WQE would not fit in them. */
    private void padToEnd() {
        int slots = ring.slotsToEnd(producer);
        int size = slots * ring.stride();
        ControlSegment control = draft.begin(rings, nextAddress(), size);
        control.flags(0);
        control.size(size, false);
        if (qp.format() == WqeFormat.DATAGRAM) {
            draft.addDatagram().clear(qp.config().port(), qp.layout().pd());
        }
        int rest = size - draft.length();
        if (rest > 0) {
            draft.addData().writeInlineHeader(rest - DataSegment.INLINE_HEADER);
        }
        publish(WqeOpcode.NOP | ControlSegment.NO_ERROR_COMPLETION, slots);
    }

    private void publish(int opcodeBits, int slots) {
        draft.publish(opcodeBits | (ring.onOddLap(producer) ? ControlSegment.OWNER : 0));
        producer += slots;
    }

    /** The owner bit of the last lap covers the first chunk, and chunks that the old WQE left alone keep their stamp. */
    private void stampOldWqe(int index) {
        if (ring.stride() > SqGeometry.CHUNK) {
            long address = ring.addressOf(index);
            int size = ControlSegment.sizeOf(rings.readInt(address + ControlSegment.SIZE_WORD));
            for (int at = SqGeometry.CHUNK; at < Math.min(size, ring.stride()); at += SqGeometry.CHUNK) {
                rings.writeInt(address + at, STAMP);
            }
        }
    }

    /** Any slot may become the start of a WQE, so its stamp has the wrong owner bit for the index. */
    private void stampWholeSlot(int index) {
        int stamp = ring.onOddLap(index) ? STAMP & ~ControlSegment.OWNER : STAMP;
        for (int at = 0; at < ring.stride(); at += SqGeometry.CHUNK) {
            rings.writeInt(ring.addressOf(index) + at, stamp);
        }
    }
}
