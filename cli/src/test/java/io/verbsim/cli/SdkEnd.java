package io.verbsim.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.ConnectionOptions;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;

/** The SDK's end of a connection with {@code connecting.c}. It listens on node-a, or connects from node-b. */
public final class SdkEnd {
    private static final int PORT = 7174;
    private static final ConnectionOptions GREETING =
            ConnectionOptions.defaults().privateData("from Java".getBytes(UTF_8));

    private SdkEnd() {}

    public static void main(String[] arguments) {
        boolean accepts = arguments[0].equals("accept");
        try (Cluster cluster = Cluster.connect(System.getenv("VERBSIM_FABRIC"))) {
            Context context = cluster.open(accepts ? "node-a" : "node-b");
            MemoryRegion memory = context.allocPd().register(context.allocate(64), Access.LOCAL_WRITE);
            QueuePair qp = memory.pd().createQp(QueuePair.Type.RC, context.createCq(4));
            if (accepts) {
                accept(context.listen(PORT), qp, memory);
            } else {
                Connection connection = qp.connect("node-a", PORT, GREETING);
                System.out.println("answered " + text(connection.privateData()));
                memory.buffer().write(0, "in Java".getBytes(UTF_8));
                qp.post(SendRequest.send(memory.sge()));
                qp.sendCq().await().orThrow();
                connection.disconnect();
            }
        }
    }

    private static void accept(Listener listener, QueuePair qp, MemoryRegion memory) {
        System.out.println("listening");
        Connection request = listener.await();
        System.out.println("asked " + text(request.privateData()));
        qp.init();
        qp.post(ReceiveRequest.into(memory.sge()));
        request.accept(qp, GREETING);
        qp.sendCq().await().orThrow();
        System.out.println("received " + text(memory.buffer().read()));
        request.events().await();
    }

    private static String text(byte[] padded) {
        return new String(padded, UTF_8).trim();
    }
}
