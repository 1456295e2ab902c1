package io.verbsim.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Duration;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import io.verbsim.sdk.Connection;
import io.verbsim.sdk.Context;
import io.verbsim.sdk.Listener;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.CmAcceptRequest;
import io.verbsim.v1.CmConnectRequest;
import io.verbsim.v1.CmDestroyRequest;
import io.verbsim.v1.CmDisconnectRequest;
import io.verbsim.v1.CmEvent;
import io.verbsim.v1.CmEventType;
import io.verbsim.v1.CmListenRequest;
import io.verbsim.v1.CmListenResponse;
import io.verbsim.v1.CmRejectRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.PollCmEventsRequest;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpType;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WaitRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The connection manager without the SDK or a session, in real time. */
@WithCluster
class ConnectionUnaryTest {
    private static final Duration SOON = Duration.newBuilder().setSeconds(20).build();

    private ManagedChannel channel;
    private VerbsGrpc.VerbsBlockingStub verbs;

    @BeforeEach
    void dial(TestCluster cluster) {
        channel = Grpc.newChannelBuilder(cluster.address(), InsecureChannelCredentials.create())
                .build();
        verbs = VerbsGrpc.newBlockingStub(channel);
    }

    @AfterEach
    void hangUp() {
        channel.shutdownNow();
    }

    @Test
    void unaryCallsMakeAndEndAConnection() {
        ContextRef a = open("node-a");
        ContextRef b = open("node-b");
        CmListenResponse listener = listen(b);
        int active = connect(a, listener);

        CmEvent request = next(b, CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST);
        assertThat(request.getListenId()).isEqualTo(listener.getCmId());
        verbs.cmAccept(CmAcceptRequest.newBuilder()
                .setContext(b)
                .setCmId(request.getCmId())
                .setQpNum(qp(b))
                .build());
        assertThat(next(a, CmEventType.CM_EVENT_TYPE_ESTABLISHED).getCmId()).isEqualTo(active);
        next(b, CmEventType.CM_EVENT_TYPE_ESTABLISHED);
        verbs.cmDisconnect(
                CmDisconnectRequest.newBuilder().setContext(a).setCmId(active).build());

        next(a, CmEventType.CM_EVENT_TYPE_DISCONNECTED);
        assertThat(next(b, CmEventType.CM_EVENT_TYPE_DISCONNECTED).getCmId()).isEqualTo(request.getCmId());
    }

    @Test
    void aRejectedRequestHasNoEventOfItsOwn() {
        ContextRef a = open("node-a");
        ContextRef b = open("node-b");
        connect(a, listen(b));
        int request = next(b, CmEventType.CM_EVENT_TYPE_CONNECT_REQUEST).getCmId();

        verbs.cmReject(
                CmRejectRequest.newBuilder().setContext(b).setCmId(request).build());

        assertThat(next(a, CmEventType.CM_EVENT_TYPE_REJECTED).getStatus()).isEqualTo(28);
        assertThat(poll(b, Duration.getDefaultInstance())).isEmpty();
    }

    @Test
    void destroyingAListenerRejectsTheRequestsThatNobodyHasPolled() {
        ContextRef a = open("node-a");
        ContextRef b = open("node-b");
        CmListenResponse listener = listen(b);
        connect(a, listener);
        assertThat(verbs.wait(WaitRequest.newBuilder()
                                .setContext(b)
                                .setCmEvents(true)
                                .setTimeout(SOON)
                                .build())
                        .getCmEvents())
                .isTrue();

        verbs.cmDestroy(CmDestroyRequest.newBuilder()
                .setContext(b)
                .setCmId(listener.getCmId())
                .build());

        assertThat(next(a, CmEventType.CM_EVENT_TYPE_REJECTED).getStatus()).isEqualTo(28);
        assertThat(poll(b, Duration.getDefaultInstance())).isEmpty();
    }

    @Test
    void anIdMeansNothingToAnotherContextAndAListenerIsNoConnection() {
        ContextRef owner = open("node-a");
        int id = listen(owner).getCmId();

        assertThatThrownBy(() -> verbs.cmDestroy(CmDestroyRequest.newBuilder()
                        .setContext(open("node-a"))
                        .setCmId(id)
                        .build()))
                .isInstanceOf(StatusRuntimeException.class)
                .hasMessageContaining("no cm_id");
        assertThatThrownBy(() -> verbs.cmDisconnect(CmDisconnectRequest.newBuilder()
                        .setContext(owner)
                        .setCmId(id)
                        .build()))
                .hasMessageContaining("is a listener");
    }

    @Test
    void aClientWhoseSocketDiesIsDisconnected(TestCluster cluster) {
        Context b = cluster.open("node-b");
        Listener listener = b.listen(0);
        CompletableFuture<ContextRef> opened = new CompletableFuture<>();
        VerbsGrpc.newStub(channel)
                .session(new StreamObserver<>() {
                    @Override
                    public void onNext(SessionResponse response) {
                        opened.complete(response.getUpdates(0)
                                .getReply()
                                .getOpenContext()
                                .getContext());
                    }

                    @Override
                    public void onError(Throwable error) {
                        opened.completeExceptionally(error);
                    }

                    @Override
                    public void onCompleted() {}
                })
                .onNext(SessionRequest.newBuilder()
                        .addCommands(Command.newBuilder()
                                .setOpenContext(OpenContextRequest.newBuilder().setNode("node-a")))
                        .build());
        connect(
                opened.join(),
                CmListenResponse.newBuilder().setPort(listener.port()).build());
        Connection connection = listener.await(Peer.SOON);
        connection.accept(Peer.rc(b).qp());

        channel.shutdownNow();

        assertThat(connection.events().await(Peer.SOON)).hasToString("DISCONNECTED");
    }

    private ContextRef open(String node) {
        return verbs.openContext(OpenContextRequest.newBuilder().setNode(node).build())
                .getContext();
    }

    private CmListenResponse listen(ContextRef context) {
        return verbs.cmListen(CmListenRequest.newBuilder().setContext(context).build());
    }

    private int connect(ContextRef context, CmListenResponse listener) {
        return verbs.cmConnect(CmConnectRequest.newBuilder()
                        .setContext(context)
                        .setQpNum(qp(context))
                        .setHost("node-b")
                        .setPort(listener.getPort())
                        .build())
                .getCmId();
    }

    private int qp(ContextRef context) {
        int pd = verbs.allocPd(AllocPdRequest.newBuilder().setContext(context).build())
                .getPd();
        int cq = verbs.createCq(CreateCqRequest.newBuilder()
                        .setContext(context)
                        .setCqe(1)
                        .build())
                .getCq();
        return verbs.createQp(CreateQpRequest.newBuilder()
                        .setContext(context)
                        .setPd(pd)
                        .setQpType(QpType.QP_TYPE_RC)
                        .setSendCq(cq)
                        .setRecvCq(cq)
                        .setCap(QpCap.newBuilder()
                                .setMaxSendWr(1)
                                .setMaxRecvWr(1)
                                .setMaxSendSge(1)
                                .setMaxRecvSge(1))
                        .build())
                .getQpNum();
    }

    private List<CmEvent> poll(ContextRef context, Duration timeout) {
        return verbs.pollCmEvents(PollCmEventsRequest.newBuilder()
                        .setContext(context)
                        .setTimeout(timeout)
                        .build())
                .getEventsList();
    }

    private CmEvent next(ContextRef context, CmEventType type) {
        List<CmEvent> events = poll(context, SOON);
        assertThat(events).map(CmEvent::getType).containsExactly(type);
        return events.get(0);
    }
}
