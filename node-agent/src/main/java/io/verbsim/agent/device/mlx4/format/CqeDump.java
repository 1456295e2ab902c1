package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Words;

/** Shows a CQE, with the fields that its opcode defines. */
public final class CqeDump {
    private CqeDump() {}

    /** The entry has been loaded from the index. */
    public static EntryDump of(AddressSpace rings, CqLayout layout, int index, CqEntry entry, boolean datagramQp) {
        EntryDump cqe = new EntryDump(rings, layout.ring(), index);
        String queue = entry.isSend() ? "SQ" : "RQ";
        String opcode = opcodeName(entry);
        String status = entry.isError() ? Words.name(entry.status()) : opcode;
        SegmentDump fields = cqe.summary(queue + " " + status)
                .segment("cqe", layout.ring().stride() - CqEntry.LENGTH, CqEntry.LENGTH)
                .bit("owner", entry.owner())
                .number("qpn", entry.qpNumber())
                .text("queue", queue)
                .code("opcode", opcode, entry.opcode())
                .number("wqe_index", entry.wqeIndex());
        boolean received = !entry.isError() && !entry.isSend();
        if (entry.isError()) {
            fields.code("syndrome", status, entry.syndrome()).hex("vendor_err", entry.vendorError());
        } else {
            fields.number("byte_cnt", entry.byteCount());
        }
        if (received && entry.opcode() != ReceiveOpcode.SEND.code()) {
            fields.hex(
                    entry.opcode() == ReceiveOpcode.SEND_WITH_INV.code() ? "invalidated_rkey" : "imm",
                    entry.immediate());
        }
        if (received && datagramQp) {
            source(fields, entry, layout);
        }
        if (layout.stamps(received && datagramQp)) {
            fields.number("timestamp", entry.timestamp());
        }
        return cqe;
    }

    private static void source(SegmentDump fields, CqEntry entry, CqLayout layout) {
        fields.number("src_qp", entry.sourceQp())
                .number("slid", entry.sourceLid())
                .number("sl", entry.serviceLevel(layout.link()))
                .flag("GRH", entry.hasGrh());
        if (entry.isTagged()) {
            fields.number("vlan", entry.vlan());
        }
    }

    private static String opcodeName(CqEntry entry) {
        if (entry.isError()) {
            return "ERROR";
        }
        if (entry.isSend()) {
            WqeOpcode opcode = WqeOpcode.ofCode(entry.opcode());
            return opcode == null ? RingDump.UNKNOWN : opcode.operationName();
        }
        ReceiveOpcode opcode = ReceiveOpcode.ofCode(entry.opcode());
        return opcode == null ? RingDump.UNKNOWN : opcode.name();
    }
}
