package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.transport.Port;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.wire.Bth;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Lrh;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rep;
import io.verbsim.wire.mad.Req;

/** The terms of a connection: as a REQ and a REP carry them, and as the attributes of a QP. */
final class IbTerms {
    private static final int HOP_LIMIT = 64;
    private static final int PORT_HASH_FACTOR = 31;

    /** What rdma_cm gives every QP: the code for 655 ms. */
    private static final int MIN_RNR_TIMER = 0;

    /** What one end brings to a connection. */
    record Offer(CmQp qp, int receivePsn, CmParam param) {}

    private IbTerms() {}

    static Mad request(int commId, PortAddress own, int sourcePort, Peer peer, int pathMtu, Offer offer) {
        boolean ethernet = own.linkLayer() == LinkLayer.ETHERNET;
        CmParam param = offer.param();
        return CmMessage.REQ
                .create(Integer.toUnsignedLong(commId), commId, 0)
                .set(Req.SERVICE_ID, IpCm.TCP_SERVICE + peer.port())
                .set(Req.CA_GUID, own.guid())
                .set(Req.QPN, offer.qp().number())
                .set(Req.RESPONDER_RESOURCES, param.getResponderResources())
                .set(Req.INITIATOR_DEPTH, param.getInitiatorDepth())
                .set(Req.REMOTE_CM_RESPONSE_TIMEOUT, Resender.RESPONSE_TIMEOUT)
                .set(Req.TRANSPORT_SERVICE_TYPE, Req.TRANSPORT_RC)
                .set(Req.STARTING_PSN, offer.receivePsn())
                .set(Req.LOCAL_CM_RESPONSE_TIMEOUT, Resender.RESPONSE_TIMEOUT)
                .set(Req.RETRY_COUNT, param.getRetryCount())
                .set(Req.PARTITION_KEY, Bth.DEFAULT_PARTITION_KEY)
                .set(Req.PATH_MTU, Port.mtuCode(pathMtu).getNumber())
                .set(Req.RNR_RETRY_COUNT, param.getRnrRetryCount())
                .set(Req.MAX_CM_RETRIES, Resender.MAX_RETRIES)
                .set(Req.SRQ, offer.qp().qp().usesSrq() ? 1 : 0)
                .set(Req.LOCAL_LID, ethernet ? Lrh.PERMISSIVE_LID : own.lid())
                .set(
                        Req.REMOTE_LID,
                        ethernet ? Lrh.PERMISSIVE_LID : peer.address().lid())
                .set(Req.LOCAL_GID, own.gid())
                .set(Req.REMOTE_GID, peer.address().gid())
                // Linux gives each RoCE connection a flow, and so a UDP port, of its own.
                .set(Req.FLOW_LABEL, ethernet ? sourcePort * PORT_HASH_FACTOR + peer.port() : 0)
                .set(Req.HOP_LIMIT, ethernet ? HOP_LIMIT : 0)
                .set(Req.SUBNET_LOCAL, ethernet ? 0 : 1)
                .set(Req.LOCAL_ACK_TIMEOUT, param.getAckTimeout())
                .set(IpCm.IP_VERSION, IpCm.IPV4)
                .set(IpCm.SOURCE_PORT, sourcePort)
                .set(IpCm.SOURCE_IPV4, own.ipv4())
                .set(IpCm.DESTINATION_IPV4, peer.address().ipv4())
                .set(IpCm.PRIVATE_DATA, param.getPrivateData().toByteArray());
    }

    static Mad reply(int commId, Mad req, DeviceAttr device, Offer offer) {
        CmParam param = offer.param();
        return CmMessage.REP
                .answering(req)
                .set(CmMessage.LOCAL_COMM_ID, commId)
                .set(Rep.QPN, offer.qp().number())
                .set(Rep.STARTING_PSN, offer.receivePsn())
                .set(Rep.RESPONDER_RESOURCES, param.getResponderResources())
                .set(Rep.INITIATOR_DEPTH, param.getInitiatorDepth())
                .set(Rep.TARGET_ACK_DELAY, device.getLocalCaAckDelay())
                .set(Rep.RNR_RETRY_COUNT, param.getRnrRetryCount())
                .set(Rep.SRQ, offer.qp().qp().usesSrq() ? 1 : 0)
                .set(Rep.CA_GUID, device.getNodeGuid())
                .set(Rep.PRIVATE_DATA, param.getPrivateData().toByteArray());
    }

    /** The sender of a request, which is on the network of this port. */
    static Peer requester(Mad req, PortAddress own) {
        long guid = req.getLong(Req.CA_GUID);
        int ipv4 = req.get(IpCm.SOURCE_IPV4);
        return new Peer(
                own.linkLayer() == LinkLayer.ETHERNET
                        ? PortAddress.ethernet(guid, ipv4, own.vlan())
                        : PortAddress.infiniband(guid, ipv4, req.get(Req.LOCAL_LID)),
                req.get(IpCm.SOURCE_PORT),
                req.get(Req.QPN),
                CmParam.newBuilder()
                        .setPrivateData(ByteString.copyFrom(req.bytes(IpCm.PRIVATE_DATA)))
                        .setResponderResources(req.get(Req.INITIATOR_DEPTH))
                        .setInitiatorDepth(req.get(Req.RESPONDER_RESOURCES))
                        .setRetryCount(req.get(Req.RETRY_COUNT))
                        .setRnrRetryCount(req.get(Req.RNR_RETRY_COUNT))
                        .setAckTimeout(req.get(Req.LOCAL_ACK_TIMEOUT))
                        .build());
    }

    /** The peer that was asked, with what its reply adds. */
    static Peer replier(Mad rep, Peer asked) {
        return new Peer(
                asked.address(),
                asked.port(),
                rep.get(Rep.QPN),
                CmParam.newBuilder()
                        .setPrivateData(ByteString.copyFrom(rep.bytes(Rep.PRIVATE_DATA)))
                        .setResponderResources(rep.get(Rep.INITIATOR_DEPTH))
                        .setInitiatorDepth(rep.get(Rep.RESPONDER_RESOURCES))
                        .setRnrRetryCount(rep.get(Rep.RNR_RETRY_COUNT))
                        .build());
    }

    /** As in rdma_cm, the peer may always write, and may read and use atomics if this end serves any. */
    static QpAttr readyToReceive(Offer own, Peer peer, Route route, Mad req) {
        int served = Math.min(own.param().getResponderResources(), peer.param().getResponderResources());
        return QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_RTR)
                .setAhAttr(route.address().setFlowLabel(req.get(Req.FLOW_LABEL)))
                .setPathMtuValue(req.get(Req.PATH_MTU))
                .setDestQpNum(peer.qpNumber())
                .setRqPsn(own.receivePsn())
                .setMaxDestRdAtomic(served)
                .setMinRnrTimer(MIN_RNR_TIMER)
                .setQpAccessFlags(served == 0 ? Access.REMOTE_WRITE : Access.REMOTE)
                .build();
    }

    static QpAttr readyToSend(Offer own, Peer peer, int sendPsn) {
        return QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_RTS)
                .setSqPsn(sendPsn)
                .setTimeout(own.param().getAckTimeout())
                .setRetryCnt(own.param().getRetryCount())
                .setRnrRetry(peer.param().getRnrRetryCount())
                .setMaxRdAtomic(
                        Math.min(own.param().getInitiatorDepth(), peer.param().getInitiatorDepth()))
                .build();
    }
}
