package io.verbsim.agent.device.cxgb3.driver;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.RingRecord;
import java.util.stream.Stream;

/** Shows the CQEs of one QP. The driver copies an entry out of the ring, so it is matched with the copy by its request. */
final class CqeDump {
    private static final String READ = "read";

    private CqeDump() {}

    /**
     * Shows the entries that the adapter wrote. Those that the driver makes up are never in the ring.
     *
     * @param next the first index that the driver has not read
     * @param held the driver's entries that have not been consumed
     */
    static RingRecord of(AddressSpace rings, Ring ring, int next, Stream<CqEntry> held, int qpNumber, int limit) {
        Multiset<String> unpolled = HashMultiset.create();
        held.filter(entry -> entry.qpNumber() == qpNumber && !(entry.isSoftware() && entry.failed()))
                .forEach(entry -> unpolled.add(requestOf(entry)));
        int producer = next;
        while (CqEntry.isValid(rings, ring, producer)) {
            producer++;
        }
        CqEntry entry = new CqEntry();
        return new RingDump("CQ", ring, producer, limit)
                .walk(index -> {
                    entry.load(rings, ring, index);
                    return entry.qpNumber() != qpNumber
                            ? null
                            : decode(new EntryDump(rings, ring, index), entry)
                                    .outstanding(index - next >= 0 || unpolled.remove(requestOf(entry)));
                })
                .build();
    }

    /** Reads complete in order, and on iWARP their entries name no request. */
    private static String requestOf(CqEntry entry) {
        if (entry.opcode() == RdmaOp.READ_REQUEST || entry.opcode() == RdmaOp.READ_RESPONSE) {
            return READ;
        }
        return entry.isSend() ? "send " + entry.index() : "receive " + entry.msn();
    }

    private static EntryDump decode(EntryDump cqe, CqEntry entry) {
        String queue = entry.isSend() ? "SQ" : "RQ";
        String opcode = RdmaOp.name(entry.opcode());
        String status = Words.name(CqeStatus.completionOf(entry));
        SegmentDump fields = cqe.summary(queue + " " + (entry.failed() ? status : opcode))
                .segment("cqe", 0, CqEntry.LENGTH)
                .number("gen", entry.generation())
                .number("qpid", entry.qpNumber())
                .text("queue", queue)
                .code("status", CqeStatus.of(entry).name(), entry.status())
                .code("opcode", opcode, entry.opcode());
        if (CqeStatus.of(entry) == CqeStatus.INFINIBAND) {
            fields.code("wc_status", status, entry.byteCount());
        } else {
            fields.number("length", entry.byteCount());
        }
        if (entry.isSend()) {
            fields.number("sq_wptr", entry.index());
        } else {
            fields.hex("stag", entry.stag()).number("msn", entry.msn());
        }
        if (entry.opcode() == RdmaOp.READ_RESPONSE && entry.stag() == CqEntry.OPENING_STAG) {
            cqe.note("The answer to the read that opens the connection, which has no WQE in the ring.");
        }
        return cqe;
    }
}
