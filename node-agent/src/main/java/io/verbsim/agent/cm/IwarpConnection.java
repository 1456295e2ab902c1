package io.verbsim.agent.cm;

import com.google.protobuf.ByteString;
import io.verbsim.agent.transport.iwarp.IwarpCause;
import io.verbsim.agent.transport.iwarp.IwarpTransport;
import io.verbsim.agent.transport.iwarp.MpaStartup;
import io.verbsim.agent.transport.iwarp.MpaTerms;
import io.verbsim.agent.transport.iwarp.tcp.TcpCause;
import io.verbsim.agent.transport.iwarp.tcp.TcpConnection;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.TransportType;
import io.verbsim.wire.mad.Rej;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a connection over TCP and MPA. Once MPA has started, the QP's transport has the stream. */
final class IwarpConnection implements Handshake, MpaStartup.Listener, IwarpTransport.Listener {
    final MpaStartup startup;
    private final IwarpCm iwarp;
    private final TcpConnection tcp;

    /** Null on the passive end. */
    private final @Nullable MpaTerms request;

    /** Null while the passive end awaits the request, and once the id has been told the end. */
    private @Nullable CmId id;

    private Peer peer;
    private @Nullable IwarpTransport transport;
    private boolean established;

    IwarpConnection(IwarpCm iwarp, TcpConnection tcp, Peer peer, @Nullable MpaTerms request) {
        this.iwarp = iwarp;
        this.tcp = tcp;
        this.peer = peer;
        this.request = request;
        this.startup = new MpaStartup(tcp, request, this);
    }

    /** Begins as the active end. */
    void open(CmId active) {
        id = active;
        id.onStarted(this, TransportType.TRANSPORT_TYPE_IWARP);
        tcp.handTo(startup);
        tcp.open();
    }

    @Override
    public void accept(CmParams params) {
        MpaTerms reply =
                new MpaTerms(Math.max(1, params.responderResources()), params.initiatorDepth(), params.privateData());
        if (offload(reply.ird(), reply.ord())) {
            startup.accept(reply);
        }
    }

    @Override
    public void disconnect() {
        Objects.requireNonNull(transport).disconnect();
    }

    @Override
    public void abort(Ending ending) {
        CmId told = Objects.requireNonNull(id);
        id = null;
        if (transport != null) {
            transport.abort();
        } else if (request == null) {
            startup.reject(ending.privateData());
        } else {
            startup.abort();
        }
        told.onEnded(ending);
    }

    @Override
    public Reason whyUnanswered() {
        return Reason.of(
                CmCause.CONNECTION_TIMEOUT,
                startup.connected()
                        ? "%s took the TCP connection, but neither accepted nor rejected the request in time"
                        : "%s did not answer the SYN in time",
                peer);
    }

    @Override
    public void onTerms(MpaTerms theirs, boolean rejected) {
        CmParams params = new CmParams(theirs.privateData(), theirs.ord(), theirs.ird(), 0, 0, 0);
        peer = new Peer(peer.address(), peer.port(), 0, params);
        if (request == null) {
            onRequest();
        } else if (rejected) {
            finish(Ending.rejected(Ending.ECONNREFUSED, IbRejects.explain(Rej.CONSUMER, peer), theirs.privateData()));
        } else if (offload(request.ird(), Math.min(request.ord(), theirs.ird()))) {
            onReady();
        }
    }

    @Override
    public void onFailed(Reason reason) {
        if (id == null) {
            iwarp.onNoRequest(tcp.endpoints(), reason);
        } else {
            finish(failure(reason));
        }
    }

    @Override
    public void onReady() {
        established = true;
        Objects.requireNonNull(id).onEstablished(peer);
    }

    @Override
    public void onClosed(@Nullable Reason failure) {
        if (failure != null) {
            finish(established ? Ending.broken(errno(failure), failure) : failure(failure));
        } else if (established) {
            finish(Ending.ORDERLY);
        } else {
            finish(Ending.connectError(Reason.of(
                    IwarpCause.CONNECTION_CLOSED, "the connection to %s was closed before it was ready", peer)));
        }
    }

    private void onRequest() {
        CmListener listener = iwarp.onRequest(tcp.endpoints());
        if (listener == null) {
            startup.abort();
        } else {
            id = new CmId(iwarp.cm);
            id.onStarted(this, TransportType.TRANSPORT_TYPE_IWARP);
            id.onRequest(listener, Service.tcp(tcp.endpoints().localPort()), peer);
        }
    }

    /** Ends the attempt if the QP cannot take the stream, as when its application has moved it meanwhile. */
    private boolean offload(int ird, int ord) {
        CmId owner = Objects.requireNonNull(id);
        try {
            transport = Objects.requireNonNull(owner.offload)
                    .offload(new IwarpTransport.Terms(tcp, request != null, ird, ord, this));
            return true;
        } catch (Refused refused) {
            abort(Ending.qpRefused(owner.qpNumber, refused));
            return false;
        }
    }

    /** How an attempt ends, with the events that rdma_cm gives for each errno. */
    private Ending failure(Reason reason) {
        if (reason.cause() == TcpCause.CONNECTION_REFUSED) {
            return Ending.rejected(
                    Ending.ECONNREFUSED, IbRejects.explain(Rej.INVALID_SERVICE_ID, peer), ByteString.EMPTY);
        }
        return switch (errno(reason)) {
            case Ending.ECONNRESET -> Ending.rejected(Ending.ECONNRESET, reason, ByteString.EMPTY);
            case Ending.ETIMEDOUT -> Ending.unreachable(reason);
            default -> Ending.connectError(reason);
        };
    }

    private static int errno(Reason reason) {
        if (reason.cause() == TcpCause.CONNECTION_RESET) {
            return Ending.ECONNRESET;
        }
        return reason.cause() == TcpCause.TCP_TIMEOUT ? Ending.ETIMEDOUT : Ending.ECONNABORTED;
    }

    private void finish(Ending ending) {
        CmId told = id;
        id = null;
        if (told != null && !iwarp.cm.stopped()) {
            told.onEnded(ending);
        }
    }
}
