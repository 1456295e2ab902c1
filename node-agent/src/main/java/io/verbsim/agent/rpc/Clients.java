package io.verbsim.agent.rpc;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Inspection;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.OpenContextResponse;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Reply;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The open contexts of a node, by id. */
final class Clients {
    private static final long DEFAULT_LEASE_NS = TimeUnit.SECONDS.toNanos(60);
    private static final int SECRET_BYTES = 16;

    private final String name;
    private final HostedNode node;
    private final CmNode cm;
    private final Scheduler scheduler;
    private final RandomGenerator random;
    final IncidentSink incidents;
    private final Map<String, Client> byId = new HashMap<>();

    Clients(
            String name,
            HostedNode node,
            CmNode cm,
            Scheduler scheduler,
            RandomGenerator random,
            IncidentSink incidents) {
        this.name = name;
        this.node = node;
        this.cm = cm;
        this.scheduler = scheduler;
        this.random = random;
        this.incidents = incidents;
    }

    Client open(OpenContextRequest request, @Nullable Session session) {
        requireThisNode(request.getNode());
        long leaseNs = Durations.toNanos("lease", request.getLease());
        byte[] secret = new byte[SECRET_BYTES];
        random.nextBytes(secret);
        // The fabric relays a call to the node that its id starts with.
        String id = name + "/" + HexFormat.of().formatHex(secret);
        Client client = new Client(id, this, node, cm, scheduler, session, leaseNs == 0 ? DEFAULT_LEASE_NS : leaseNs);
        byId.put(id, client);
        return client;
    }

    Reply.Builder opened(Client client) {
        return Reply.newBuilder()
                .setOpenContext(OpenContextResponse.newBuilder()
                        .setContext(ContextRef.newBuilder().setId(client.id()))
                        .setNode(name)
                        .setChecked(client.context().verbs().checker() != null));
    }

    Client get(String id) {
        Client client = byId.get(id);
        if (client == null) {
            throw gone(
                    id.isEmpty()
                            ? "the call names no context; OpenContext makes one"
                            : name
                                    + " has no context with that id: it was closed, its lease ran out, or the agent was restarted");
        }
        return client;
    }

    /** Renews no lease. */
    Inspection inspect(String nodeName) {
        requireThisNode(nodeName);
        return new Inspection(name, node.verbs().contexts());
    }

    void remove(Client client) {
        byId.remove(client.id());
    }

    /** Puts a refusal into the journal. */
    Refusal record(Refused refused, Command command) {
        Refusal refusal = refused.refusal();
        IncidentRecord.Builder incident = IncidentRecord.newBuilder()
                .setKind(IncidentKind.INCIDENT_KIND_REFUSAL)
                .setCode(refusal.getCode())
                .setSentence(refusal.getSentence())
                .setOperation(command.getVerbCase().name());
        FieldDescriptor verb =
                Command.getDescriptor().findFieldByNumber(command.getVerbCase().getNumber());
        FieldDescriptor qp = verb == null ? null : verb.getMessageType().findFieldByName("qp_num");
        if (qp != null) {
            incident.setQpNum((int) ((Message) command.getField(verb)).getField(qp));
        }
        incidents.record(incident);
        return refusal;
    }

    private void requireThisNode(String named) {
        if (!named.isEmpty() && !named.equals(name)) {
            throw Refused.of(
                    ErrorNumber.ERROR_NUMBER_ENODEV,
                    Reason.of(
                            RpcCause.WRONG_NODE,
                            "this agent is %s, not %s; the fabric's address reaches every node",
                            name,
                            Checks.quoted(named)));
        }
    }

    static Refused gone(String message) {
        return Refused.of(ErrorNumber.ERROR_NUMBER_ENOENT, new Reason(RpcCause.NO_SUCH_CONTEXT, message));
    }
}
