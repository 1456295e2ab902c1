package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.transport.Port;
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

    /** The numbers that an end draws when its connection begins. */
    record Local(int commId, int receivePsn) {}

    private IbTerms() {}

    static Mad request(PortAddress own, int sourcePort, int pathMtu, CmId id, Local local, CmParams params) {
        boolean ethernet = own.linkLayer() == LinkLayer.ETHERNET;
        Peer peer = id.peer().orElseThrow();
        return CmMessage.REQ
                .create(Integer.toUnsignedLong(local.commId()), local.commId(), 0)
                .set(Req.SERVICE_ID, id.service().id())
                .set(Req.CA_GUID, own.guid())
                .set(Req.QPN, id.qpNumber)
                .set(Req.RESPONDER_RESOURCES, params.responderResources())
                .set(Req.INITIATOR_DEPTH, params.initiatorDepth())
                .set(Req.REMOTE_CM_RESPONSE_TIMEOUT, Resender.RESPONSE_TIMEOUT)
                .set(Req.TRANSPORT_SERVICE_TYPE, Req.TRANSPORT_RC)
                .set(Req.FLOW_CONTROL, params.flowControl() ? 1 : 0)
                .set(Req.STARTING_PSN, local.receivePsn())
                .set(Req.LOCAL_CM_RESPONSE_TIMEOUT, Resender.RESPONSE_TIMEOUT)
                .set(Req.RETRY_COUNT, params.retryCount())
                .set(Req.PARTITION_KEY, Bth.DEFAULT_PARTITION_KEY)
                .set(Req.PATH_MTU, Port.mtuCode(pathMtu).getNumber())
                .set(Req.RNR_RETRY_COUNT, params.rnrRetryCount())
                .set(Req.MAX_CM_RETRIES, Resender.MAX_RETRIES)
                .set(Req.SRQ, id.usesSrq ? 1 : 0)
                .set(Req.LOCAL_LID, ethernet ? Lrh.PERMISSIVE_LID : own.lid())
                .set(
                        Req.REMOTE_LID,
                        ethernet ? Lrh.PERMISSIVE_LID : peer.address().lid())
                .set(Req.LOCAL_GID, own.gid())
                .set(Req.REMOTE_GID, peer.address().gid())
                // Linux gives each RoCE connection a flow, and so a UDP port, of its own.
                .set(Req.FLOW_LABEL, ethernet ? sourcePort * PORT_HASH_FACTOR + peer.port() : 0)
                .set(Req.TRAFFIC_CLASS, params.trafficClass())
                .set(Req.HOP_LIMIT, ethernet ? HOP_LIMIT : 0)
                .set(Req.SUBNET_LOCAL, ethernet ? 0 : 1)
                .set(Req.LOCAL_ACK_TIMEOUT, params.ackTimeout())
                .set(IpCm.IP_VERSION, IpCm.IPV4)
                .set(IpCm.SOURCE_PORT, sourcePort)
                .set(IpCm.SOURCE_IPV4, own.ipv4())
                .set(IpCm.DESTINATION_IPV4, peer.address().ipv4())
                .set(IpCm.PRIVATE_DATA, params.privateData().toByteArray());
    }

    static Mad reply(Mad req, CmNode cm, CmId id, Local local, CmParams params) {
        return CmMessage.REP
                .answering(req)
                .set(CmMessage.LOCAL_COMM_ID, local.commId())
                .set(Rep.QPN, id.qpNumber)
                .set(Rep.STARTING_PSN, local.receivePsn())
                .set(Rep.RESPONDER_RESOURCES, params.responderResources())
                .set(Rep.INITIATOR_DEPTH, params.initiatorDepth())
                .set(Rep.TARGET_ACK_DELAY, cm.device.ackDelay())
                .set(Rep.FLOW_CONTROL, params.flowControl() ? 1 : 0)
                .set(Rep.RNR_RETRY_COUNT, params.rnrRetryCount())
                .set(Rep.SRQ, id.usesSrq ? 1 : 0)
                .set(Rep.CA_GUID, cm.address().guid())
                .set(Rep.PRIVATE_DATA, params.privateData().toByteArray());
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
                req.get(Req.SRQ) == 1,
                new CmParams(
                        ByteString.copyFrom(req.bytes(IpCm.PRIVATE_DATA)),
                        req.get(Req.INITIATOR_DEPTH),
                        req.get(Req.RESPONDER_RESOURCES),
                        req.get(Req.RETRY_COUNT),
                        req.get(Req.RNR_RETRY_COUNT),
                        req.get(Req.LOCAL_ACK_TIMEOUT),
                        req.get(Req.TRAFFIC_CLASS),
                        req.get(Req.FLOW_CONTROL) == 1));
    }

    /** The peer that was asked, with what its reply adds. */
    static Peer replier(Mad rep, Peer asked) {
        ByteString data = ByteString.copyFrom(rep.bytes(Rep.PRIVATE_DATA));
        CmParams params = new CmParams(
                data,
                rep.get(Rep.INITIATOR_DEPTH),
                rep.get(Rep.RESPONDER_RESOURCES),
                0,
                rep.get(Rep.RNR_RETRY_COUNT),
                0,
                0,
                rep.get(Rep.FLOW_CONTROL) == 1);
        return new Peer(asked.address(), asked.port(), rep.get(Rep.QPN), rep.get(Rep.SRQ) == 1, params);
    }

    static QpAttributes qpAttributes(Mad req, Route route, Peer peer, int receivePsn, int sendPsn) {
        CmParams asked = peer.params();
        return new QpAttributes(
                new QpAttributes.ReadyToReceive(
                        route,
                        req.get(Req.FLOW_LABEL),
                        req.get(Req.TRAFFIC_CLASS),
                        req.get(Req.PATH_MTU),
                        peer.qpNumber(),
                        receivePsn,
                        asked.responderResources()),
                new QpAttributes.ReadyToSend(
                        sendPsn,
                        req.get(Req.LOCAL_ACK_TIMEOUT),
                        req.get(Req.RETRY_COUNT),
                        asked.rnrRetryCount(),
                        asked.initiatorDepth()));
    }
}
