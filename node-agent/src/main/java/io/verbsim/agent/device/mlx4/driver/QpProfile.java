package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.mlx4.format.Flavour;
import io.verbsim.agent.device.mlx4.format.Mlx4Config;
import io.verbsim.agent.device.mlx4.format.Mlx4Limits;
import io.verbsim.agent.device.mlx4.format.QpLayout;
import io.verbsim.agent.device.mlx4.format.SqGeometry;
import io.verbsim.agent.device.mlx4.format.WqeFormat;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.agent.memory.Heap;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.wire.LinkLayer;
import java.util.EnumSet;
import java.util.Set;

/** What the driver settles about a QP at its creation. */
public record QpProfile(
        DriverContext context,
        Mlx4Config config,
        int number,
        Flavour flavour,
        Set<WqeOpcode> opcodes,
        boolean signalAll,
        QpLayout layout) {

    /** Sizes the rings, and allocates one buffer for both of them and the doorbell record. */
    public static QpProfile allocate(DriverContext context, Mlx4Config config, QpSpec spec) {
        Set<WqeOpcode> opcodes = EnumSet.noneOf(WqeOpcode.class);
        spec.operations().forEach(operation -> opcodes.add(WqeOpcode.require(operation.getNumber())));
        boolean special = WqeFormat.of(spec) == WqeFormat.MLX;
        Flavour flavour = special || opcodes.stream().anyMatch(WqeOpcode::kernelOnly) ? Flavour.KERNEL : Flavour.USER;
        if (special) {
            opcodes.removeIf(opcode -> !opcode.fitsDatagram());
        }
        SqGeometry sq = SqGeometry.of(spec, flavour, opcodes);

        if (!spec.usesSrq()) {
            Mlx4Limits.require("max_recv_wr", spec.cap().getMaxRecvWr(), Mlx4Limits.MAX_QP_WR);
            Mlx4Limits.require("max_recv_sge", spec.cap().getMaxRecvSge(), Mlx4Limits.MAX_SGE);
        }
        int number = special ? QpLayout.specialNumber(spec.number(), config.port()) : spec.number();
        LinkLayer link = context.port().linkLayer();
        QpLayout atZero = QpLayout.at(0, 0, number, spec, link, sq);
        long ringBytes = Math.max(atZero.send().end(), atZero.recv().end());
        long address = context.rings().allocate(ringBytes + Integer.BYTES);
        QpLayout layout = QpLayout.at(address, address + ringBytes, number, spec, link, sq);
        return new QpProfile(context, config, spec.number(), flavour, opcodes, spec.signalAll(), layout);
    }

    public SqGeometry sq() {
        return layout.sq();
    }

    Refused tooManySges(String operation, int count, int limit) {
        return WorkRequests.tooManySges(flavour.tooManySges(), number, operation, count, limit);
    }

    Heap rings() {
        return context.rings();
    }

    WqeFormat format() {
        return layout.format();
    }
}
