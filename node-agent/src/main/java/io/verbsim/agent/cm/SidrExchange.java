package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.CmEventType;
import io.verbsim.wire.Bth;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.CmMessage;
import io.verbsim.wire.mad.IpCm;
import io.verbsim.wire.mad.Mad;
import io.verbsim.wire.mad.Rej;
import io.verbsim.wire.mad.SidrRep;
import io.verbsim.wire.mad.SidrReq;
import org.jspecify.annotations.Nullable;

/** One end of a service id resolution, by which a client learns the number of a server's UD QP. */
final class SidrExchange implements Handshake {
    private final IbCm ib;
    private final CmId id;
    private final IbCm.Key key;
    private final Peer peer;
    private final Mad request;
    private final Resender resender;

    SidrExchange(IbCm ib, CmId id, IbCm.Key key, Peer peer, Mad request) {
        this.ib = ib;
        this.id = id;
        this.key = key;
        this.peer = peer;
        this.request = request;
        resender = new Resender(ib.cm.scheduler, mad -> ib.send(key.route(), mad));
        ib.exchanges.put(key, this);
    }

    static Mad request(int requestId, PortAddress own, int sourcePort, CmId id, CmParams params) {
        return CmMessage.SIDR_REQ
                .create(Integer.toUnsignedLong(requestId), requestId, 0)
                .set(SidrReq.PARTITION_KEY, Bth.DEFAULT_PARTITION_KEY)
                .set(SidrReq.SERVICE_ID, id.service().id())
                .set(SidrReq.IP_VERSION, IpCm.IPV4)
                .set(SidrReq.SOURCE_PORT, sourcePort)
                .set(SidrReq.SOURCE_IPV4, own.ipv4())
                .set(SidrReq.DESTINATION_IPV4, id.peer().orElseThrow().address().ipv4())
                .set(SidrReq.PRIVATE_DATA, params.privateData().toByteArray());
    }

    /** The request does not carry its sender's GUID. */
    static Peer requester(Mad request, Route from, PortAddress own) {
        int ipv4 = request.get(SidrReq.SOURCE_IPV4);
        return new Peer(
                own.linkLayer() == LinkLayer.ETHERNET
                        ? PortAddress.ethernet(0, ipv4, own.vlan())
                        : PortAddress.infiniband(0, ipv4, from.lid()),
                request.get(SidrReq.SOURCE_PORT),
                0,
                CmParams.only(ByteString.copyFrom(request.bytes(SidrReq.PRIVATE_DATA))));
    }

    static Mad reply(Mad request, int status) {
        return CmMessage.SIDR_REP
                .create(request.getLong(Mad.TRANSACTION_ID), request.get(CmMessage.LOCAL_COMM_ID), 0)
                .set(SidrRep.STATUS, status)
                .set(SidrRep.SERVICE_ID, request.getLong(SidrReq.SERVICE_ID));
    }

    void sendRequest() {
        resender.start(request, id::timeOut);
    }

    void onReply(Mad reply) {
        int status = reply.get(SidrRep.STATUS);
        ByteString data = ByteString.copyFrom(reply.bytes(SidrRep.PRIVATE_DATA));
        finish(null);
        if (status == SidrRep.SUCCESS) {
            id.onServed(new Peer(peer.address(), peer.port(), reply.get(SidrRep.QPN), CmParams.only(data)));
        } else {
            Reason reason =
                    IbRejects.explain(status == SidrRep.UNSUPPORTED ? Rej.INVALID_SERVICE_ID : Rej.CONSUMER, peer);
            id.onEnded(new Ending(CmEventType.CM_EVENT_TYPE_UNREACHABLE, status, reason, data));
        }
    }

    @Override
    public void accept(CmParams params) {
        finish(reply(request, SidrRep.SUCCESS)
                .set(SidrRep.QPN, id.qpNumber)
                .set(SidrRep.QKEY, id.service().qkey())
                .set(SidrRep.PRIVATE_DATA, params.privateData().toByteArray()));
        id.onServed(peer);
    }

    @Override
    public void disconnect() {
        throw new IllegalStateException("a SIDR exchange is never established");
    }

    @Override
    public void abort(Ending ending) {
        finish(
                id.state() == CmId.State.REQ_SENT
                        ? null
                        : reply(request, SidrRep.REJECTED)
                                .set(SidrRep.PRIVATE_DATA, ending.privateData().toByteArray()));
        id.onEnded(ending);
    }

    @Override
    public Reason whyUnanswered() {
        return Reason.of(
                CmCause.CONNECTION_TIMEOUT, "%s did not answer the SIDR_REQ after %s", peer, resender.attempts());
    }

    /** The reply is kept, so that a repeat of the request does not reach the application again. */
    private void finish(@Nullable Mad reply) {
        if (reply != null) {
            ib.send(key.route(), reply);
        }
        resender.stop();
        ib.enterTimeWait(key, reply);
    }
}
