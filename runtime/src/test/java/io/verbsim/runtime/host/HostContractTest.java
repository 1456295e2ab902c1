package io.verbsim.runtime.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.verbsim.runtime.link.FrameReceiver;
import io.verbsim.runtime.link.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Stage.Time.class)
final class HostContractTest {
    private static final ByteString HELLO = ByteString.copyFromUtf8("hello");

    private final Stage stage;
    private final Host server;
    private final Host client;

    HostContractTest(Stage.Time time) {
        stage = time.stage();
        server = stage.host("server");
        client = stage.host("client");
    }

    @AfterEach
    void closeHosts() {
        stage.close();
    }

    @Test
    void framesOfAllSizesArriveWholeAndInOrderAndTheLinkAsksForMore() {
        List<ByteString> frames = Recorder.randomFrames(5000, 7);
        Recorder far = new Recorder(frames.size());
        Recorder near = new Recorder(0);
        Link link = open(near, far);

        boolean writable = client.call(() -> {
            frames.forEach(frame -> Recorder.send(link, frame));
            return link.writable();
        });

        assertThat(writable).isFalse();
        assertThat(stage.await(far.expected)).isEqualTo(frames);
        assertThat(far.batches).isLessThan(frames.size() / 2);
        assertThat(stage.await(near.writable)).isTrue();
    }

    @Test
    void frameBegunAndNotCommittedIsForgotten() {
        Recorder far = new Recorder(1);
        Link link = open(new Recorder(0), far);

        client.run(() -> {
            link.begin(100);
            Recorder.send(link, HELLO);
            link.begin(100);
        });

        assertThat(stage.await(far.expected)).containsExactly(HELLO);
    }

    @Test
    void frameSentWhileAcceptingFollowsTheOpening() {
        Recorder near = new Recorder(1);
        open(near, new Recorder(0) {
            @Override
            public FrameReceiver onOpen(Link opened) {
                send(opened, HELLO);
                return super.onOpen(opened);
            }
        });

        assertThat(stage.await(near.expected)).containsExactly(HELLO);
    }

    @Test
    void refusedTicketOpensNoLink() {
        HostAndPort address = server.serveLinks(0, new Recorder(0));
        Recorder near = new Recorder(0);

        client.run(() -> client.dialLink(address, HELLO, near));

        assertThat(stage.await(near.failure)).contains("ticket");
        assertThat(near.link).isNotDone();
    }

    @Test
    void diallingAHostThatHasGoneFails() {
        HostAndPort address = server.serveLinks(0, new Recorder(0));
        server.close();
        Recorder near = new Recorder(0);

        client.run(() -> client.dialLink(address, Recorder.TICKET, near));

        assertThat(stage.await(near.failure)).contains("Connection refused");
    }

    @Test
    void closingALinkSendsWhatWasCommittedAndTellsOnlyTheOtherEnd() {
        Recorder far = new Recorder(1);
        Recorder near = new Recorder(0);
        Link link = open(near, far);

        client.run(() -> {
            Recorder.send(link, HELLO);
            link.close();
            Recorder.send(link, HELLO);
        });

        stage.await(far.closed);
        assertThat(far.frames).containsExactly(HELLO);
        assertThat(near.closed).isNotDone();
    }

    @Test
    void closedHostLooksLikeAKilledProcess() {
        Recorder near = new Recorder(0);
        open(near, new Recorder(0));
        Echo echo = new Echo();
        Echo.Call call = echo.call(client, server.serveGrpc(0, List.of(echo.bindService())));
        stage.await(call.answered);

        server.close();

        assertThat(stage.await(near.closed)).isTrue();
        assertThat(stage.await(call.ended).getCode()).isEqualTo(Status.Code.UNAVAILABLE);
    }

    @Test
    void serverHearsThatItsCallerWasClosed() {
        Echo echo = new Echo();
        stage.await(echo.call(client, server.serveGrpc(0, List.of(echo.bindService()))).answered);

        client.close();

        assertThat(stage.await(echo.cancelled)).isTrue();
    }

    @Test
    void closedHostsOwnCodeHearsNothingMore() {
        Recorder near = new Recorder(0);
        Recorder far = new Recorder(0);
        open(near, far);
        Echo echo = new Echo();
        Echo.Call call = echo.call(client, server.serveGrpc(0, List.of(echo.bindService())));
        stage.await(call.answered);

        client.close();
        stage.await(far.closed);

        assertThat(near.closed).isNotDone();
        assertThat(call.ended).isNotDone();
    }

    @Test
    void restartedHostServesItsOldPort() {
        Echo echo = new Echo();
        HostAndPort address = server.serveGrpc(0, List.of(echo.bindService()));
        stage.await(echo.call(client, address).answered);
        server.close();
        assertThat(stage.await(echo.call(client, address).ended).getCode()).isEqualTo(Status.Code.UNAVAILABLE);

        stage.host("server").serveGrpc(address.getPort(), List.of(echo.bindService()));

        assertThat(stage.await(echo.call(client, address).answered)).isTrue();
    }

    @Test
    void portInUseIsOneSentence() {
        HostAndPort address = server.serveHttp(0);
        String sentence = "cannot listen on " + address + ": Address already in use";

        assertThatThrownBy(() -> server.serveGrpc(address.getPort(), List.of())).hasMessageStartingWith(sentence);
        assertThatThrownBy(() -> server.serveLinks(address.getPort(), new Recorder(0)))
                .hasMessageStartingWith(sentence);
    }

    @Test
    void callThrowsWhatItsTaskThrowsAndStillWorksAfterClose() {
        assertThatThrownBy(() -> server.run(() -> {
                    throw new IllegalArgumentException("no");
                }))
                .isInstanceOf(IllegalArgumentException.class);
        server.close();
        assertThat(server.call(() -> 7)).isEqualTo(7);
    }

    @Test
    void timersFireInOrderUnlessCancelled() {
        List<Integer> fired = new ArrayList<>();
        CompletableFuture<List<Integer>> done = new CompletableFuture<>();

        server.run(() -> {
            server.scheduler().schedule(1_000_000, () -> fired.add(1));
            server.scheduler().schedule(2_000_000, () -> fired.add(2)).cancel();
            server.scheduler().schedule(3_000_000, () -> done.complete(fired));
        });

        assertThat(stage.await(done)).containsExactly(1);
    }

    private Link open(Recorder near, Recorder far) {
        HostAndPort address = server.serveLinks(0, far);
        client.run(() -> client.dialLink(address, Recorder.TICKET, near));
        return stage.await(near.link);
    }
}
