package io.verbsim.agent.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.protobuf.ByteString;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.verbsim.v1.AllocBufferRequest;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.DestroyQpRequest;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.ModifyQpRequest;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.Polled;
import io.verbsim.v1.PostRecvRequest;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.ReadBufferResponse;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.Reply;
import io.verbsim.v1.ReqNotifyCqRequest;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WriteBufferRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The stream of a context: its order, its flow control and what is pushed on it. */
final class SessionTest extends ServedNode {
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
        assertThat(refusal(allocate(open(0), 1)).getCode()).isEqualTo("MEMORY_QUOTA");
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
        assertThat(session.replies.get(1).getRefusal().getCode()).isEqualTo("MEMORY_QUOTA");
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
}
