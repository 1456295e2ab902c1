package io.verbsim.agent.device.adapter;

import io.verbsim.agent.memory.Mapping;
import io.verbsim.agent.memory.SgeList;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/** A send WQE as an adapter decoded it. Instances are reused; only the fields that the opcode needs are meaningful. */
public final class SendWqe {
    /** What the adapter needs in order to name this WQE in a CQE. */
    public int index;

    /** For metrics only. No adapter sets or reads it. */
    public long postedNs;

    /** Why the WQE cannot be carried out, which ends it with LOC_QP_OP_ERR. */
    public @Nullable Reason defect;

    public WrOpcode opcode = WrOpcode.WR_OPCODE_SEND;
    public boolean signaled;
    public boolean solicited;

    /** Waits for earlier reads and atomics. */
    public boolean fence;

    /** Waits for all earlier requests. */
    public boolean strongOrder;

    /** The data is a whole frame that the driver built, up to its pad and checksums. */
    public boolean prebuilt;

    public final SgeList data = new SgeList();
    public long remoteAddress;
    public int rkey;

    /** The number whose big-endian form goes on the wire. */
    public int immediate;

    /** The key to invalidate. An iWARP device gives here the sink STag of any read, even an empty one. */
    public int invalidateKey;

    /** The value to swap in, or to add. */
    public long swapOrAdd;

    /** The value to compare with; for a masked fetch-add, the field boundaries. */
    public long compare;

    public long swapMask;
    public long compareMask;

    /** For a fast-register or a bind. */
    public final Mapping mapping = new Mapping();

    /** For UD, with the two fields after it. */
    public final AddressVector destination = new AddressVector();

    public int remoteQp;
    public int qkey;

    public boolean isRead() {
        return opcode == WrOpcode.WR_OPCODE_RDMA_READ || opcode == WrOpcode.WR_OPCODE_RDMA_READ_WITH_INV;
    }
}
