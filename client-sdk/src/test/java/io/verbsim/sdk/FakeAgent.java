package io.verbsim.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.stub.StreamObserver;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.v1.AllocBufferResponse;
import io.verbsim.v1.AllocMrResponse;
import io.verbsim.v1.AllocMwResponse;
import io.verbsim.v1.CmConnectResponse;
import io.verbsim.v1.CmListenResponse;
import io.verbsim.v1.Command;
import io.verbsim.v1.Completions;
import io.verbsim.v1.CreateCqResponse;
import io.verbsim.v1.CreateQpResponse;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.FabricGrpc;
import io.verbsim.v1.ListNodesRequest;
import io.verbsim.v1.ListNodesResponse;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.RegMrResponse;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import io.verbsim.v1.VerbsGrpc;
import io.verbsim.v1.Wc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A scripted Verbs service with one session. It grants every verb unless a test says otherwise. */
final class FakeAgent implements Transport, AfterEachCallback {
    static final Duration SOON = Duration.ofSeconds(20);

    final List<SessionRequest> batches = new CopyOnWriteArrayList<>();
    final CompletableFuture<String> ended = new CompletableFuture<>();
    final Cluster cluster;
    final Context context;

    /** The refusal for a command, or null to grant it. */
    volatile Function<Command, Refusal> refuser = command -> null;

    private final String name = InProcessServerBuilder.generateName();
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final BlockingQueue<Command> seen = new LinkedBlockingQueue<>();
    private final Deque<Command> backlog = new ArrayDeque<>();
    private final Server server;
    private final ManagedChannel channel;
    private StreamObserver<SessionResponse> responses;
    private boolean stalled;
    private long executed;
    private int handles;

