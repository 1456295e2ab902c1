package io.verbsim.agent.device.hns.driver;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.DataSegment;
import io.verbsim.agent.device.hns.format.ListDump;
import java.util.List;

/** Shows the WQEs of a receive queue or an SRQ. */
final class ReceiveDump {
    private ReceiveDump() {}

    /** A WQE that differs from the driver's copy has had a message stored over it. */
    static EntryDump of(QpProfile qp, int index) {
        Ring ring = qp.layout().recv();
        EntryDump wqe = new EntryDump(qp.rings(), ring, index);
        ByteBuf own = qp.recvCopy().slots() == 0
                ? wqe.bytes
                : EntryDump.read(qp.rings(), qp.recvCopy().addressOf(index), ring.stride());
        List<DataSegment> list = ListDump.segmentsIn(own);
        if (ByteBufUtil.equals(own, 0, wqe.bytes, 0, list.size() * DataSegment.LENGTH)) {
            return ListDump.of(wqe);
        }
        wqe.segment("message", 0, ring.stride());
        list.forEach(
                data -> data.describe(wqe.elsewhere(ListDump.nameOf(data), own, data.offset(), DataSegment.LENGTH)));
        return wqe.summary("RECV").note("Overwritten by an inline message. The list is the driver's own copy.");
    }
}
