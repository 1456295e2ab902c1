package io.verbsim.agent.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.UncheckedExecutionException;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.stub.ClientCalls;
import io.verbsim.v1.AllocPdRequest;
import io.verbsim.v1.CloseContextRequest;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.DeallocPdRequest;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Event;
import io.verbsim.v1.EventType;
import io.verbsim.v1.PollEventsRequest;
import io.verbsim.v1.PollEventsResponse;
import io.verbsim.v1.ReadBufferRequest;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.WatchBufferRequest;
import io.verbsim.v1.WatchBufferResponse;
import io.verbsim.v1.WriteBufferRequest;
import org.junit.jupiter.api.Test;

/** The unary calls of the service, and the contexts that live on a lease. */
final class VerbsServiceTest extends ServedNode {
    @Test
    void everyUnaryVerbAnswersAnEmptyRequestWithAResultOrAClearRefusal() {
        for (MethodDescriptor<?, ?> method : VerbsGrpc.getServiceDescriptor().getMethods()) {
            if (method.getType() == MethodDescriptor.MethodType.UNARY) {
                ListenableFuture<?> call = callEmpty(method, open(0));
                settle(0);
                try {
                    assertThat(Futures.getUnchecked(call)).isNotNull();
                } catch (UncheckedExecutionException refused) {
                    assertThat(refusal(call).getCode())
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
        assertThat(refusal(allocate(other, 1)).getCode()).isEqualTo("MEMORY_QUOTA");
        settle(SECOND);
        assertThat(refusal(allocate(context, 1)).getCode()).isEqualTo("NO_SUCH_CONTEXT");
        done(allocate(other, MEMORY));
    }

    @Test
    void waitsAndTransfersOfAContextAreLimited() {
        ContextRef context = open(0);
        long address = done(allocate(context, 2 << 20)).getAddr();
        for (int i = 0; i < 1024; i++) {
            assertThat(watch(context, address)).isNotDone();
        }

        assertThat(refusal(watch(context, address)).getCode()).isEqualTo("TOO_MANY_WAITS");
        var read = ReadBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setLength((1 << 20) + 1);
        assertThat(refusal(verbs.readBuffer(read.build())).getSentence()).contains("1048576");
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
                        .getCode())
                .isEqualTo("NO_SUCH_OBJECT");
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

    private ListenableFuture<WatchBufferResponse> watch(ContextRef context, long address) {
        return verbs.watchBuffer(WatchBufferRequest.newBuilder()
                .setContext(context)
                .setAddr(address)
                .setKnown(ByteString.copyFrom(new byte[1]))
                .setTimeout(seconds(30))
                .build());
    }
}
