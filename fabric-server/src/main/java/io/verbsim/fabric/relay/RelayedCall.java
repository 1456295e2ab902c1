package io.verbsim.fabric.relay;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.verbsim.fabric.membership.Agent;
import io.verbsim.fabric.membership.Directory;
import io.verbsim.fabric.membership.Node;
import io.verbsim.runtime.call.CallCause;
import io.verbsim.runtime.call.CallTurn;
import io.verbsim.runtime.call.CheckedRequests;
import io.verbsim.runtime.call.ParseCost;
import io.verbsim.runtime.incident.Refused;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One client's call, joined to a call on its agent. A stream is read only while the other side can be written, so a
 * slow reader holds up its own writer and nothing piles up here.
 */
final class RelayedCall extends ServerCall.Listener<byte[]> {
    /** Asking for one more than is allowed lets gRPC report a caller that sends two. */
    private static final int ONLY_MESSAGE = 2;

    private final ServerCall<byte[], byte[]> client;
    private final Route route;
    private final Directory directory;
    private final boolean streamsRequests;
    private final boolean streamsResponses;
    private @Nullable ClientCall<byte[], byte[]> agent;
    private boolean requestsHeld;
    private boolean responsesHeld;
    private boolean over;

    RelayedCall(ServerCall<byte[], byte[]> client, Route route, Directory directory) {
        this.client = client;
        this.route = route;
        this.directory = directory;
        streamsRequests = !client.getMethodDescriptor().getType().clientSendsOneMessage();
        streamsResponses = !client.getMethodDescriptor().getType().serverSendsOneMessage();
        client.request(streamsRequests ? 1 : ONLY_MESSAGE);
    }

    @Override
    public void onMessage(byte[] request) {
        if (agent == null && !over) {
            connect(request);
        }
        if (over) {
            return;
        }
        if (agent != null) {
            agent.sendMessage(request);
        }
        requestsHeld = streamsRequests;
        readRequestsIfWanted();
    }

    @Override
    public void onHalfClose() {
        if (over) {
            return;
        }
        if (agent != null) {
            agent.halfClose();
        } else if (streamsRequests) {
            close(Status.OK, new Metadata());
        } else {
            refuse(Refused.invalid(CallCause.MALFORMED_REQUEST, "the call had no request"));
        }
    }

    @Override
    public void onCancel() {
        over = true;
        if (agent != null) {
            agent.cancel("the client has gone", null);
        }
    }

    @Override
    public void onReady() {
        if (responsesHeld && agent != null && client.isReady()) {
            responsesHeld = false;
            agent.request(1);
        }
    }

    private void readRequestsIfWanted() {
        if (requestsHeld && (agent == null || agent.isReady())) {
            requestsHeld = false;
            client.request(1);
        }
    }

    private void connect(byte[] request) {
        try {
            ParseCost.check(route.requestType(), request);
            String name = route.nodeOf(request);
            if (route.mayWait(request)) {
                CallTurn.giveUp();
            }
            if (name != null) {
                connect(directory.require(name));
            }
        } catch (IOException e) {
            refuse(CheckedRequests.malformed());
        } catch (Refused refused) {
            refuse(refused);
        }
    }

    private void connect(Node node) {
        Agent target = node.agent();
        if (target == null) {
            close(
                    Status.UNAVAILABLE.withDescription(node.name() + " is down: its agent has left the fabric"),
                    new Metadata());
            return;
        }
        ClientCall<byte[], byte[]> call = target.verbs().newCall(client.getMethodDescriptor(), CallOptions.DEFAULT);
        agent = call;
        call.start(new FromAgent(node), new Metadata());
        call.request(streamsResponses ? 1 : ONLY_MESSAGE);
    }

    private void refuse(Refused refused) {
        StatusRuntimeException error = refused.toStatus();
        close(error.getStatus(), Objects.requireNonNull(error.getTrailers()));
    }

    private void close(Status status, Metadata trailers) {
        if (!over) {
            over = true;
            client.close(status, trailers);
        }
    }

    private final class FromAgent extends ClientCall.Listener<byte[]> {
        private final Node node;

        FromAgent(Node node) {
            this.node = node;
        }

        @Override
        public void onHeaders(Metadata headers) {
            if (!over) {
                client.sendHeaders(new Metadata());
            }
        }

        @Override
        public void onMessage(byte[] response) {
            if (!over) {
                client.sendMessage(response);
                responsesHeld = streamsResponses;
                RelayedCall.this.onReady();
            }
        }

        @Override
        public void onReady() {
            readRequestsIfWanted();
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            boolean connectionFailed = switch (status.getCode()) {
                case UNAVAILABLE, CANCELLED -> true;
                case UNKNOWN, INTERNAL -> status.getCause() instanceof IOException;
                default -> false;
            };
            if (connectionFailed) {
                close(
                        Status.UNAVAILABLE.withDescription(
                                node.name() + " is down or out of reach: the fabric has no connection to its agent at "
                                        + node.toMember().getAgentAddress()),
                        new Metadata());
            } else if (status.getCode() == Status.Code.UNAUTHENTICATED) {
                // Passed on as it is, the client would take it for a refusal of its own token.
                close(
                        Status.UNAVAILABLE.withDescription(
                                "the fabric cannot use the agent of " + node.name() + ": " + status.getDescription()),
                        new Metadata());
            } else {
                close(status, trailers);
            }
        }
    }
}
