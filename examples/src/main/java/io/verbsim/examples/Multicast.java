package io.verbsim.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbsim.sdk.Access;
import io.verbsim.sdk.AddressHandle;
import io.verbsim.sdk.AddressVector;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.LinkLayer;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.ReceiveRequest;
import io.verbsim.sdk.SendRequest;
import java.time.Duration;
import java.util.List;

/** One datagram to a multicast group reaches every member, and each answers the sender directly. */
public final class Multicast {
    private static final int SLOT = QueuePair.GRH_LENGTH + 64;
    private static final int SLOTS = 4;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final String node;
    private final QueuePair qp;
    private final MemoryRegion slots;

    /** A datagram that finds no receive is dropped, so they are all posted first. */
    private Multicast(Context context) {
        node = context.node();
        ProtectionDomain pd = context.allocPd();
        qp = pd.createQp(QueuePair.Type.UD);
        qp.bringUp();
        slots = pd.allocRegion(SLOTS * SLOT, Access.LOCAL_WRITE);
        for (long offset = 0; offset < slots.length(); offset += SLOT) {
            qp.post(ReceiveRequest.into(slots.sge(offset, SLOT)).id(offset));
        }
    }

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.connect(System.getenv().getOrDefault("VERBSIM_FABRIC", "127.0.0.1:7470"))) {
            Context context = cluster.open("node-a");
            String group = context.port().linkLayer() == LinkLayer.ETHERNET ? "::ffff:239.1.1.1" : "ff12:401b:ffff::1";
            Multicast caller = new Multicast(context);
            List<Multicast> members =
                    List.of(new Multicast(cluster.open("node-b")), new Multicast(cluster.open("node-c")));
            members.forEach(member -> member.qp.attach(group));

            caller.send("who is there?", caller.qp.pd().createAh(AddressVector.ofGid(group)), QueuePair.MULTICAST);
            for (Multicast member : members) {
                member.answer();
                caller.receive();
            }
        }
    }

    private void answer() {
        Completion call = receive();
        byte[] grh = slots.buffer().read(call.id(), QueuePair.GRH_LENGTH);
        send(node + " is here", qp.pd().createAh(call, grh), call.sourceQp());
    }

    private void send(String text, AddressHandle to, int qpNumber) {
        qp.execute(SendRequest.send(text.getBytes(UTF_8)).to(to, qpNumber, QueuePair.DEFAULT_QKEY));
    }

    /** The message follows the room that every UD receive keeps for the routing header. */
    private Completion receive() {
        Completion received = qp.receiveCq().await(TIMEOUT).orThrow();
        byte[] message =
                slots.buffer().read(received.id() + QueuePair.GRH_LENGTH, received.byteLength() - QueuePair.GRH_LENGTH);
        System.out.println(node + " received: " + new String(message, UTF_8));
        return received;
    }
}
