package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Sizes;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import java.util.Set;

/**
 * The shape of a send queue. A request takes one slot, except in the kernel's shrunk mode, where slots are small and
 * it takes as many as it needs.
 *
 * @param spare slots ahead of the producer that the hardware may prefetch, and that therefore stay stamped
 * @param slotsPerWr the most slots that a request takes
 */
public record SqGeometry(int slots, int stride, int spare, int slotsPerWr, int maxSge, int maxInline) {
    /** The hardware fetches WQEs in chunks of this size, and tells by its first word whether a chunk is ready. */
    public static final int CHUNK = 64;

    private static final int PREFETCH_BYTES = 2048;
    private static final int INLINE_PER_CHUNK = CHUNK - DataSegment.INLINE_HEADER;
    private static final int RDMA_HEADER = ControlSegment.LENGTH + RemoteAddressSegment.LENGTH;

    /** The control segment, the longest packet header in two inline segments, and the ICRC slot. */
    private static final int MLX_HEADER = 128;

    public static SqGeometry of(QpSpec spec, Flavour flavour, Set<WqeOpcode> opcodes) {
        QpCap cap = spec.cap();
        Mlx4Limits.require("max_send_wr", cap.getMaxSendWr(), Mlx4Limits.MAX_QP_WR);
        requireRoom(spec, flavour);
        WqeFormat format = WqeFormat.of(spec);
        int header = headerBytes(spec, flavour);

        int data = Math.max(cap.getMaxSendSge() * DataSegment.LENGTH, inlineBytes(cap.getMaxInlineData(), format));
        int need = Math.min(Mlx4Limits.MAX_WQE_BYTES, Math.max(header + data, leastBytes(format, opcodes)));
        boolean shrunk = flavour == Flavour.KERNEL && spec.signalAll() && format != WqeFormat.MLX;
        // The kernel counts one inline header even where there is no inline data.
        int least = flavour == Flavour.KERNEL ? Math.max(need, header + DataSegment.INLINE_HEADER) : need;
        for (int stride = shrunk ? CHUNK : Math.max(CHUNK, Sizes.powerOfTwo(least)); ; stride *= 2) {
            int slotsPerWr = Sizes.units(least, stride);
            int spare = PREFETCH_BYTES / stride + slotsPerWr;
            int slots = Sizes.powerOfTwo(Math.max(1, cap.getMaxSendWr()) * slotsPerWr + spare);
            if (slots <= Mlx4Limits.MAX_RING_SLOTS) {
                int room = Math.min(Mlx4Limits.MAX_WQE_BYTES, slotsPerWr * stride) - header;
                boolean inline = flavour == Flavour.USER || cap.getMaxInlineData() > 0;
                return new SqGeometry(
                        slots, stride, spare, slotsPerWr, room / DataSegment.LENGTH, inline ? inlineRoom(room) : 0);
            }
        }
    }

    /** Refuses more SGEs or inline bytes than the longest WQE holds. */
    public static void requireRoom(QpSpec spec, Flavour flavour) {
        Mlx4Limits.require("max_send_sge", spec.cap().getMaxSendSge(), Mlx4Limits.MAX_SGE);
        Mlx4Limits.require(
                "max_inline_data",
                spec.cap().getMaxInlineData(),
                inlineRoom(Mlx4Limits.MAX_WQE_BYTES - headerBytes(spec, flavour)));
    }

    /** The geometry of a ring that the user driver has sized for itself. */
    public static SqGeometry ofUserRing(QpSpec spec, int slots, int stride) {
        int room = Math.min(Mlx4Limits.MAX_WQE_BYTES, stride) - headerBytes(spec, Flavour.USER);
        int spare = Math.min(slots, PREFETCH_BYTES / stride + 1);
        return new SqGeometry(slots, stride, spare, 1, room / DataSegment.LENGTH, inlineRoom(room));
    }

    /** The offset from which a WQE of one slot is stamped, as it is once the producer is within the spare slots. */
    public int stampedFrom(int index, int producer) {
        return producer + spare - index > slots ? CHUNK : Integer.MAX_VALUE;
    }

    public int maxPost() {
        return (slots - spare) / slotsPerWr;
    }

    public int maxWqeBytes() {
        return Math.min(Mlx4Limits.MAX_WQE_BYTES, slotsPerWr * stride);
    }

    /** What is set aside in every WQE before SGEs and inline bytes are granted. */
    private static int headerBytes(QpSpec spec, Flavour flavour) {
        return switch (WqeFormat.of(spec)) {
            case MLX -> MLX_HEADER;
            case DATAGRAM -> ControlSegment.LENGTH + DatagramSegment.LENGTH;
            case CONNECTED ->
                flavour == Flavour.KERNEL && spec.type() == QpType.QP_TYPE_RC
                        ? RDMA_HEADER + AtomicSegment.LENGTH
                        : RDMA_HEADER;
        };
    }

    /** The size at which each operation fits; an atomic always needs one SGE for its result. */
    private static int leastBytes(WqeFormat format, Set<WqeOpcode> opcodes) {
        if (format != WqeFormat.CONNECTED) {
            return 0;
        }
        return opcodes.stream()
                .mapToInt(opcode -> opcode.dataOffset() + (opcode.isAtomic() ? DataSegment.LENGTH : 0))
                .max()
                .orElse(0);
    }

    /** What so many inline bytes take up with their headers. */
    private static int inlineBytes(int length, WqeFormat format) {
        int start = format == WqeFormat.CONNECTED ? RDMA_HEADER : 0;
        int headers = Sizes.units(start + length, INLINE_PER_CHUNK);
        return Sizes.align(length + headers * DataSegment.INLINE_HEADER, DataSegment.LENGTH);
    }

    /** How many inline bytes fit in so much room. */
    private static int inlineRoom(int room) {
        return room - Sizes.units(room, CHUNK) * DataSegment.INLINE_HEADER;
    }
}
