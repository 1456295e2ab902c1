package io.verbsim.sdk;

import io.verbsim.v1.QpRecord;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A QP of any client, as {@link Cluster#queuePairs} saw it. */
public final class QueuePairInfo {
    private final QpRecord qp;

    QueuePairInfo(QpRecord qp) {
        this.qp = qp;
    }

    /** As {@link QueuePair#number}. */
    public int number() {
        return qp.getQpNum();
    }

    /** Empty for a type that this version of the SDK does not know. */
    public Optional<QueuePair.Type> type() {
        return Codes.QP_TYPE.decodeAll(List.of(qp.getQpTypeValue())).stream().findAny();
    }

    /** As {@link QueuePair#transport}. */
    public TransportType transport() {
        return Codes.TRANSPORT.decode(qp.getTransportValue());
    }

    /** As {@link QueuePair#state}. */
    public QueuePair.State state() {
        return Codes.QP_STATE.decode(qp.getStateValue());
    }

    /** The GID that the QP is connected to, if its path has one. */
    public Optional<String> peerGid() {
        return Values.optional(qp.getPeerGid());
    }

    /** The LID that the QP is connected to, if its path has one. */
    public OptionalInt peerLid() {
        return Values.optional(qp.getPeerLid() != 0, qp.getPeerLid());
    }

    /** The QP that it is connected to. An iWARP QP does not know. */
    public OptionalInt peerQpNumber() {
        return Values.optional(qp.hasPeerQpNum(), qp.getPeerQpNum());
    }

    /** On iWARP, its end of the connection. */
    public OptionalInt tcpPort() {
        return Values.optional(qp.hasTcpPort(), qp.getTcpPort());
    }

    /** On iWARP, the peer's end of the connection. */
    public OptionalInt peerTcpPort() {
        return Values.optional(qp.hasPeerTcpPort(), qp.getPeerTcpPort());
    }

    /** The PSN that its next request will get. There is none before RTS, or on iWARP. */
    public OptionalInt sendPsn() {
        return Values.optional(qp.hasSqPsn(), qp.getSqPsn());
    }

    /** The PSN that it expects next. There is none before RTR, on UD or on iWARP. */
    public OptionalInt receivePsn() {
        return Values.optional(qp.hasRqPsn(), qp.getRqPsn());
    }

    /** The sends that hold a place in the queue, which they do until the agent learns that they have been polled. */
    public int outstandingSends() {
        return qp.getSendQueue().getOutstanding();
    }

    /** The size of the send queue. */
    public int maxSendWr() {
        return qp.getSendQueue().getSize();
    }

    /** As {@link #outstandingSends}, for its receive queue or its SRQ. */
    public int outstandingReceives() {
        return qp.getRecvQueue().getOutstanding();
    }

    /** The size of its receive queue or its SRQ. */
    public int maxReceiveWr() {
        return qp.getRecvQueue().getSize();
    }

    /** The number of the SRQ that it uses. */
    public OptionalInt srqNumber() {
        return Values.optional(qp.hasSrq(), qp.getSrq());
    }

    /** The number of the CQ of its sends. */
    public int sendCqNumber() {
        return qp.getSendCq();
    }

    /** The number of the CQ of its receives. */
    public int receiveCqNumber() {
        return qp.getRecvCq();
    }

    /** The name of the stock program that owns it. It is empty for an SDK client's. */
    public Optional<String> program() {
        return Values.optional(qp.getProgram());
    }

    /** The process id of {@link #program}. */
    public OptionalInt pid() {
        return Values.optional(qp.getPid() != 0, qp.getPid());
    }

    @Override
    public String toString() {
        return "QP " + number() + " in " + state();
    }
}
