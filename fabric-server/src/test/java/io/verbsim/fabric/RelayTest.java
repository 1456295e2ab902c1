package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.CallStreamObserver;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.runtime.host.Host;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.OpenContextResponse;
import io.verbsim.v1.PollCqRequest;
import io.verbsim.v1.PollCqResponse;
import io.verbsim.v1.ReadBufferResponse;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WriteBufferRequest;
import io.verbsim.v1.WriteBufferResponse;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(TestFabric.Time.class)
final class RelayTest {
    private static final ContextRef ON_B =
            ContextRef.newBuilder().setId("node-b/00ff").build();
    private static final ByteString MEBIBYTE = ByteString.copyFrom(new byte[1 << 20]);

    /** Two flow-control windows and some buffers hold far fewer mebibytes than this. */
    private static final int TOO_MANY = 32;

    private final TestFabric fabric;
    private final VerbsGrpc.VerbsStub verbs;
    private final FakeAgent b;

    RelayTest(TestFabric.Time time) {
        fabric = new TestFabric(time);
        verbs = VerbsGrpc.newStub(fabric.channel);
        fabric.join("node-a");
        b = fabric.join("node-b");
    }

    @AfterEach
    void stop() {
        fabric.close();
    }

    @Test
    void openingGoesToTheNodeThatItNames() {
        assertThat(fabric.call(open("node-a")).getNode()).isEqualTo("node-a");
        assertThat(fabric.call(open("node-b")).getNode()).isEqualTo("node-b");
    }

    @Test
    void laterCallsGoByContextIdAndTheirRefusalsComeBackWhole() throws IOException {
        WriteBufferRequest write = WriteBufferRequest.newBuilder()
                .setContext(ON_B)
                .setData(MEBIBYTE)
                .build();

        Throwable error = fabric.<WriteBufferResponse>failure(response -> verbs.writeBuffer(write, response));

        assertThat(error).hasMessage("FAILED_PRECONDITION: node-b got 1048576 bytes");
        assertThat(TestFabric.refusalOf(error).getBadIndex()).isEqualTo(3);
    }

    @Test
    void everyVerbIsRoutedByItsContext() throws IOException {
        for (MethodDescriptor<?, ?> method : VerbsGrpc.getServiceDescriptor().getMethods()) {
            Descriptor type = ((ProtoMethodDescriptorSupplier) method.getSchemaDescriptor())
                    .getMethodDescriptor()
                    .getInputType();
            if (!Set.of("Session", "OpenContext", "ListQps", "ListRegions", "ReadRings")
                    .contains(method.getBareMethodName())) {
                Message request = DynamicMessage.newBuilder(type)
                        .setField(
                                type.findFieldByName("context"),
                                ContextRef.newBuilder().setId("node-x/00ff").build())
                        .build();
                assertThat(failure(method, request)).hasMessageStartingWith("NOT_FOUND: there is no node 'node-x'");
            }
        }
    }

    @Test
    void unknownNodeIsEnodevAndListsTheKnownOnes() throws IOException {
        Throwable error = fabric.failure(open("node-x"));

        assertThat(error).hasMessage("NOT_FOUND: there is no node 'node-x'; the fabric has node-a, node-b");
        assertThat(TestFabric.refusalOf(error).getErrorNumber()).isEqualTo(ErrorNumber.ERROR_NUMBER_ENODEV);
        assertThat(fabric.failure(open(""))).hasMessageContaining("the call names no node");
    }

    @Test
    void callsThatCannotBeRoutedSayWhy() throws IOException {
        Message garbage = BytesValue.of(ByteString.fromHex("ffffff"));
        Message noOpening = SessionRequest.newBuilder()
                .addCommands(Command.getDefaultInstance())
                .build();

        assertThat(cause(VerbsGrpc.getAllocPdMethod(), AllocPdRequest.getDefaultInstance()))
                .isEqualTo("MALFORMED_CONTEXT_ID");
        assertThat(cause(VerbsGrpc.getAllocPdMethod(), garbage)).isEqualTo("MALFORMED_REQUEST");
        assertThat(cause(VerbsGrpc.getSessionMethod(), noOpening)).isEqualTo("SESSION_NOT_OPENED");
    }

    @Test
    void sessionCarriesBatchesOfFourMebibytesAndBothEnds() {
        Session session = openSession();
        ServerCallStreamObserver<SessionResponse> atAgent = b.verbs.session.join();
        SessionRequest large = write(ByteString.copyFrom(new byte[4 << 20]));

        b.host.run(() -> atAgent.request(1));
        fabric.clientHost.run(() -> {
            session.call.request(1);
            session.call.onNext(large);
            session.call.onCompleted();
        });
        assertThat(fabric.await(b.verbs.sessionRequests.ended)).isEmpty();
        b.host.run(() -> {
            atAgent.onNext(read());
            atAgent.onCompleted();
        });

        assertThat(fabric.await(session.ended)).isEmpty();
        assertThat(b.verbs.sessionRequests.received.get(1).equals(large)).isTrue();
        assertThat(session.received.equals(List.of(read()))).isTrue();
    }

