package io.verbsim.sdk;

import io.verbsim.internal.security.Token;
import io.verbsim.internal.security.Trust;
import io.verbsim.v1.DiagnoseRequest;
import io.verbsim.v1.ExplainRequest;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.ListCountersRequest;
import io.verbsim.v1.ListIncidentsRequest;
import io.verbsim.v1.ListNodesRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * A connection to a fabric and, through it, to all its nodes. It is thread-safe.
 *
 * <pre>{@code
 * try (Cluster cluster = Cluster.connect("localhost:7470");
 *      Context a = cluster.open("node-a")) {
 *   System.out.println(a.device().name());
 * }
 * }</pre>
 */
public final class Cluster implements AutoCloseable {

    private final Channels channels;
    private final boolean direct;
    private final Faults faults;
    private final Captures captures;
    private final Set<Session> sessions = new LinkedHashSet<>();

    private Cluster(Channels channels, boolean direct) {
        this.channels = channels;
        this.direct = direct;
        faults = new Faults(channels);
        captures = new Captures(channels);
    }

    /**
     * Connects to the fabric at {@code HOST:PORT}, with the token and TLS that the {@linkplain Builder environment} gives.
     *
     * @throws VerbsimException if the fabric wants another token, or the two disagree on TLS
     * @throws UnavailableException at once if nothing listens there, or after 30 s of silence
     */
    public static Cluster connect(String address) {
        return builder(address).connect();
    }

    /** Prepares a connection with other than the default settings. */
    public static Builder builder(String address) {
        return new Builder(address);
    }

    /** The address that was given to connect. */
    public String address() {
        return channels.fabricAddress;
    }

    /** The nodes that have joined, sorted by name. */
    public List<Node> nodes() {
        channels.transport.time().idle();
        return listNodes();
    }

    private List<Node> listNodes() {
        return channels
                .call(FabricGrpc.getListNodesMethod(), ListNodesRequest.getDefaultInstance())
                .getNodesList()
                .stream()
                .map(Node::new)
                .toList();
    }

    /**
     * Opens a context on a node.
     *
     * @throws RefusedException if the cluster has no such node
     * @throws UnavailableException if its agent cannot be reached
     */
    public Context open(String node) {
        Session session = new Session(Objects.requireNonNull(node), channels.transport, channels.timeout);
        String server = direct ? agentAddress(node) : address();
        session.open(channels.to(server), server);
        synchronized (sessions) {
            sessions.removeIf(Session::ended);
            sessions.add(session);
        }
        return new Context(session);
    }

    /** For a node that it does not know this is the fabric's own address, so that the fabric says what is wrong. */
    private String agentAddress(String name) {
        return listNodes().stream()
                .filter(node -> node.name().equals(name) && !node.agentAddress().isEmpty())
                .map(Node::agentAddress)
                .findAny()
                .orElse(address());
    }

    /** All that the bounded journal of the fabric and its nodes still holds, oldest first. */
    public List<Incident> incidents() {
        List<Incident> all = new ArrayList<>();
        IncidentPage page = incidents(0);
        all.addAll(page.incidents());
        // A short page is the end; waiting for an empty one would chase a cluster that keeps failing.
        while (page.incidents().size() == IncidentPage.MAX_SIZE) {
            page = incidents(page.nextCursor());
            all.addAll(page.incidents());
        }
        return all;
    }

    /**
     * Reads the journal from a cursor: zero, or the {@link IncidentPage#nextCursor} of an earlier page. It includes
     * what every reachable node had recorded before the call.
     */
    public IncidentPage incidents(long cursor) {
        return incidents("", cursor);
    }

    /** As {@link #incidents(long)}, for one node. */
    public IncidentPage incidents(String node, long cursor) {
        return new IncidentPage(channels.look(
                FabricGrpc.getListIncidentsMethod(),
                ListIncidentsRequest.newBuilder()
                        .setNode(node)
                        .setCursor(Values.size("cursor", cursor))
                        .setLimit(IncidentPage.MAX_SIZE)
                        .build()));
    }

    /** Says why a request failed, from what both ends of its connection know. */
    public Explanation explain(Completion completion) {
        return explain(ExplainRequest.newBuilder().setNode(completion.node()).setCompletion(completion.wc));
    }

    /** Says why an event was raised. On iWARP that may be all that tells of a write or a send that the peer refused. */
    public Explanation explain(AsyncEvent event) {
        return explain(ExplainRequest.newBuilder().setNode(event.node).setEvent(event.event));
    }

    private Explanation explain(ExplainRequest.Builder request) {
        return new Explanation(channels.call(FabricGrpc.getExplainMethod(), request.build()));
    }

    /**
     * Explains the cluster's latest failures, oldest first, and then the QPs that are stuck now: at most 50 in all. The
     * first incident of each explanation is the one that it explains.
     */
    public List<Explanation> diagnose() {
        return diagnose("");
    }

    /** As {@link #diagnose()}, for one node. */
    public List<Explanation> diagnose(String node) {
        return diagnose(DiagnoseRequest.newBuilder().setNode(node));
    }

    /** As {@link #diagnose()}, for one QP. */
    public List<Explanation> diagnose(String node, int qpNumber) {
        return diagnose(DiagnoseRequest.newBuilder().setNode(node).setQpNum(qpNumber));
    }

