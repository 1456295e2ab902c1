package io.verbsim.fabric.membership;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import io.verbsim.internal.Hello;
import io.verbsim.internal.JoinResponse;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.LinkAcceptor;
import io.verbsim.runtime.time.Scheduler;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lets agents in: first their Hello, which earns a ticket, and then the link that shows it. */
public final class Admission implements LinkAcceptor {
    private final Host host;
    private final Directory directory;
    private final Journal journal;
    private final Forwarding forwarding;
    private final Map<ByteString, Agent> byTicket = new HashMap<>();

    public Admission(Host host, Directory directory, Journal journal, Forwarding forwarding) {
        this.host = host;
        this.directory = directory;
        this.journal = journal;
        this.forwarding = forwarding;
    }

    @Override
    public @Nullable FrameReceiver accept(ByteString ticket, Link link) {
        Agent agent = byTicket.remove(ticket);
        return agent == null ? null : agent.onLinkUp(link, forwarding);
    }

    Forwarding forwarding() {
        return forwarding;
    }

    Scheduler scheduler() {
        return host.scheduler();
    }

    /** Returns the new member, or throws a refusal that is also in the journal. */
    Agent admit(Hello hello, String callerHost, StreamObserver<JoinResponse> responses) {
        try {
            HelloRules.check(hello);
            return join(hello, callerHost, responses);
        } catch (Refused refused) {
            journal.record(refused.toIncident());
            throw refused;
        }
    }

    private Agent join(Hello hello, String callerHost, StreamObserver<JoinResponse> responses) {
        HostAndPort verbsAddress;
        ManagedChannel verbs;
        try {
            verbsAddress = HelloRules.verbsAddress(hello, callerHost);
            verbs = host.dialGrpc(verbsAddress);
        } catch (IllegalArgumentException e) {
            throw HelloRules.bad("'%.80s' is not a host name", hello.getVerbsHost());
        }
        Node node;
        try {
            node = directory.admit(hello);
        } catch (Refused refused) {
            verbs.shutdownNow();
            throw refused;
        }
        byte[] random = new byte[TICKET_LENGTH];
        host.random().nextBytes(random);
        ByteString ticket = ByteString.copyFrom(random);
        Agent agent = new Agent(node, ticket, verbs, responses, journal, host.scheduler(), () -> {
            byTicket.remove(ticket);
            directory.onLeft(node);
        });
        byTicket.put(ticket, agent);
        node.onJoined(agent, hello, verbsAddress);
        return agent;
    }
}
