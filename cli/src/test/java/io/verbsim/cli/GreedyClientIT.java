package io.verbsim.cli;

import static io.verbsim.cli.Servers.FABRIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.verbsim.sdk.Buffer;
import io.verbsim.sdk.Cluster;
import io.verbsim.sdk.Incident;
import io.verbsim.sdk.ProtectionDomain;
import io.verbsim.sdk.QueuePair;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.PollEventsRequest;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WriteBufferRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One client asks for all that it can, of servers with the heap of docker-compose.yml. Another must not notice. */
@Tag("slow")
final class GreedyClientIT {
    private static final int MEBIBYTE = 1 << 20;
    private static final int MAX_GROWTH_MEBIBYTES = 450;

    private static final MethodDescriptor.Marshaller<byte[]> RAW = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] bytes) {
            return new ByteArrayInputStream(bytes);
        }

        @Override
        public byte[] parse(InputStream stream) {
            return new byte[0];
        }
    };

    @RegisterExtension
    final Servers servers = new Servers().heap("256m");

    private Cluster cluster;
    private Buffer bystander;
    private final Map<String, Long> residentBefore = new HashMap<>();

    @BeforeEach
    void start() throws Exception {
        servers.start("a");
        cluster = servers.connect(false);
        bystander = cluster.open("a").allocate(8);
        bystander.writeLong(0, 42);
        for (String server : List.of(FABRIC, "a")) {
            residentBefore.put(server, servers.residentMebibytes(server));
        }
    }

    @AfterEach
    void othersCarryOn() throws Exception {
        assertThat(bystander.readLong(0)).isEqualTo(42);
        new Adder(cluster, "a", "a", Adder.PATIENT).add(10);
        for (String server : residentBefore.keySet()) {
            assertThat(servers.residentMebibytes(server) - residentBefore.get(server))
                    .as(server)
                    .isLessThan(MAX_GROWTH_MEBIBYTES);
        }
    }

    @Test
    void eachKindOfObjectIsRefusedBeforeTheHeapIsFull() throws Exception {
        for (String kind : List.of(
                "alloc_pd {}",
                "alloc_buffer {length: 1}",
                "reg_mr {pd: PD addr: ADDRESS length: 1}",
                "alloc_mr {pd: PD max_pages: 511}",
                "alloc_mw {pd: PD type: MW_TYPE_1}",
                "create_cq {cqe: 1}",
                "create_srq {pd: PD max_wr: 1 max_sge: 1}",
                "create_ah {pd: PD attr {dgid: '10.0.0.1'}}",
                "create_qp {pd: PD send_cq: CQ recv_cq: CQ qp_type: QP_TYPE_RC cap {max_send_wr: 1 max_recv_wr: 1 max_recv_sge: 1}}")) {
            Session greedy = new Session(servers.channel(FABRIC));
            ProtectionDomain other = cluster.open("a").allocPd();
            Command create = command(kind.replace(
                            "PD", "" + greedy.run("alloc_pd {}").getAllocPd().getPd())
                    .replace(
                            "CQ",
                            "" + greedy.run("create_cq {cqe: 1}").getCreateCq().getCq())
                    .replace("ADDRESS", "" + greedy.allocate()));

            Reply last;
            do {
                greedy.send(create.toBuilder().setQuiet(true).build(), 999);
                last = greedy.run(create);
            } while (!last.hasRefusal());

            assertThat(last.getRefusal().getErrorNumber()).as(kind).isEqualTo(ErrorNumber.ERROR_NUMBER_ENOMEM);
            other.createQp(QueuePair.Type.RC, other.context().createCq(1));
            assertThat(other.register(other.context().allocate(8)).length()).isEqualTo(8);
            greedy.run("close_context {}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {FABRIC, "a"})
    void thousandLargeReadsAndWritesAtOnceAreAllServed(String server) throws Exception {
        VerbsGrpc.VerbsFutureStub verbs = VerbsGrpc.newFutureStub(servers.channel(server));
        ContextRef context = open(verbs);
        long address = verbs.allocBuffer(AllocBufferRequest.newBuilder()
                        .setContext(context)
                        .setLength(MEBIBYTE)
                        .build())
                .get()
                .getAddr();
        WriteBufferRequest write = WriteBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setData(ByteString.copyFrom(new byte[MEBIBYTE]))
                .build();
        ReadBufferRequest read = ReadBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setLength(MEBIBYTE)
                .build();

        List<Future<?>> calls = new ArrayList<>();
        for (int call = 0; call < 1000; call++) {
            calls.add(verbs.writeBuffer(write));
            calls.add(Futures.transform(
                    verbs.readBuffer(read), answer -> answer.getData().size(), MoreExecutors.directExecutor()));
        }

        assertThat(calls).allSatisfy(call -> assertThat(call).succeedsWithin(Duration.ofMinutes(2)));
    }

    @ParameterizedTest
    @ValueSource(strings = {FABRIC, "a"})
    void sessionsThatAreNotReadAreEndedOnceTheyFillTheServer(String server) throws Exception {
        Channel channel = servers.channel(server);
        List<Session> sessions = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            Session session = new Session(channel);
            session.send(command("read_buffer {addr: " + session.allocate() + " length: " + MEBIBYTE + "}"), 16);
            sessions.add(session);
        }

        assertThat(cluster.incidents()).extracting(Incident::code).contains("CLIENT_NOT_READING");
        assertThatThrownBy(() -> sessions.get(0).awaitReply()).isInstanceOf(StatusException.class);
    }

    @Test
    void callsPastTheLimitAreRefused() throws Exception {
        VerbsGrpc.VerbsFutureStub verbs = VerbsGrpc.newFutureStub(servers.channel("a"));
        List<ContextRef> contexts = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            contexts.add(open(verbs));
        }
        Future<?> last = null;
        for (int i = 0; i < 10_000; i++) {
            last = verbs.pollEvents(PollEventsRequest.newBuilder()
                    .setContext(contexts.get(i % contexts.size()))
                    .setTimeout(com.google.protobuf.Duration.newBuilder().setSeconds(600))
                    .build());
        }

        assertThat(code(catchThrowable(last::get))).isEqualTo("TOO_MANY_CALLS");
    }

    @Test
    void garbageAndRequestsThatWouldFillTheHeapAreRefusedByEveryCall() {
        // Each pair of bytes is an empty field 3, which is a work request in a post, and unknown to most others.
        byte[] bomb = new byte[4_000_000];
        IntStream.range(0, bomb.length / 2).forEach(pair -> bomb[2 * pair] = 3 << 3 | 2);
        Channel fabric = servers.channel(FABRIC);
        Channel agent = servers.channel("a");

        for (MethodDescriptor<?, ?> method : FabricGrpc.getServiceDescriptor().getMethods()) {
            assertThat(refusal(fabric, method, new byte[] {-1, -1, -1}))
                    .as("%s", method)
                    .isEqualTo("MALFORMED_REQUEST");
            assertThat(refusal(fabric, method, bomb)).as("%s", method).isEqualTo("REQUEST_TOO_COMPLEX");
        }
        for (Channel channel : List.of(fabric, agent)) {
            for (MethodDescriptor<?, ?> method : List.of(VerbsGrpc.getPostSendMethod(), VerbsGrpc.getSessionMethod())) {
                assertThat(refusal(channel, method, new byte[] {-1, -1, -1})).isEqualTo("MALFORMED_REQUEST");
                assertThat(refusal(channel, method, bomb)).isEqualTo("REQUEST_TOO_COMPLEX");
            }
        }
    }

    private static ContextRef open(VerbsGrpc.VerbsFutureStub verbs) throws Exception {
        return verbs.openContext(OpenContextRequest.newBuilder().setNode("a").build())
                .get()
                .getContext();
    }

    private static String refusal(Channel channel, MethodDescriptor<?, ?> method, byte[] request) {
        return code(catchThrowable(() -> ClientCalls.blockingUnaryCall(
                channel, method.toBuilder(RAW, RAW).build(), CallOptions.DEFAULT, request)));
    }

    private static String code(Throwable error) {
        try {
            return StatusProto.fromThrowable(error)
                    .getDetails(0)
                    .unpack(Refusal.class)
                    .getCode();
        } catch (IOException | RuntimeException e) {
            throw new AssertionError("no refusal in " + Status.fromThrowable(error), e);
        }
    }

    private static Command command(String text) throws IOException {
        return TextFormat.parse(text, Command.class);
    }

    /** A context on node a, whose stream is read only while the test waits for a reply. */
    private static final class Session {
        private final BlockingClientCall<SessionRequest, SessionResponse> call;
        private long sent;

        Session(Channel channel) throws Exception {
            call = ClientCalls.blockingBidiStreamingCall(channel, VerbsGrpc.getSessionMethod(), CallOptions.DEFAULT);
            run("open_context {node: 'a'}");
        }

        long allocate() throws Exception {
            return run("alloc_buffer {length: " + MEBIBYTE + "}")
                    .getAllocBuffer()
                    .getAddr();
        }

        void send(Command command, int times) throws Exception {
            call.write(SessionRequest.newBuilder()
                    .addAllCommands(Collections.nCopies(times, command))
                    .build());
            sent += times;
        }

        Reply run(String text) throws Exception {
            return run(command(text));
        }

        Reply run(Command command) throws Exception {
            send(command, 1);
            return awaitReply();
        }

        /** To the latest command. */
        Reply awaitReply() throws Exception {
            while (true) {
                for (Update update : call.read().getUpdatesList()) {
                    if (update.getReply().getCommand() == sent) {
                        return update.getReply();
                    }
                }
            }
        }
    }
}
