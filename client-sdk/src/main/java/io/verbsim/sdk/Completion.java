package io.verbsim.sdk;

import io.verbsim.v1.Wc;
import io.verbsim.v1.WcFlag;
import io.verbsim.v1.WcStatus;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A finished work request, as {@code ibv_wc}. A failure defines only {@link #id}, {@link #status}, {@link #qpNumber},
 * {@link #vendorError}, {@link #timestamp} and {@link #reason}.
 */
public final class Completion {
    /** As {@code ibv_wc_status}. */
    public enum Status {
        SUCCESS,
        LOC_LEN_ERR,
        LOC_QP_OP_ERR,
        LOC_EEC_OP_ERR,
        LOC_PROT_ERR,
        WR_FLUSH_ERR,
        MW_BIND_ERR,
        BAD_RESP_ERR,
        LOC_ACCESS_ERR,
        REM_INV_REQ_ERR,
        REM_ACCESS_ERR,
        REM_OP_ERR,
        RETRY_EXC_ERR,
        RNR_RETRY_EXC_ERR,
        LOC_RDD_VIOL_ERR,
        REM_INV_RD_REQ_ERR,
        REM_ABORT_ERR,
        INV_EECN_ERR,
        INV_EEC_STATE_ERR,
        FATAL_ERR,
        RESP_TIMEOUT_ERR,
        GENERAL_ERR,
        UNKNOWN
    }

    /** As {@code ibv_wc_opcode} and its kernel counterpart. */
    public enum Opcode {
        SEND,
        RDMA_WRITE,
        RDMA_READ,
        COMP_SWAP,
        FETCH_ADD,
        BIND_MW,
        LOCAL_INV,
        FAST_REG_MR,
        MASKED_COMP_SWAP,
        MASKED_FETCH_ADD,
        RECV,
        RECV_RDMA_WITH_IMM,
        UNKNOWN
    }

    /** What a RoCE packet has before its transport header, as the kernel's {@code rdma_network_type}. */
    public enum NetworkHeader {
        ROCE_V1,
        IPV4,
        IPV6,
        /** The device does not tell. */
        UNKNOWN
    }

    final Wc wc;
    /** Its place, from 1, among all that were pushed for its CQ. */
    final long position;

    private final String node;

    Completion(String node, Wc wc, long position) {
        this.node = node;
        this.wc = wc;
        this.position = position;
    }

    /** The id of the request. */
    public long id() {
        return wc.getWrId();
    }

    /** Whether the status is {@code SUCCESS}. */
    public boolean ok() {
        return wc.getStatusValue() == WcStatus.WC_STATUS_SUCCESS_VALUE;
    }

    /**
     * Returns this completion if it is {@link #ok}.
     *
     * @throws RequestFailedException if it is not
     */
    public Completion orThrow() {
        if (!ok()) {
            throw new RequestFailedException(this);
        }
        return this;
    }

    /** How the request ended. */
    public Status status() {
        return Codes.STATUS.decode(wc.getStatusValue());
    }

    /** What the request was. A failure does not define it: go by the {@link #id}. */
    public Opcode opcode() {
        return Codes.OPCODE.decode(wc.getOpcodeValue());
    }

    /** The node on which it was polled. */
    public String node() {
        return node;
    }

    /** The {@link QueuePair#number} of the QP that ran the request. */
    public int qpNumber() {
        return wc.getQpNum();
    }

    /** The bytes that a receive, a read or an atomic brought. For a UD receive that includes the room for a GRH. */
    public long byteLength() {
        return Integer.toUnsignedLong(wc.getByteLen());
    }

    /** The immediate data of a receive. */
    public OptionalInt immediate() {
        return Values.optional(has(WcFlag.WC_FLAG_WITH_IMM), wc.getImmData());
    }

    /** The key that the received message invalidated. */
    public OptionalInt invalidatedKey() {
        return Values.optional(has(WcFlag.WC_FLAG_WITH_INV), wc.getInvalidatedRkey());
    }

    /** Whether the first {@link QueuePair#GRH_LENGTH} bytes of a UD receive hold the routing header. */
    public boolean hasGrh() {
        return has(WcFlag.WC_FLAG_GRH);
    }

    private boolean has(WcFlag flag) {
        return (wc.getWcFlags() & flag.getNumber()) != 0;
    }

    /** The QP that sent a datagram. */
    public int sourceQp() {
        return wc.getSrcQp();
    }

    /** The LID from which a datagram came, on InfiniBand. */
    public int sourceLid() {
        return wc.getSlid();
    }

    /** The service level of a datagram. */
    public int serviceLevel() {
        return wc.getSl();
    }

    /** The P_Key index of a datagram. */
    public int pkeyIndex() {
        return wc.getPkeyIndex();
    }

    /** The path bits of the LID to which a datagram was sent. */
    public int dlidPathBits() {
        return wc.getDlidPathBits();
    }

    /** The VLAN id of a datagram whose frame was tagged. */
    public OptionalInt vlan() {
        return Values.optional(wc.hasVlanId(), wc.getVlanId());
    }

    /** How to read the routing header of a datagram. */
    public NetworkHeader networkHeader() {
        return Codes.NETWORK_HEADER.decode(wc.getNetworkHdrTypeValue());
    }

    /** The device's own code for a failure. */
    public int vendorError() {
        return wc.getVendorErr();
    }

    /** When the device wrote the completion. Virtual time starts at the epoch. */
    public Instant timestamp() {
        return Instant.ofEpochSecond(0, wc.getTimestampNs());
    }

    /** What this node knows of a failure. {@link Cluster#explain} adds what the other end knows. */
    public Optional<Incident> reason() {
        return Incident.optional(wc.hasReason(), wc.getReason());
    }

    @Override
    public String toString() {
        String request = Long.toUnsignedString(id()) + " on " + node + " QP " + qpNumber();
        return ok()
                ? opcode() + " " + request + " succeeded"
                : "Request " + request + " failed with " + status() + Incident.suffix(reason());
    }
}
