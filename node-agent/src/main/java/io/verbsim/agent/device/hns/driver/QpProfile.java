package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.DriverContext;
import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.Doorbell;
import io.verbsim.agent.device.hns.format.QpGeometry;
import io.verbsim.agent.device.hns.format.QpLayout;
import io.verbsim.agent.memory.Heap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.WrOpcode;
import java.util.Set;

/**
 * What the driver settles about a QP at its creation.
 *
 * @param recvCopy the driver's own copy of each receive WQE, since the adapter may store a message over the original
 */
public record QpProfile(DriverContext context, Set<WrOpcode> operations, QpLayout layout, Ring recvCopy) {
    /**
     * Allocates the rings, and after them what only the driver writes.
     *
     * @param recvRecord whether the head of the receive queue goes into memory, rather than to the doorbell
     */
    public static QpProfile allocate(DriverContext context, QpSpec spec, QpGeometry sizes, boolean recvRecord) {
        boolean datagram = spec.type() == QpType.QP_TYPE_UD;
        int copySlots = datagram ? 0 : sizes.recvDepth();
        long address = context.rings()
                .allocate(sizes.bufferBytes() + (long) copySlots * sizes.recvStride() + 2 * Integer.BYTES);
        Ring copy = new Ring(address + sizes.bufferBytes(), copySlots, sizes.recvStride());
        QpLayout layout = QpLayout.at(
                address,
                spec,
                sizes,
                copy.end(),
                recvRecord ? copy.end() + Integer.BYTES : Doorbell.NO_RECORD,
                !datagram);
        return new QpProfile(context, spec.operations(), layout, copy);
    }

    int number() {
        return layout.number();
    }

    QpGeometry geometry() {
        return layout.geometry();
    }

    Heap rings() {
        return context.rings();
    }
}