    private List<Explanation> diagnose(DiagnoseRequest.Builder request) {
        return channels.look(FabricGrpc.getDiagnoseMethod(), request.build()).getFindingsList().stream()
                .map(Explanation::new)
                .toList();
    }

    /** The counters of every link, and of every node whose agent answers. */
    public List<Counters> counters() {
        return counters("");
    }

    /** The counters of one node, its port and its link. */
    public List<Counters> counters(String node) {
        return channels
                .look(
                        FabricGrpc.getListCountersMethod(),
                        ListCountersRequest.newBuilder().setNode(node).build())
                .getGroupsList()
                .stream()
                .map(Counters::new)
                .toList();
    }

    /**
     * The QPs of all clients of a node, by number. Looking needs no context, and disturbs none.
     *
     * @throws RefusedException if the cluster has no such node
     */
    public List<QueuePairInfo> queuePairs(String node) {
        return Inspections.queuePairs(channels, node);
    }

    /**
     * The memory regions of all the clients of a node, by number.
     *
     * @throws RefusedException if the cluster has no such node
     */
    public List<RegionInfo> regions(String node) {
        return Inspections.regions(channels, node);
    }

    /**
     * The latest 8 WQEs or CQEs of each ring of any client's QP, as bytes and as the fields that they hold.
     *
     * @throws RefusedException if there is no such node or QP
     */
    public Rings rings(String node, int qpNumber) {
        return Inspections.rings(channels, node, qpNumber, 0);
    }

    /** As {@link #rings(String, int)}, with from 1 to 256 entries of each ring. */
    public Rings rings(String node, int qpNumber, int count) {
        if (count < 1) {
            throw new IllegalArgumentException("The count must be positive, but is " + count + ".");
        }
        return Inspections.rings(channels, node, qpNumber, count);
    }

    /** The switches, hosts and links of the fabric, as they are now. */
    public Topology topology() {
        return Topology.fetch(channels);
    }

    /** The shortest paths from one node to another, over the links that are up now. */
    public Route route(String from, String to) {
        return Route.fetch(channels, from, to);
    }

    /** Breaks the network on purpose. */
    public Faults faults() {
        return faults;
    }

    /** Records frames as pcapng. */
    public Captures captures() {
        return captures;
    }

    /** Closes the contexts, faults and captures that were made here, and the connection. A second close does nothing. */
    @Override
    public void close() {
        List<Session> open;
        synchronized (sessions) {
            open = List.copyOf(sessions);
            sessions.clear();
        }
        try (channels) {
            open.forEach(Session::close);
            faults.closeAll();
            captures.closeAll();
        }
    }

    /**
     * The settings of a connection. Where it is told nothing of tokens and TLS, it reads the variables that the commands
     * read: {@code VERBSIM_TOKEN} or {@code VERBSIM_TOKEN_FILE}, {@code VERBSIM_TLS_CA} and
     * {@code VERBSIM_TLS_SERVER_NAME}.
     */
    public static final class Builder {
        private final String address;
        private final CredentialSettings credentials = new CredentialSettings();
        private boolean direct;
        private Duration timeout = Duration.ofSeconds(30);

        private Builder(String address) {
            this.address = Objects.requireNonNull(address);
        }

        /**
         * Whether contexts go straight to their agents rather than through the fabric's relay, which is the default.
         * That is faster and outlives the fabric, but the client must be able to reach each {@link Node#agentAddress}.
         */
        public Builder direct(boolean direct) {
            this.direct = direct;
            return this;
        }

        /**
         * How long a server may take to answer a call, the first one too: 30 s by default. A context whose agent takes
         * longer is lost. It does not limit waits for completions or events. Time for which this process is stopped
         * does not count.
         */
        public Builder timeout(Duration timeout) {
            if (timeout.isNegative() || timeout.isZero()) {
                throw new IllegalArgumentException(
                        "The timeout must be positive, but is " + Values.text(timeout) + ".");
            }
            this.timeout = timeout;
            return this;
        }

        /** The cluster's token. White space around it is ignored. */
        public Builder token(String token) {
            credentials.token = Token.of(token);
            return this;
        }

        /**
         * Uses TLS, and trusts the certificates in this PEM file and those that they have signed.
         *
         * @throws IllegalArgumentException if the file cannot be read, or holds no certificate
         */
        public Builder tls(Path authorities) {
            credentials.trust = Trust.read(authorities);
            credentials.plaintext = false;
            return this;
        }

        /** The name to expect in the certificate of every server, in place of the host that is dialled. */
        public Builder tlsServerName(String name) {
            credentials.serverName = Objects.requireNonNull(name);
            return this;
        }

        /** Uses no TLS, whatever the environment says. */
        public Builder plaintext() {
            credentials.plaintext = true;
            return this;
        }

        /** As {@link Cluster#connect}. */
        public Cluster connect() {
            Cluster cluster = new Cluster(new Channels(address, timeout, credentials), direct);
            try {
                cluster.listNodes();
                return cluster;
            } catch (RuntimeException e) {
                cluster.close();
                throw e;
            }
        }
    }
}
