package io.verbsim.agent.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.reflect.Reflection;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.host.Host;
import io.verbsim.runtime.host.VirtualNetwork;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.link.Link;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.AllocBufferResponse;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.CloseContextRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.DeallocPdRequest;
import io.verbsim.v1.DestroyQpRequest;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.ModifyQpRequest;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.PollEventsRequest;
import io.verbsim.v1.PollEventsResponse;
import io.verbsim.v1.Polled;
import io.verbsim.v1.PostRecvRequest;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.ReadBufferResponse;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Reply;
import io.verbsim.v1.ReqNotifyCqRequest;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WatchBufferRequest;
import io.verbsim.v1.WatchBufferResponse;
import io.verbsim.v1.WriteBufferRequest;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The contract of the service itself, as a client without the SDK meets it. */
class VerbsServiceTest {
    private static final long SECOND = 1_000_000_000;
    private static final long MEMORY = 64 << 20;

    private final VirtualNetwork network = new VirtualNetwork(1);
    private Node node;
    private ManagedChannel channel;
    private VerbsGrpc.VerbsFutureStub verbs;

    @BeforeEach
    void start() {
        Host host = network.host("node-a");
        Journal journal = new Journal("node-a", host.scheduler(), host.meters(), 100);
        node = new Node(
                Devices.create("mlx4", host.scheduler()::nowNs),
                LinkLayer.ETHERNET,
                false,
                new NodeLimits(MEMORY, MEMORY, java.time.Duration.ZERO),
                host.scheduler(),
                host.random(),
                journal,
                host.meters());
        // Nothing is sent here, so the link is only ever asked whether it is writable.
        node.linkUp(
                PortAddress.ethernet(1, 0x0a000001, 0), Reflection.newProxy(Link.class, (link, call, with) -> true));
        CmNode cm = new CmNode(node, host, journal, (name, onFound, onFailure) -> {});
        channel = network.dial(host.serveGrpc(
                0,
                List.of(new VerbsService("node-a", node, cm, host.scheduler(), host.random(), journal).bindService())));
        verbs = VerbsGrpc.newFutureStub(channel);
    }

    @AfterEach
    void stop() {
        network.close();
        node.close();
    }

    @Test
    void everyUnaryVerbAnswersAnEmptyRequestWithAResultOrAClearRefusal() {
        for (MethodDescriptor<?, ?> method : VerbsGrpc.getServiceDescriptor().getMethods()) {
            if (method.getType() == MethodDescriptor.MethodType.UNARY) {
                ListenableFuture<?> call = callEmpty(method, open(0));
                settle(0);
                try {
                    assertThat(Futures.getUnchecked(call)).isNotNull();
                } catch (UncheckedExecutionException refused) {
                    assertThat(refusal(call).getCause())
                            .as(method.getFullMethodName())
                            .isNotIn("INTERNAL_ERROR", "");
                }
            }
        }
    }

    @Test
    void eachCallRenewsTheLeaseAndItsEndFreesTheMemory() {
        ContextRef context = open(10);
        done(allocate(context, MEMORY - 4096));
        settle(9 * SECOND);
        done(allocate(context, 1));
        settle(9 * SECOND);
        ContextRef other = open(0);
        assertThat(refusal(allocate(other, 1)).getCause()).isEqualTo("MEMORY_QUOTA");
        settle(SECOND);
        assertThat(refusal(allocate(context, 1)).getCause()).isEqualTo("NO_SUCH_CONTEXT");
        done(allocate(other, MEMORY));
    }

    @Test
    void waitsAndTransfersOfAContextAreLimited() {
        ContextRef context = open(0);
        long address = done(allocate(context, 2 << 20)).getAddr();
        for (int i = 0; i < 1024; i++) {
            assertThat(watch(context, address)).isNotDone();
        }

        assertThat(refusal(watch(context, address)).getCause()).isEqualTo("TOO_MANY_WAITS");
        var read = ReadBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setLength((1 << 20) + 1);
        assertThat(refusal(verbs.readBuffer(read.build())).getMessage()).contains("1048576");
    }

