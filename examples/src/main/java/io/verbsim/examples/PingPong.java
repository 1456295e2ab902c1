package io.verbsim.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;

/** A server and a client meet through the connection manager, and send messages back and forth. */
public final class PingPong {
    private static final String SERVER_NODE = "node-a";
    private static final String CLIENT_NODE = "node-b";
    private static final int PORT = 7174;
    private static final int ROUNDS = 3;
    private static final int MAX_MESSAGE = 256;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final QueuePair qp;
    private final MemoryRegion incoming;
    private final MemoryRegion outgoing;

    /** Leaves a receive posted, since the peer may send as soon as it is connected. */
    private PingPong(Context context) {
        ProtectionDomain pd = context.allocPd();
        qp = pd.createQp(QueuePair.Type.RC);
        incoming = pd.allocRegion(MAX_MESSAGE, Access.LOCAL_WRITE);
        outgoing = pd.allocRegion(MAX_MESSAGE);
        qp.init();
        qp.post(ReceiveRequest.into(incoming.sge()));
    }

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.connect(System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470"))) {
            switch (String.join(" ", args)) {
                case "server" -> serve(cluster.open(SERVER_NODE));
                case "client" -> ping(cluster.open(CLIENT_NODE));
                default -> {
                    System.err.println("Usage: PingPong server|client");
                    System.exit(2);
                }
            }
        }
    }

    private static void serve(Context context) {
        try (Listener listener = context.listen(PORT)) {
            System.out.println("Listening on " + SERVER_NODE + " port " + PORT);
            try (Connection connection = listener.await()) {
                PingPong end = new PingPong(context);
                connection.accept(end.qp);
                System.out.println("Accepted " + connection.peerAddress());
                for (int round = 1; round <= ROUNDS; round++) {
                    end.send(end.receive().replace("ping", "pong"));
                }
                connection.awaitDisconnected(TIMEOUT);
                System.out.println("The client has disconnected");
            }
        }
    }

    private static void ping(Context context) {
        PingPong end = new PingPong(context);
        try (Connection connection = end.qp.connect(SERVER_NODE, PORT)) {
            for (int round = 1; round <= ROUNDS; round++) {
                end.send("ping " + round);
                end.receive();
            }
            connection.disconnect();
        }
    }

    private void send(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        outgoing.buffer().write(0, bytes);
        qp.execute(SendRequest.send(outgoing.sge(0, bytes.length)));
    }

    private String receive() {
        Completion received = qp.receiveCq().await(TIMEOUT).orThrow();
        String text = new String(incoming.buffer().read(0, received.byteLength()), UTF_8);
        qp.post(ReceiveRequest.into(incoming.sge()));
        System.out.println("Received " + text);
        return text;
    }
}
