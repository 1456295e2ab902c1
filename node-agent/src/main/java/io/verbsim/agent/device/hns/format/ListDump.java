package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.dump.EntryDump;
import java.util.ArrayList;
import java.util.List;

/** Shows the scatter list of a receive WQE. */
public final class ListDump {
    private ListDump() {}

    public static EntryDump of(EntryDump wqe) {
        segmentsIn(wqe.bytes)
                .forEach(data -> data.describe(wqe.segment(nameOf(data), data.offset(), DataSegment.LENGTH)));
        return wqe.summary("RECV");
    }

    /** With the segment that ends it. */
    public static List<DataSegment> segmentsIn(ByteBuf wqe) {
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

    public static String nameOf(DataSegment data) {
        return data.endsList() ? "end" : "data";
    }
}