    @Test
    void agentThatStopsReadingHoldsUpOnlyItsClientUntilItReadsAgain() {
        Session session = openSession();

        int sent = sendUntilHeld(fabric.clientHost, session.call, write(MEBIBYTE));

        assertThat(sent).isLessThan(TOO_MANY);
        b.host.run(() -> b.verbs.session.join().request(sent));
        fabric.until(() -> b.verbs.sessionRequests.received.size() == 1 + sent);
    }

    @Test
    void clientThatStopsReadingHoldsUpOnlyItsSessionUntilItReadsAgain() {
        Session session = openSession();

        int sent = sendUntilHeld(b.host, b.verbs.session.join(), read());

        assertThat(sent).isLessThan(TOO_MANY);
        fabric.clientHost.run(() -> session.call.request(sent));
        fabric.until(() -> session.received.size() == sent);
    }

    @Test
    void deathOfTheClientCancelsItsCallsAtTheAgent() {
        openSession();
        startPoll();

        fabric.clientHost.close();

        assertThat(fabric.await(b.verbs.sessionRequests.ended)).isPresent();
        assertThat(fabric.await(b.verbs.waitCancelled)).isTrue();
    }

    @Test
    void deathOfTheAgentIsUnavailableAndNamesTheNode() {
        Session session = openSession();
        Responses<PollCqResponse> poll = startPoll();

        fabric.kill(b);

        assertThat(List.of(
                        fabric.await(session.ended).orElseThrow(),
                        fabric.await(poll.ended).orElseThrow(),
                        fabric.failure(open("node-b"))))
                .allSatisfy(error -> assertThat(error).hasMessageStartingWith("UNAVAILABLE: node-b is down"));
        fabric.join("node-b");
        assertThat(fabric.call(open("node-b")).getNode()).isEqualTo("node-b");
    }

    /** Other calls to the same agent pass between the tries, which shows that they can and gives the relay its time. */
    private <M> int sendUntilHeld(Host host, CallStreamObserver<M> stream, M message) {
        host.run(() -> stream.onNext(message));
        int sent = 1;
        for (int refusedTries = 0; refusedTries < 20 && sent < TOO_MANY; ) {
            if (host.call(stream::isReady)) {
                host.run(() -> stream.onNext(message));
                sent++;
                refusedTries = 0;
            } else {
                refusedTries++;
            }
            fabric.call(open("node-b"));
        }
        return sent;
    }

    private Consumer<StreamObserver<OpenContextResponse>> open(String node) {
        return response ->
                verbs.openContext(OpenContextRequest.newBuilder().setNode(node).build(), response);
    }

    private Responses<PollCqResponse> startPoll() {
        Responses<PollCqResponse> poll = fabric.start(response ->
                verbs.pollCq(PollCqRequest.newBuilder().setContext(ON_B).build(), response));
        fabric.await(b.verbs.waiting);
        return poll;
    }

    private Session openSession() {
        Session session = new Session();
        fabric.clientHost.run(() -> {
            StreamObserver<SessionRequest> requests = verbs.session(session);
            requests.onNext(SessionRequest.getDefaultInstance());
            requests.onNext(batch(Command.newBuilder()
                    .setOpenContext(OpenContextRequest.newBuilder().setNode("node-b"))));
        });
        fabric.until(() -> !b.verbs.sessionRequests.received.isEmpty());
        return session;
    }

    private String cause(MethodDescriptor<?, ?> method, Message request) throws IOException {
        return TestFabric.refusalOf(failure(method, request)).getCode();
    }

    private Throwable failure(MethodDescriptor<?, ?> method, Message request) {
        MethodDescriptor.Marshaller<Message> any = ProtoUtils.marshaller(request.getDefaultInstanceForType());
        return fabric.<Message>failure(response -> ClientCalls.asyncUnaryCall(
                fabric.channel.newCall(method.toBuilder(any, any).build(), CallOptions.DEFAULT), request, response));
    }

    private static SessionRequest write(ByteString data) {
        return batch(Command.newBuilder()
                .setWriteBuffer(WriteBufferRequest.newBuilder().setData(data)));
    }

    private static SessionRequest batch(Command.Builder command) {
        return SessionRequest.newBuilder().addCommands(command).build();
    }

    private static SessionResponse read() {
        Reply.Builder reply =
                Reply.newBuilder().setReadBuffer(ReadBufferResponse.newBuilder().setData(MEBIBYTE));
        return SessionResponse.newBuilder()
                .addUpdates(Update.newBuilder().setReply(reply))
                .build();
    }

    /** Reads only what the test asks for. */
    private static final class Session extends Responses<SessionResponse>
            implements ClientResponseObserver<SessionRequest, SessionResponse> {
        ClientCallStreamObserver<SessionRequest> call;

        @Override
        public void beforeStart(ClientCallStreamObserver<SessionRequest> started) {
            call = started;
            started.disableAutoRequestWithInitial(0);
        }
    }
}
