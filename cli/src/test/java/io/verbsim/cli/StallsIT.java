package io.verbsim.cli;

import static io.verbsim.cli.Servers.FABRIC;
import static io.verbsim.cli.Servers.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Completion;
import io.verbsim.sdk.MemoryRegion;
import io.verbsim.sdk.QueuePair;
import io.verbsim.sdk.SendRequest;
import io.verbsim.sdk.UnavailableException;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One party stops reading while far more is meant for it than the servers may grow by. */
@Tag("slow")
final class StallsIT {
    private static final int MEBIBYTE = 1 << 20;
    private static final int FLOOD_MEBIBYTES = 512;
    private static final int MAX_GROWTH_MEBIBYTES = 160;

    @RegisterExtension
    final Servers servers = new Servers();

    @Test
    void clientsThatStopReadingHoldUpOnlyThemselves() throws Exception {
        servers.start("a", "b");
        Adder others = new Adder(servers.connect(false), "a", "b", Adder.PATIENT);
        others.add(100);
        long fabricBefore = servers.residentMebibytes(FABRIC);
        long agentBefore = servers.residentMebibytes("a");

        List<BlockingClientCall<SessionRequest, SessionResponse>> stalled = List.of(flood(FABRIC), flood("a"));

        others.add(10_000);
        assertThat(servers.residentMebibytes(FABRIC) - fabricBefore).isLessThan(MAX_GROWTH_MEBIBYTES);
        assertThat(servers.residentMebibytes("a") - agentBefore).isLessThan(MAX_GROWTH_MEBIBYTES);
        for (BlockingClientCall<SessionRequest, SessionResponse> session : stalled) {
            Reply last = readUntil(session, reply -> reply.getCommand() == 2 + FLOOD_MEBIBYTES);
            assertThat(last.getReadBuffer().getData().size()).isEqualTo(MEBIBYTE);
        }
    }

    @Test
    void stoppedAgentHoldsUpNoOtherNodeAndLosesNothing() throws Exception {
        servers.start("a", "b", "stopped");
        Cluster cluster = servers.connect(false);
        Adder others = new Adder(cluster, "a", "b", Adder.PATIENT);
        QueuePair sender = Adder.newQp(cluster.open("a"), QueuePair.Type.UC);
        QueuePair receiver = Adder.newQp(cluster.open("stopped"), QueuePair.Type.UC);
        QueuePair.connect(sender, receiver);
        MemoryRegion source = Adder.region(sender, MEBIBYTE);
        SendRequest write =
                SendRequest.write(source.sge(), Adder.region(receiver, MEBIBYTE).remote(0));
        others.add(100);
        long fabricBefore = servers.residentMebibytes(FABRIC);
        long senderBefore = servers.residentMebibytes("a");

        servers.signal("STOP", "stopped");
        sender.post(Collections.nCopies(FLOOD_MEBIBYTES, write).toArray(SendRequest[]::new));

        others.add(1000);

        assertThat(servers.residentMebibytes(FABRIC) - fabricBefore).isLessThan(MAX_GROWTH_MEBIBYTES);
        assertThat(servers.residentMebibytes("a") - senderBefore).isLessThan(MAX_GROWTH_MEBIBYTES);

        assertThat(cluster.counters("b")).isNotEmpty();
        servers.signal("CONT", "stopped");
        assertThat(sender.sendCq().await(FLOOD_MEBIBYTES, Adder.PATIENCE)).allMatch(Completion::ok);
        until(() -> !cluster.counters("stopped").isEmpty() && servers.metric("stopped", "verbsim_port_up") == 1);
        new Adder(cluster, "a", "stopped", Adder.PATIENT).add(10);
        assertThat(cluster.incidents()).isEmpty();
    }

    /** Opens a session on node a through a server, and asks for far more than it reads. */
    private BlockingClientCall<SessionRequest, SessionResponse> flood(String server) throws Exception {
        ManagedChannel channel = servers.channel(server);
        BlockingClientCall<SessionRequest, SessionResponse> session =
                ClientCalls.blockingBidiStreamingCall(channel, VerbsGrpc.getSessionMethod(), CallOptions.DEFAULT);
        session.write(SessionRequest.newBuilder()
                .addCommands(Command.newBuilder()
                        .setOpenContext(OpenContextRequest.newBuilder().setNode("a")))
                .addCommands(Command.newBuilder()
                        .setAllocBuffer(AllocBufferRequest.newBuilder().setLength(MEBIBYTE)))
                .build());
        long address =
                readUntil(session, Reply::hasAllocBuffer).getAllocBuffer().getAddr();
        Command read = Command.newBuilder()
                .setReadBuffer(ReadBufferRequest.newBuilder().setAddr(address).setLength(MEBIBYTE))
                .build();
        session.write(SessionRequest.newBuilder()
                .addAllCommands(Collections.nCopies(FLOOD_MEBIBYTES, read))
                .build());
        return session;
    }

    private static Reply readUntil(BlockingClientCall<SessionRequest, SessionResponse> session, Predicate<Reply> wanted)
            throws Exception {
        while (true) {
            for (Update update : session.read().getUpdatesList()) {
                if (wanted.test(update.getReply())) {
                    return update.getReply();
                }
            }
        }
    }

    @Test
    void timeoutHoldsForTheFirstCall() throws Exception {
        servers.start();
        servers.signal("STOP", FABRIC);
        CompletableFuture<Cluster> connecting = CompletableFuture.supplyAsync(() -> servers.connect(false));

        Thread.sleep(22_000);
        servers.signal("CONT", FABRIC);

        assertThat(connecting.get().nodes()).isEmpty();
    }

    @Test
    void serverThatRunsOutOfDirectMemoryExitsAndSaysSo() throws Exception {
        servers.start();
        servers.directMemory("12m").launchAgent("a");
        servers.awaitReady("a");
        Buffer buffer = servers.connect(true).open("a").allocate(64 * MEBIBYTE);

        // The buffer is refused what is not there, until a socket needs it too.
        until(() -> catchThrowable(() -> buffer.write(0, new byte[32 * MEBIBYTE])) instanceof UnavailableException);

        assertThat(servers.process("a").finish().err()).contains("The server has run out of memory");
    }
}