    @Test
    void waitOutlastsTheLeaseAndBlocksNoOtherCall() {
        ContextRef context = open(1);
        long address = done(allocate(context, 8)).getAddr();
        ListenableFuture<WatchBufferResponse> watch = watch(context, address);
        settle(20 * SECOND);
        assertThat(watch).isNotDone();
        done(verbs.writeBuffer(WriteBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setData(ByteString.copyFromUtf8("x"))
                .build()));
        assertThat(done(watch).getData().toStringUtf8()).isEqualTo("x");
    }

    @Test
    void closingAContextEndsItsWaits() {
        ContextRef context = open(0);
        ListenableFuture<WatchBufferResponse> watch =
                watch(context, done(allocate(context, 8)).getAddr());
        done(verbs.closeContext(
                CloseContextRequest.newBuilder().setContext(context).build()));
        assertThat(refusal(watch).getErrorNumber()).isEqualTo(ErrorNumber.ERROR_NUMBER_ENOENT);
    }

    @Test
    void cancelledWaitTakesNoEvent() {
        ContextRef context = open(0);
        PollEventsRequest request = PollEventsRequest.newBuilder()
                .setContext(context)
                .setTimeout(seconds(30))
                .build();
        ListenableFuture<PollEventsResponse> first = verbs.pollEvents(request);
        settle(0);
        first.cancel(true);
        settle(0);
        node.carrier(false);
        assertThat(done(verbs.pollEvents(request)).getEventsList())
                .extracting(Event::getType)
                .containsExactly(EventType.EVENT_TYPE_PORT_ERR);
    }

    @Test
    void objectsOfAnotherContextCannotBeTouched() {
        int pd = done(verbs.allocPd(
                        AllocPdRequest.newBuilder().setContext(open(0)).build()))
                .getPd();
        assertThat(refusal(verbs.deallocPd(DeallocPdRequest.newBuilder()
                                .setContext(open(0))
                                .setPd(pd)
                                .build()))
                        .getCause())
                .isEqualTo("NO_SUCH_OBJECT");
    }

    @Test
    void unaryCallWaitsForTheSessionCommandsMadeBeforeIt() {
        Reader session = new Reader(true);
        session.send(Command.newBuilder()
                .setAllocBuffer(AllocBufferRequest.newBuilder().setLength(8)));
        long address = session.replies.get(1).getAllocBuffer().getAddr();
        ContextRef afterWrite = session.replies.get(0).getOpenContext().getContext().toBuilder()
                .setAfter(3)
                .build();
        ListenableFuture<ReadBufferResponse> read = verbs.readBuffer(ReadBufferRequest.newBuilder()
                .setContext(afterWrite)
                .setAddr(address)
                .setLength(1)
                .build());
        settle(SECOND);
        session.send(Command.newBuilder()
                .setQuiet(true)
                .setWriteBuffer(
                        WriteBufferRequest.newBuilder().setAddr(address).setData(ByteString.copyFromUtf8("y"))));
        assertThat(done(read).getData().toStringUtf8()).isEqualTo("y");
        assertThat(session.replies).hasSize(2);
    }

    @Test
    void refusedCommandIsAnsweredEvenIfQuietAndDoesNotEndTheSession() {
        Reader session = new Reader(true);
        session.send(Command.newBuilder().setQuiet(true));
        session.send(Command.newBuilder().setAllocPd(AllocPdRequest.getDefaultInstance()));
        assertThat(session.replies).extracting(Reply::getCommand).containsExactly(1L, 2L, 3L);
        assertThat(session.replies.get(1).getRefusal().getErrorNumber()).isEqualTo(ErrorNumber.ERROR_NUMBER_ENOSYS);
        assertThat(session.replies.get(2).hasAllocPd()).isTrue();
    }

