package io.verbsim.agent.hosted.connection;

import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmId;
import io.verbsim.agent.cm.CmListener;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.cm.CmParams;
import io.verbsim.agent.cm.Ports;
import io.verbsim.agent.cm.Service;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Mailbox;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.CmAcceptRequest;
import io.verbsim.v1.CmConnectRequest;
import io.verbsim.v1.CmConnectResponse;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmListenRequest;
import io.verbsim.v1.CmListenResponse;
import io.verbsim.v1.CmRejectRequest;
import io.verbsim.v1.ErrorNumber;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The listeners and connections of one context. Its verbs throw {@link Refused}. */
public final class CmVerbs {
    private static final int MAX_PORT = 0xffff;

    private static final int MAX_HOST_LENGTH = 253;
    private static final long DEFAULT_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

    /** The id stays idle. It gives the listener its number, and counts it against the limit. */
    private record Listening(CmId id, Ports.Binding binding) {}

    final CmNode cm;
    final Scheduler scheduler;
    private final HostedContext context;
    private final Mailbox<CmEvent> events;
    private final Map<Integer, Listening> listeners = new HashMap<>();
    private final Map<Integer, Connection> connections = new LinkedHashMap<>();

    public CmVerbs(CmNode cm, HostedContext context, Scheduler scheduler, IncidentSink incidents, Runnable onEvent) {
        this.cm = cm;
        this.context = context;
        this.scheduler = scheduler;
        this.events = new Mailbox<>(context.verbs().heap(), incidents, onEvent);
    }

    public Mailbox<CmEvent> events() {
        return events;
    }

    public CmListenResponse listen(CmListenRequest request) {
        int port = Checks.atMost("port", request.getPort(), MAX_PORT);
        int backlog = Checks.atMost("backlog", request.getBacklog(), CmNode.MAX_BACKLOG);
        if (cm.ports().isBound(Service.tcp(port))) {
            throw Refused.of(ErrorNumber.ERROR_NUMBER_EADDRINUSE, Ports.inUse(port));
        }
        CmId id = new CmId(cm);
        Ports.Binding binding =
                cm.ports().bind(Service.tcp(port), Ports.Families.IPV4, /* wildcard= */ true, /* shared= */ false);
        int bound = binding.service().port();
        cm.ports()
                .listen(
                        binding,
                        new CmListener(
                                bound,
                                backlog == 0 ? CmNode.MAX_BACKLOG : backlog,
                                asking -> adopt(asking).onRequest(id.number())));
        listeners.put(id.number(), new Listening(id, binding));
        return CmListenResponse.newBuilder().setCmId(id.number()).setPort(bound).build();
    }

    /** A timeout of zero stands for the default. */
    public CmConnectResponse connect(CmConnectRequest request, long timeoutNs) {
        Checks.inRange("the length of host", request.getHost().length(), 1, MAX_HOST_LENGTH);
        int port = Checks.inRange("port", request.getPort(), 1, MAX_PORT);
        CmParams params =
                Params.ofConnect(request.getParam(), context.verbs().node().queryDevice());
        CmQp qp = new CmQp(context, request.getQpNum());
        CmId id = new CmId(cm);
        adopt(id).connect(qp, params, request.getHost(), port, timeoutNs == 0 ? DEFAULT_TIMEOUT_NS : timeoutNs);
        return CmConnectResponse.newBuilder().setCmId(id.number()).build();
    }

    public void accept(CmAcceptRequest request) {
        connection(request.getCmId()).accept(context, request.getQpNum(), request.getParam());
    }

    public void reject(CmRejectRequest request) {
        connection(request.getCmId()).reject(request.getPrivateData());
    }

    public void disconnect(int id) {
        connection(id).disconnect();
    }

    /** A listener takes with it the requests that the client has not been told of. */
    public void destroy(int id) {
        Set<Integer> gone = new LinkedHashSet<>();
        Listening listener = listeners.remove(id);
        if (listener == null) {
            gone.add(id);
        } else {
            stop(listener);
            events.removeIf(event -> event.getListenId() == id && gone.add(event.getCmId()));
        }
        for (int number : gone) {
            connection(number).destroy(/* qpStays= */ true);
            connections.remove(number);
        }
        events.removeIf(event -> gone.contains(event.getCmId()));
    }

    /** Destroys every id, just before the context's QPs go. */
    public void close() {
        listeners.values().forEach(this::stop);
        listeners.clear();
        connections.values().forEach(connection -> connection.destroy(/* qpStays= */ false));
        connections.clear();
    }

    private void stop(Listening listener) {
        cm.ports().release(listener.binding());
        listener.id().destroy();
    }

    private Connection adopt(CmId id) {
        Connection connection = new Connection(this, id);
        connections.put(id.number(), connection);
        return connection;
    }

    private Connection connection(int id) {
        Connection connection = connections.get(id);
        if (connection != null) {
            return connection;
        }
        throw listeners.containsKey(id)
                ? Refused.invalid(CmCause.CONNECTION_STATE, "cm_id %d is a listener, not a connection", id)
                : Refused.invalid(
                        VerbsCause.NO_SUCH_OBJECT, "this context has no cm_id %s", Integer.toUnsignedString(id));
    }
}