    FakeAgent() {
        try {
            server = InProcessServerBuilder.forName(name)
                    .directExecutor()
                    .addService(new Verbs())
                    .addService(new Fabric())
                    .build()
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        channel = InProcessChannelBuilder.forName(name).directExecutor().build();
        IN_PROCESS.put(name, this);
        cluster = Cluster.connect(name);
        context = cluster.open("node-a");
    }

    /** Goes on reading commands, but executes none until resumed. */
    void stall() {
        onThread(() -> stalled = true);
    }

    void resume() {
        onThread(() -> {
            stalled = false;
            execute();
        });
    }

    /** Returns once the client has taken the updates in. */
    void push(Update.Builder... updates) {
        SessionResponse.Builder response = SessionResponse.newBuilder();
        Stream.of(updates).forEach(response::addUpdates);
        onThread(() -> responses.onNext(response.build()));
    }

    void complete(CompletionQueue cq, int qpNumber, long... ids) {
        Completions.Builder completions = Completions.newBuilder().setCq(cq.handle.number);
        for (long id : ids) {
            completions.addCompletions(Wc.newBuilder().setWrId(id).setQpNum(qpNumber));
        }
        push(Update.newBuilder().setCompletions(completions));
    }

    void breakStream(Status status) {
        onThread(() -> {
            backlog.clear();
            responses.onError(status.asRuntimeException());
        });
    }

    /** The next command that reaches the agent. */
    Command next() {
        try {
            return Objects.requireNonNull(seen.poll(SOON.toSeconds(), TimeUnit.SECONDS), "no command came");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** The commands that have been sent since the last look. */
    List<Command> commands() {
        List<Command> commands = new ArrayList<>();
        onThread(() -> seen.drainTo(commands));
        return commands;
    }

    /** Starts a thread, and returns once it is parked in the SDK. */
    static <T> CompletableFuture<T> blockedIn(Supplier<T> wait) {
        Thread[] waiter = new Thread[1];
        CompletableFuture<T> result = CompletableFuture.supplyAsync(wait, task -> {
            waiter[0] = new Thread(task);
            waiter[0].start();
        });
        while (waiter[0].getState() != Thread.State.TIMED_WAITING && !result.isDone()) {
            LockSupport.parkNanos(100_000);
        }
        assertThat(result).isNotDone();
        return result;
    }

    static Refusal refusal(ErrorNumber errno, String code) {
        return Refusal.newBuilder()
                .setErrorNumber(errno)
                .setCode(code)
                .setSentence("The agent says no.")
                .build();
    }

    private void onThread(Runnable task) {
        CompletableFuture.runAsync(task, thread).join();
    }

    private void execute() {
        SessionResponse.Builder response = SessionResponse.newBuilder();
        while (!stalled && !backlog.isEmpty()) {
            Command command = backlog.remove();
            Refusal refusal = refuser.apply(command);
            Reply.Builder reply = Reply.newBuilder().setCommand(++executed);
            if (refusal != null) {
                response.addUpdates(Update.newBuilder().setReply(reply.setRefusal(refusal)));
            } else if (!command.getQuiet() && !command.hasWatchBuffer()) {
                response.addUpdates(Update.newBuilder().setReply(grant(command, reply)));
            }
        }
        if (response.getUpdatesCount() > 0) {
            responses.onNext(response.build());
        }
    }

    private Reply.Builder grant(Command command, Reply.Builder reply) {
        return switch (command.getVerbCase()) {
            case CREATE_CQ ->
                reply.setCreateCq(CreateCqResponse.newBuilder()
                        .setCq(++handles)
                        .setCqe(command.getCreateCq().getCqe()));
            case CREATE_QP -> reply.setCreateQp(CreateQpResponse.newBuilder().setQpNum(++handles));
            case ALLOC_BUFFER ->
                reply.setAllocBuffer(AllocBufferResponse.newBuilder().setAddr((long) ++handles << 32));
            case ALLOC_MR -> reply.setAllocMr(AllocMrResponse.newBuilder().setKey(0x12fe));
            case ALLOC_MW -> reply.setAllocMw(AllocMwResponse.newBuilder().setRkey(0x3400));
            case REG_MR ->
                reply.setRegMr(RegMrResponse.newBuilder().setLkey(0x5600).setRkey(0x5600));
            case CM_LISTEN ->
                reply.setCmListen(CmListenResponse.newBuilder().setCmId(100).setPort(7));
            case CM_CONNECT -> reply.setCmConnect(CmConnectResponse.newBuilder().setCmId(200));
            default -> reply;
        };
    }

    @Override
    public Channel channel(String address) {
        return channel;
    }

    @Override
    public Executor executor() {
        return thread;
    }

    @Override
    public TimeBase time() {
        return TimeBase.REAL;
    }

    @Override
    public void close() {}

    @Override
    public void afterEach(ExtensionContext unused) {
        resume();
        cluster.close();
        IN_PROCESS.remove(name);
        onThread(() -> {
            channel.shutdownNow();
            server.shutdownNow();
        });
        thread.shutdown();
    }

    private final class Verbs extends VerbsGrpc.VerbsImplBase {
        @Override
        public StreamObserver<SessionRequest> session(StreamObserver<SessionResponse> observer) {
            responses = observer;
            return new StreamObserver<>() {
                @Override
                public void onNext(SessionRequest batch) {
                    batches.add(batch);
                    seen.addAll(batch.getCommandsList());
                    backlog.addAll(batch.getCommandsList());
                    execute();
                }

                @Override
                public void onError(Throwable error) {
                    backlog.clear();
                    ended.complete("cancelled");
                }

                @Override
                public void onCompleted() {
                    observer.onCompleted();
                    ended.complete("completed");
                }
            };
        }
    }

    private static final class Fabric extends FabricGrpc.FabricImplBase {
        @Override
        public void listNodes(ListNodesRequest request, StreamObserver<ListNodesResponse> observer) {
            observer.onNext(ListNodesResponse.getDefaultInstance());
            observer.onCompleted();
        }
    }
}
