package io.verbsim.agent.cm;

import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.CmAcceptRequest;
import io.verbsim.v1.CmConnectRequest;
import io.verbsim.v1.CmConnectResponse;
import io.verbsim.v1.CmListenRequest;
import io.verbsim.v1.CmListenResponse;
import io.verbsim.v1.CmParam;
import io.verbsim.v1.CmRejectRequest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The listeners and connections of one context. Its verbs throw {@link Refused}. */
public final class CmVerbs {
    private static final int MAX_PORT = 0xffff;
    private static final int MAX_BACKLOG = 1024;
    private static final int MAX_HOST_LENGTH = 253;
    private static final long DEFAULT_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

    private final CmNode cm;
    private final Context context;
    private final Map<Integer, CmListener> listeners = new HashMap<>();
    private final Map<Integer, CmId> connections = new LinkedHashMap<>();

    CmVerbs(CmNode cm, Context context) {
        this.cm = cm;
        this.context = context;
    }

    public CmListenResponse listen(CmListenRequest request) {
        int port = Checks.atMost("port", request.getPort(), MAX_PORT);
        int backlog = Checks.atMost("backlog", request.getBacklog(), MAX_BACKLOG);
        CmListener listener = cm.listen(this, port, backlog == 0 ? MAX_BACKLOG : backlog);
        listeners.put(listener.id(), listener);
        return CmListenResponse.newBuilder()
                .setCmId(listener.id())
                .setPort(listener.port())
                .build();
    }

    /** A timeout of zero stands for the default. */
    public CmConnectResponse connect(CmConnectRequest request, long timeoutNs) {
        Checks.inRange("the length of host", request.getHost().length(), 1, MAX_HOST_LENGTH);
        int port = Checks.inRange("port", request.getPort(), 1, MAX_PORT);
        CmParam param = CmParams.ofConnect(request.getParam(), cm.node.queryDevice());
        CmQp qp = new CmQp(context, request.getQpNum());
        cm.requireRoom();
        CmId id = newConnection();
        id.connect(qp, request.getHost(), port, param, timeoutNs == 0 ? DEFAULT_TIMEOUT_NS : timeoutNs);
        return CmConnectResponse.newBuilder().setCmId(id.number()).build();
    }

    public void accept(CmAcceptRequest request) {
        CmId id = connection(request.getCmId());
        CmParam param = CmParams.ofAccept(request.getParam(), id.request(), cm.node.queryDevice(), id.onIwarp());
        id.accept(new CmQp(context, request.getQpNum()), param);
    }

    public void reject(CmRejectRequest request) {
        CmId id = connection(request.getCmId());
        id.reject(CmParams.ofReject(request.getPrivateData(), id.onIwarp()));
    }

    public void disconnect(int id) {
        connection(id).disconnect();
    }

    /** A listener takes with it the requests that the client has not been told of. */
    public void destroy(int id) {
        Set<Integer> gone = new LinkedHashSet<>();
        CmListener listener = listeners.remove(id);
        if (listener == null) {
            gone.add(connection(id).number());
        } else {
            cm.remove(listener);
            context.cmEvents().removeIf(event -> event.getListenId() == id && gone.add(event.getCmId()));
        }
        gone.forEach(
                number -> Objects.requireNonNull(connections.remove(number)).destroy());
        context.cmEvents().removeIf(event -> gone.contains(event.getCmId()));
    }

    /** Destroys every id. The QPs are about to go too, so they are not flushed. */
    public void close() {
        listeners.values().forEach(cm::remove);
        listeners.clear();
        for (CmId id : connections.values()) {
            id.releaseQp();
            id.destroy();
        }
        connections.clear();
    }

    CmId newConnection() {
        CmId id = new CmId(cm, context.cmEvents());
        connections.put(id.number(), id);
        return id;
    }

    private CmId connection(int id) {
        CmId connection = connections.get(id);
        if (connection != null) {
            return connection;
        }
        throw listeners.containsKey(id)
                ? Refused.invalid(CmCause.CONNECTION_STATE, "cm_id %d is a listener, not a connection", id)
                : Refused.invalid(
                        VerbsCause.NO_SUCH_OBJECT, "this context has no cm_id %s", Integer.toUnsignedString(id));
    }
}
