package io.verbsim.agent.device.hns.driver;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.device.hns.format.DataSegment;
import java.util.ArrayList;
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
        List<DataSegment> list = listIn(own);
        if (ByteBufUtil.equals(own, 0, wqe.bytes, 0, list.size() * DataSegment.LENGTH)) {
            return list(wqe);
        }
        wqe.segment("message", 0, ring.stride());
        list.forEach(data -> data.describe(wqe.elsewhere(nameOf(data), own, data.offset(), DataSegment.LENGTH)));
        return wqe.summary("RECV").note("Overwritten by an inline message. The list is the driver's own copy.");
    }

    static EntryDump list(EntryDump wqe) {
        listIn(wqe.bytes).forEach(data -> data.describe(wqe.segment(nameOf(data), data.offset(), DataSegment.LENGTH)));
        return wqe.summary("RECV");
    }

    /** With the segment that ends it. */
    private static List<DataSegment> listIn(ByteBuf wqe) {
        List<DataSegment> list = new ArrayList<>();
        for (int at = 0; at < wqe.capacity(); at += DataSegment.LENGTH) {
            DataSegment data = new DataSegment();
            data.wrap(wqe, at);
            list.add(data);
            if (data.endsList()) {
                break;
            }
        }
        return list;
    }

    private static String nameOf(DataSegment data) {
        return data.endsList() ? "end" : "data";
    }
}
