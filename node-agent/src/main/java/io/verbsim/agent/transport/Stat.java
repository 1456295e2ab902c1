package io.verbsim.agent.transport;

import java.util.EnumSet;
import java.util.Set;

/** The counters of a node. In lower case they are the names that Linux shows in sysfs. */
public enum Stat {
    PORT_XMIT_PACKETS,
    PORT_XMIT_DATA,
    PORT_XMIT_DISCARDS,
    PORT_RCV_PACKETS,
    PORT_RCV_DATA,
    PORT_RCV_ERRORS,
    LINK_DOWNED,
    RX_WRITE_REQUESTS,
    RX_READ_REQUESTS,
    RX_ATOMIC_REQUESTS,
    OUT_OF_SEQUENCE,
    DUPLICATE_REQUEST,
    OUT_OF_BUFFER,
    PACKET_SEQ_ERR,
    IMPLIED_NAK_SEQ_ERR,
    LOCAL_ACK_TIMEOUT_ERR,
    RNR_NAK_RETRY_ERR,
    REQ_CQE_ERROR,
    REQ_CQE_FLUSH_ERROR,
    REQ_REMOTE_ACCESS_ERRORS,
    REQ_REMOTE_INVALID_REQUEST,
    REQ_TRANSPORT_RETRIES_EXCEEDED,
    REQ_RNR_RETRIES_EXCEEDED,
    RESP_CQE_ERROR,
    RESP_CQE_FLUSH_ERROR,
    RESP_LOCAL_LENGTH_ERROR,
    RESP_REMOTE_ACCESS_ERRORS,
    NP_ECN_MARKED_ROCE_PACKETS,
    NP_CNP_SENT,
    RP_CNP_HANDLED,
    RP_CNP_IGNORED,
    TCP_RETRANS_SEGS,
    /** Linux has no such counter, so it is only a metric. */
    RC_RETRANSMITS;

    public static Set<Stat> ofLinux() {
        return EnumSet.range(PORT_XMIT_PACKETS, TCP_RETRANS_SEGS);
    }
}
