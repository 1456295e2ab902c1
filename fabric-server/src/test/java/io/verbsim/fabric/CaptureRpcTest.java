package io.verbsim.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.fabric.TestFabric.Time;
import io.verbsim.v1.CaptureRequest;
import io.verbsim.v1.CaptureResponse;
import io.verbsim.v1.CaptureStart;
import io.verbsim.v1.CaptureStop;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The Capture call as a client without the SDK makes it. */
class CaptureRpcTest {
    private static final CaptureRequest START = start(CaptureStart.newBuilder());
    private static final CaptureRequest STOP = CaptureRequest.newBuilder()
            .setStop(CaptureStop.getDefaultInstance())
            .build();

    @ParameterizedTest
    @EnumSource
    void captureWithACountOutlastsTheEndOfItsRequests(Time time) {
        try (TestFabric fabric = new TestFabric(time)) {
            FakeAgent a = fabric.join("a");
            FakeAgent b = fabric.join("b");
            Responses<CaptureResponse> responses =
                    send(fabric, start(CaptureStart.newBuilder().setCount(1)));
            fabric.until(() -> !responses.received.isEmpty());
            ByteString frame = a.send(FakeAgent.route(b.address().ipv4()), 2, 3);

            assertThat(fabric.await(responses.ended)).isEmpty();
            assertThat(Iterables.getLast(responses.received).getTotals().getFrames())
                    .isEqualTo(1);
            assertThat(ByteString.copyFrom(Lists.transform(responses.received, CaptureResponse::getData))
                            .toByteArray())
                    .containsSequence(frame.toByteArray());
        }
    }

    @Test
    void captureWithNoLimitStopsAtTheEndOfItsRequests() {
        try (TestFabric fabric = new TestFabric(Time.VIRTUAL)) {
            Responses<CaptureResponse> responses = send(fabric, START);

            assertThat(fabric.await(responses.ended)).isEmpty();
            assertThat(responses.received).map(CaptureResponse::hasTotals).containsExactly(false, true);
        }
    }

    @Test
    void requestsOutOfOrderOrOutOfRangeAreInvalid() {
        CaptureRequest endless = start(CaptureStart.newBuilder()
                .setDuration(Duration.newBuilder().setSeconds(Long.MAX_VALUE).setNanos(1)));
        try (TestFabric fabric = new TestFabric(Time.VIRTUAL)) {
            assertThat(List.of(
                            send(fabric),
                            send(fabric, STOP, START),
                            send(fabric, START, START),
                            send(fabric, CaptureRequest.getDefaultInstance()),
                            send(fabric, endless)))
                    .map(responses -> Status.fromThrowable(
                                    fabric.await(responses.ended).orElseThrow())
                            .getCode())
                    .containsOnly(Status.Code.INVALID_ARGUMENT);
        }
    }

    @Test
    void cancelledCaptureFreesItsPlace() {
        try (TestFabric fabric = new TestFabric(Time.VIRTUAL)) {
            for (int i = 0; i < 20; i++) {
                Responses<CaptureResponse> responses = new Responses<>();
                var requests = (ClientCallStreamObserver<CaptureRequest>)
                        fabric.fabric().capture(responses);
                requests.onNext(START);
                fabric.until(() -> !responses.received.isEmpty() || responses.ended.isDone());

                assertThat(responses.received).hasSize(1);
                requests.cancel("The client has crashed", null);
            }
        }
    }

    private static CaptureRequest start(CaptureStart.Builder start) {
        return CaptureRequest.newBuilder().setStart(start).build();
    }

    /** Ends the requests at once, as grpcurl does. */
    private static Responses<CaptureResponse> send(TestFabric fabric, CaptureRequest... all) {
        return fabric.start(responses -> {
            StreamObserver<CaptureRequest> requests = fabric.fabric().capture(responses);
            List.of(all).forEach(requests::onNext);
            requests.onCompleted();
        });
    }
}
