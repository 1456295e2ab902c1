package io.verbsim.agent.device.mlx4;

import io.verbsim.agent.device.DriverContext;
import io.verbsim.agent.device.QpSpec;
import io.verbsim.agent.device.Ring;
import io.verbsim.agent.device.Sizes;
import io.verbsim.agent.memory.Heap;
import java.util.EnumSet;
import java.util.Set;

/** What the driver settles about a QP at its creation. */
record QpProfile(
        DriverContext context,
        Mlx4Config config,
        int number,
        Flavour flavour,
        Set<WqeOpcode> opcodes,
        boolean signalAll,
        SqGeometry sq,
        QpLayout layout) {

    /** Sizes the rings, and allocates one buffer for both of them and the doorbell record. */
    static QpProfile allocate(DriverContext context, Mlx4Config config, QpSpec spec) {
        Set<WqeOpcode> opcodes = EnumSet.noneOf(WqeOpcode.class);
        spec.operations().forEach(operation -> opcodes.add(WqeOpcode.require(operation.getNumber())));
        WqeFormat format = WqeFormat.of(spec);
        boolean special = format == WqeFormat.MLX;
        Flavour flavour = special || opcodes.stream().anyMatch(WqeOpcode::kernelOnly) ? Flavour.KERNEL : Flavour.USER;
        if (special) {
            opcodes.removeIf(opcode -> !opcode.fitsDatagram());
        }
        SqGeometry sq = SqGeometry.of(spec, flavour, opcodes);

        int recvSlots = 0;
        int recvStride = DataSegment.LENGTH;
        if (spec.srq() == null) {
            Mlx4Limits.require("max_recv_wr", spec.cap().getMaxRecvWr(), Mlx4Limits.MAX_QP_WR);
            Mlx4Limits.require("max_recv_sge", spec.cap().getMaxRecvSge(), Mlx4Limits.MAX_SGE);
            recvSlots = Sizes.powerOfTwo(spec.cap().getMaxRecvWr());
            recvStride *= Sizes.powerOfTwo(spec.cap().getMaxRecvSge());
        }

        int sendBytes = sq.slots() * sq.stride();
        int recvBytes = recvSlots * recvStride;
        int ringBytes = sendBytes + recvBytes;
        long address = context.rings().allocate(ringBytes + (long) Integer.BYTES);
        // The ring with the larger stride goes first, which aligns the slots of both.
        boolean recvFirst = recvStride > sq.stride();
        QpLayout layout = new QpLayout(
                special ? QpLayout.specialNumber(spec.number(), config.port()) : spec.number(),
                spec.pd(),
                format,
                context.port().linkLayer(),
                new Ring(address + (recvFirst ? recvBytes : 0), sq.slots(), sq.stride()),
                sq.maxWqeBytes(),
                new Ring(address + (recvFirst ? 0 : sendBytes), recvSlots, recvStride),
                address + ringBytes);
        return new QpProfile(context, config, spec.number(), flavour, opcodes, spec.signalAll(), sq, layout);
    }

    Heap rings() {
        return context.rings();
    }

    WqeFormat format() {
        return layout.format();
    }
}
