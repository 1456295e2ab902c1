package io.verbsim.agent.device.mlx4.driver;

import io.verbsim.agent.device.driver.WorkRequests;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.mlx4.format.CqEntry;
import io.verbsim.agent.device.mlx4.format.CqLayout;
import io.verbsim.agent.device.mlx4.format.Flavour;
import io.verbsim.agent.device.mlx4.format.WqeFormat;
import io.verbsim.agent.device.mlx4.format.WqeOpcode;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** Turns a CQE into all of a work completion but its wr_id. */
final class CompletionReader {
    /** IBV_WC_IP_CSUM_OK. */
    private static final int IP_CHECKSUM_OK = 4;

    /** How far ahead of the driver's clock a timestamp may be without being taken for a very old one. */
    private static final long CLOCK_SKEW_NS = TimeUnit.MINUTES.toNanos(1);

    private final CqLayout layout;
    private final LongSupplier nowNs;

    CompletionReader(CqLayout layout, LongSupplier nowNs) {
        this.layout = layout;
        this.nowNs = nowNs;
    }

    void read(CqEntry entry, QpProfile qp, Wc.Builder completion) {
        boolean received = !entry.isError() && !entry.isSend();
        boolean stamped = layout.stamps(received && qp.format() != WqeFormat.CONNECTED);
        long now = nowNs.getAsLong();
        completion.setQpNum(entry.qpNumber()).setTimestampNs(stamped ? widen(entry.timestamp(), now) : now);
        if (entry.isError()) {
            completion.setStatus(entry.status()).setVendorErr(entry.vendorError());
        } else if (entry.isSend()) {
            readSend(entry, qp.flavour(), completion);
        } else {
            Objects.requireNonNullElse(ReceiveOpcode.ofCode(entry.opcode()), ReceiveOpcode.SEND)
                    .describe(completion, entry.immediate())
                    .setByteLen(entry.byteCount());
            if (!stamped) {
                readSource(entry, qp, completion);
            }
        }
    }

    /** The latest time that ends in the 48 bits of a CQE, which wrap every 78 hours. */
    private static long widen(long timestamp, long now) {
        long latest = now + CLOCK_SKEW_NS;
        return latest - ((latest - timestamp) & CqEntry.TIMESTAMP_MASK);
    }

    private static void readSend(CqEntry entry, Flavour flavour, Wc.Builder completion) {
        WqeOpcode opcode = WqeOpcode.ofCode(entry.opcode());
        if (opcode == null || (opcode.kernelOnly() && flavour == Flavour.USER)) {
            opcode = WqeOpcode.SEND;
        }
        completion.setOpcode(WorkRequests.completionOf(opcode.operation()));
        if (opcode.hasImmediate()) {
            completion.setWcFlags(WcFlag.WC_FLAG_WITH_IMM_VALUE);
        } else if (opcode.scatters()) {
            completion.setByteLen(opcode.isAtomic() ? Long.BYTES : entry.byteCount());
        }
    }

    private void readSource(CqEntry entry, QpProfile qp, Wc.Builder completion) {
        boolean checked = qp.config().checksumOffload() && entry.checksumsOk();
        completion
                .setWcFlags(completion.getWcFlags()
                        | (entry.hasGrh() ? WcFlag.WC_FLAG_GRH_VALUE : 0)
                        | (checked ? IP_CHECKSUM_OK : 0))
                .setSrcQp(entry.sourceQp())
                .setPkeyIndex(entry.pkeyIndex())
                .setSlid(entry.sourceLid())
                .setSl(entry.serviceLevel(layout.link()))
                .setDlidPathBits(entry.pathBits());
        if (entry.isTagged()) {
            completion.setVlanId(entry.vlan());
        }
    }
}
