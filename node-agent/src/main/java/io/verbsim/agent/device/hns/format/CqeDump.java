package io.verbsim.agent.device.hns.format;

import io.verbsim.agent.device.dump.EntryDump;
import io.verbsim.agent.device.dump.RingDump;
import io.verbsim.agent.device.dump.SegmentDump;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Mac;

/** Shows a CQE, with the fields that its status and opcode define. */
public final class CqeDump {
    private CqeDump() {}

    /** The entry has been loaded from the index. */
    public static EntryDump of(AddressSpace rings, Ring ring, int index, CqEntry entry, boolean datagramQp) {
        EntryDump cqe = new EntryDump(rings, ring, index);
        WcStatus status = CqeStatus.decode(entry.status());
        String queue = entry.isSend() ? "SQ" : "RQ";
        SegmentDump fields = cqe.segment("cqe", 0, CqEntry.LENGTH)
                .bit("owner", Owner.BIT.isSet(cqe.bytes))
                .number("qpn", entry.qpNumber())
                .text("queue", queue)
                .code("status", Words.name(status), entry.status())
                .number("wqe_index", entry.wqeIndex());
        if (status != WcStatus.WC_STATUS_SUCCESS) {
            fields.hex("sub_status", entry.subStatus());
            return cqe.summary(queue + " " + Words.name(status));
        }
        String opcode = opcodeName(entry);
        fields.code("opcode", opcode, entry.opcode()).number("byte_cnt", entry.byteCount());
        if (!entry.isSend()) {
            received(fields, entry, datagramQp);
        }
        return cqe.summary(queue + " " + opcode);
    }

    private static void received(SegmentDump fields, CqEntry entry, boolean datagramQp) {
        ReceiveOpcode opcode = ReceiveOpcode.ofCode(entry.opcode());
        if (opcode != ReceiveOpcode.SEND) {
            fields.hex(opcode == ReceiveOpcode.SEND_WITH_INV ? "invalidated_rkey" : "imm", entry.immediateOrKey());
        }
        fields.flag("RQ_INLINE", entry.isInline())
                .flag("GRH", entry.hasGrh())
                .number("port", entry.port())
                .number("packet_type", entry.packetType());
        if (datagramQp) {
            fields.number("src_qp", entry.sourceQp())
                    .text("smac", Mac.format(entry.sourceMac()))
                    .number("sl", entry.serviceLevel());
        }
        if (entry.isTagged()) {
            fields.number("vlan", entry.vlan());
        }
    }

    private static String opcodeName(CqEntry entry) {
        if (entry.isSend()) {
            WqeOpcode opcode = WqeOpcode.ofCode(entry.opcode());
            return opcode == null ? RingDump.UNKNOWN : opcode.operationName();
        }
        ReceiveOpcode opcode = ReceiveOpcode.ofCode(entry.opcode());
        return opcode == null ? RingDump.UNKNOWN : opcode.name();
    }
}