    @Test
    void brokenSessionFreesItsContext() {
        Reader session = new Reader(true);
        session.send(Command.newBuilder()
                .setAllocBuffer(AllocBufferRequest.newBuilder().setLength(MEMORY)));
        assertThat(refusal(allocate(open(0), 1)).getCause()).isEqualTo("MEMORY_QUOTA");
        session.stream.cancel("the client died", null);
        done(allocate(open(0), MEMORY));
    }

    @Test
    void commandsOfAClientThatIsNotReadingWaitUntilItReads() {
        Reader session = new Reader(false);
        session.send(Command.newBuilder()
                .setAllocBuffer(AllocBufferRequest.newBuilder().setLength(MEMORY)));
        done(allocate(open(0), 1));
        session.stream.request(10);
        settle(0);
        assertThat(session.replies.get(1).getRefusal().getCause()).isEqualTo("MEMORY_QUOTA");
    }

    @Test
    void retractionByAUnaryCallReachesTheSessionAtOnce() {
        Reader session = new Reader(true);
        int qp = flushReceives(session, 1).qp();
        done(verbs.destroyQp(DestroyQpRequest.newBuilder()
                .setContext(session.replies.get(0).getOpenContext().getContext())
                .setQpNum(qp)
                .build()));
        assertThat(Iterables.getLast(session.updates).getRetraction().getQpNum())
                .isEqualTo(qp);
    }

    @Test
    void retractedCompletionKeepsItsPlaceInTheCountAndFreesNoSecondSlot() {
        Reader session = new Reader(true);
        Flushed flushed = flushReceives(session, 1);
        session.send(
                Command.newBuilder().setDestroyQp(DestroyQpRequest.newBuilder().setQpNum(flushed.qp())));
        session.send(Command.newBuilder()
                .setPolled(Polled.newBuilder().setCq(flushed.cq()).setCount(1)));
        assertThat(Iterables.getLast(session.replies))
                .isEqualTo(Reply.newBuilder().setCommand(9).build());
    }

    @Test
    void completionsThatRaiseNoEventComeAheadOfTheReplyToAnArmHoweverSlowlyTheClientReads() {
        Reader session = new Reader(false);
        session.stream.request(5);
        int receives = 16_000;
        int cq = flushReceives(session, receives).cq();
        session.send(Command.newBuilder()
                .setReqNotifyCq(ReqNotifyCqRequest.newBuilder().setCq(cq)));
        for (int read = 0; read < 100; read++) {
            session.stream.request(1);
            settle(0);
        }
        assertThat(session.updates.stream()
                        .mapToInt(update -> update.getCompletions().getCompletionsCount())
                        .sum())
                .isEqualTo(receives);
        assertThat(Iterables.getLast(session.updates).getReply().getCommand()).isEqualTo(8);
    }

    /** Sends six commands, of which the last flushes a new QP, and returns that QP with its CQ. */
    private static Flushed flushReceives(Reader session, int count) {
        session.send(Command.newBuilder().setAllocPd(AllocPdRequest.getDefaultInstance()));
        session.send(
                Command.newBuilder().setCreateCq(CreateCqRequest.newBuilder().setCqe(count)));
        int cq = session.replies.get(2).getCreateCq().getCq();
        session.send(Command.newBuilder()
                .setCreateQp(CreateQpRequest.newBuilder()
                        .setPd(session.replies.get(1).getAllocPd().getPd())
                        .setQpType(QpType.QP_TYPE_UD)
                        .setSendCq(cq)
                        .setRecvCq(cq)
                        .setCap(QpCap.newBuilder()
                                .setMaxSendWr(1)
                                .setMaxRecvWr(count)
                                .setMaxRecvSge(1))));
        int qp = session.replies.get(3).getCreateQp().getQpNum();
        ModifyQpRequest.Builder modify = ModifyQpRequest.newBuilder().setQpNum(qp);
        session.send(Command.newBuilder()
                .setModifyQp(modify.setAttr(QpAttr.newBuilder()
                        .setQpState(QpState.QP_STATE_INIT)
                        .setPkeyIndex(0)
                        .setPortNum(1)
                        .setQkey(1))));
        session.send(Command.newBuilder()
                .setPostRecv(PostRecvRequest.newBuilder()
                        .setQpNum(qp)
                        .addAllWrs(Collections.nCopies(count, RecvWr.getDefaultInstance()))));
        session.send(Command.newBuilder()
                .setModifyQp(modify.setAttr(QpAttr.newBuilder().setQpState(QpState.QP_STATE_ERR))));
        return new Flushed(cq, qp);
    }

