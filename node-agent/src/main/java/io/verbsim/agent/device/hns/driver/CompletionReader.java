package io.verbsim.agent.device.hns.driver;

import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.hns.format.CqEntry;
import io.verbsim.agent.device.hns.format.CqeStatus;
import io.verbsim.agent.device.hns.format.WqeOpcode;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.NetworkHeader;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcStatus;

/** Turns a CQE into a work completion. */
final class CompletionReader {
    private CompletionReader() {}

    /** Fills in all but the wr_id and the time, and returns whether the QP must now be moved to ERR. */
    static boolean read(CqEntry entry, HnsDriverQp qp, Wc.Builder completion) {
        WcStatus status = CqeStatus.decode(entry.status());
        completion.setQpNum(entry.qpNumber()).setStatus(status).setVendorErr(entry.subStatus());
        if (status != WcStatus.WC_STATUS_SUCCESS) {
            return CqeStatus.endsQp(entry.status());
        }
        if (entry.isSend()) {
            readSend(entry, qp, completion);
            return false;
        }
        ReceiveOpcode opcode = ReceiveOpcode.ofCode(entry.opcode());
        if (opcode == null) {
            failUnknown(entry, qp, completion);
            return false;
        }
        boolean inline =
                entry.isInline() && opcode != ReceiveOpcode.RDMA_WRITE_WITH_IMM && qp.ownReceives.takesInline();
        if (inline && !scatter(entry, qp, completion)) {
            return true;
        }
        readReceive(entry, opcode, completion);
        return false;
    }

    private static void readSend(CqEntry entry, HnsDriverQp qp, Wc.Builder completion) {
        WqeOpcode opcode = WqeOpcode.ofCode(entry.opcode());
        if (opcode == null) {
            failUnknown(entry, qp, completion);
            return;
        }
        completion.setOpcode(WorkRequests.completionOf(opcode.operation()));
        if (opcode.hasImmediate()) {
            completion.setWcFlags(WcFlag.WC_FLAG_WITH_IMM_VALUE);
        } else if (opcode == WqeOpcode.LOCAL_INVALIDATE) {
            completion.setWcFlags(WcFlag.WC_FLAG_WITH_INV_VALUE);
        } else if (opcode == WqeOpcode.RDMA_READ) {
            completion.setByteLen(entry.byteCount());
        } else if (opcode.isAtomic()) {
            completion.setByteLen(Long.BYTES);
        }
    }

    private static void readReceive(CqEntry entry, ReceiveOpcode opcode, Wc.Builder completion) {
        opcode.describe(completion, entry.immediateOrKey())
                .setWcFlags(completion.getWcFlags() | (entry.hasGrh() ? WcFlag.WC_FLAG_GRH_VALUE : 0))
                .setByteLen(entry.byteCount())
                .setSrcQp(entry.sourceQp())
                .setSl(entry.serviceLevel())
                .setPortNum(entry.port())
                .setNetworkHdrTypeValue(NetworkHeader.NETWORK_HEADER_ROCE_V1_VALUE + entry.packetType());
        if (entry.isTagged()) {
            completion.setVlanId(entry.vlan());
        }
    }

    /** Delivers a message that lies in the receive ring, or fails the completion and returns false. */
    private static boolean scatter(CqEntry entry, HnsDriverQp qp, Wc.Builder completion) {
        long length = Integer.toUnsignedLong(entry.byteCount());
        try {
            int taken = qp.ownReceives.scatterInline(entry.wqeIndex(), length);
            if (taken < length) {
                fail(
                        qp,
                        completion,
                        WcStatus.WC_STATUS_LOC_LEN_ERR,
                        Reason.of(
                                DeviceCause.INLINE_TOO_LONG,
                                "the receive took %d bytes of an inline message of %d",
                                taken,
                                length));
            }
            return taken == length;
        } catch (MemoryFault fault) {
            fail(
                    qp,
                    completion,
                    WcStatus.WC_STATUS_LOC_PROT_ERR,
                    new Reason(fault.reason().cause(), "when the inline receive was polled, " + fault.getMessage()));
            return false;
        }
    }

    private static void failUnknown(CqEntry entry, HnsDriverQp qp, Wc.Builder completion) {
        fail(
                qp,
                completion,
                WcStatus.WC_STATUS_GENERAL_ERR,
                Reason.of(
                        DeviceCause.MALFORMED_CQE,
                        "the CQE has %s opcode %d, which hns does not have",
                        entry.isSend() ? "send" : "receive",
                        entry.opcode()));
    }

    private static void fail(HnsDriverQp qp, Wc.Builder completion, WcStatus status, Reason reason) {
        completion.setStatus(status).setReason(qp.profile.context().report(qp.profile.number(), reason));
    }
}