    private record Flushed(int cq, int qp) {}

    private final class Reader implements ClientResponseObserver<SessionRequest, SessionResponse> {
        final List<Reply> replies = new ArrayList<>();
        final List<Update> updates = new ArrayList<>();
        final boolean eager;
        ClientCallStreamObserver<SessionRequest> stream;

        Reader(boolean eager) {
            this.eager = eager;
            VerbsGrpc.newStub(channel).session(this);
            send(Command.newBuilder().setOpenContext(OpenContextRequest.getDefaultInstance()));
        }

        void send(Command.Builder command) {
            stream.onNext(SessionRequest.newBuilder().addCommands(command).build());
            settle(0);
        }

        @Override
        public void beforeStart(ClientCallStreamObserver<SessionRequest> requests) {
            stream = requests;
            requests.disableAutoRequestWithInitial(eager ? Integer.MAX_VALUE : 1);
        }

        @Override
        public void onNext(SessionResponse response) {
            updates.addAll(response.getUpdatesList());
            response.getUpdatesList().forEach(update -> replies.add(update.getReply()));
        }

        @Override
        public void onError(Throwable cause) {}

        @Override
        public void onCompleted() {}
    }

    private <Q, R> ListenableFuture<R> callEmpty(MethodDescriptor<Q, R> method, ContextRef context) {
        MethodDescriptor.PrototypeMarshaller<Q> requests =
                (MethodDescriptor.PrototypeMarshaller<Q>) method.getRequestMarshaller();
        Message.Builder request = ((Message) requests.getMessagePrototype()).toBuilder();
        FieldDescriptor field = request.getDescriptorForType().findFieldByName("context");
        Message filled = (field == null ? request : request.setField(field, context)).build();
        return ClientCalls.futureUnaryCall(
                channel.newCall(method, CallOptions.DEFAULT),
                requests.getMessageClass().cast(filled));
    }

    private ContextRef open(int leaseSeconds) {
        return done(verbs.openContext(OpenContextRequest.newBuilder()
                        .setLease(seconds(leaseSeconds))
                        .build()))
                .getContext();
    }

    private ListenableFuture<AllocBufferResponse> allocate(ContextRef context, long length) {
        return verbs.allocBuffer(AllocBufferRequest.newBuilder()
                .setContext(context)
                .setLength(length)
                .build());
    }

    private ListenableFuture<WatchBufferResponse> watch(ContextRef context, long address) {
        return verbs.watchBuffer(WatchBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setKnown(ByteString.copyFrom(new byte[1]))
                .setTimeout(seconds(30))
                .build());
    }

    private static Duration seconds(int seconds) {
        return Duration.newBuilder().setSeconds(seconds).build();
    }

    private void settle(long nanoseconds) {
        network.clock().advanceTo(network.clock().nowNs() + nanoseconds);
    }

    private <T> T done(ListenableFuture<T> call) {
        settle(0);
        assertThat(call).isDone();
        return Futures.getUnchecked(call);
    }

    private Refusal refusal(ListenableFuture<?> call) {
        try {
            throw new AssertionError("it was not refused: " + done(call));
        } catch (UncheckedExecutionException failed) {
            try {
                return StatusProto.fromThrowable(failed).getDetails(0).unpack(Refusal.class);
            } catch (InvalidProtocolBufferException e) {
                throw new AssertionError(e);
            }
        }
    }
}
