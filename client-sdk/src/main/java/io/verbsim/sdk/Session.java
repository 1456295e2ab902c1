package io.verbsim.sdk;

import io.grpc.Channel;
import io.grpc.stub.StreamObserver;
import io.verbsim.sdk.internal.TimeBase;
import io.verbsim.sdk.internal.Transport;
import io.verbsim.v1.CloseContextRequest;
import io.verbsim.v1.Command;
import io.verbsim.v1.OpenContextRequest;
import io.verbsim.v1.PostSendRequest;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One context's conversation with its agent: calls, pipelined commands, waits, and how they all end. */
final class Session {
    private static final int MAX_LOOKS_REMEMBERED = 1024;

    final String node;
    final TimeBase time;
    /** Guards all mutable state of the context. */
    final Monitor monitor;

    final Deliveries deliveries = new Deliveries(this);

    private final Duration callTimeout;
    private final Outbox outbox = new Outbox();
    private final CommandStream stream;
    private final Map<Long, Call<?>> calls = new HashMap<>();
    private final Set<Command> looks = new HashSet<>();

    /** Null unless the node runs the checker. */
    private volatile @Nullable Origins origins;

    private @Nullable Refused refused;
    private @Nullable Supplier<VerbsimException> failure;
    private boolean closed;

    Session(String node, Transport transport, Duration callTimeout) {
        this.node = node;
        this.time = transport.time();
        this.callTimeout = callTimeout;
        this.monitor = new Monitor(time);
        this.stream = new CommandStream(monitor, outbox, transport.executor());
    }

    void open(Channel channel, String address) {
        stream.start(channel, new Responses(address));
        try {
            boolean checked = call(
                    Command.newBuilder()
                            .setOpenContext(OpenContextRequest.newBuilder().setNode(node)),
                    reply -> reply.getOpenContext().getChecked());
            origins = checked ? new Origins() : null;
        } catch (RuntimeException e) {
            stream.end(false);
            throw e;
        }
    }

    void run(Command.Builder command) {
        call(command, reply -> reply);
    }

    /** The result is made on the receiving thread under the monitor, before any later update is delivered. */
    <T> T call(Command.Builder command, Function<Reply, T> result) {
        return finish(start(command, result));
    }

    /** A call that only observes. A program that repeats one is spinning on it, and must let time pass. */
    Reply look(Command.Builder command) {
        Command key = command.build();
        boolean repeated;
        synchronized (monitor) {
            if (looks.size() == MAX_LOOKS_REMEMBERED) {
                looks.clear();
            }
            repeated = !looks.add(key);
        }
        if (repeated) {
            time.idle();
        }
        onNews();
        return call(command, reply -> reply);
    }

    <T> Call<T> start(Command.Builder command, Function<Reply, T> result) {
        Call<T> call = new Call<>(traced(command.build()), result);
        synchronized (monitor) {
            checkUsable();
            calls.put(enqueue(call.command), call);
        }
        stream.pump();
        return call;
    }

    <T> T finish(Call<T> call) {
        if (!answered(call, () -> closed)) {
            loseUnanswered();
        }
        synchronized (monitor) {
            if (call.reply == null) {
                checkUsable();
            }
            return call.outcome(node);
        }
    }

    private boolean answered(Call<?> call, BooleanSupplier pointless) {
        return monitor.await(
                () -> call.reply != null || failure != null || pointless.getAsBoolean(),
                TimeBase.timeoutNs(callTimeout),
                () -> "the answer of " + node + " to " + Refusals.verb(call.command));
    }

    /** Finishes a call that the agent holds for up to the given time. It counts as a wait of the application. */
    <T> T finishWait(Call<T> call, long heldNs, Supplier<String> awaited) {
        await(() -> call.reply != null, () -> call, heldNs, awaited);
        return finish(call);
    }

    /** Queues a command whose only answer would be a refusal. */
    void submit(Command command) {
        Command traced = traced(command);
        submit(() -> outbox.add(traced));
    }

    /** As {@link #submit(Command)} for a post of one request. */
    void submit(int qpNumber, SendWr request) {
        if (origins == null) {
            submit(() -> outbox.add(qpNumber, request));
        } else {
            submit(Command.newBuilder()
                    .setQuiet(true)
                    .setPostSend(PostSendRequest.newBuilder().setQpNum(qpNumber).addWrs(request))
                    .build());
        }
    }

    private Command traced(Command command) {
        Origins known = origins;
        return known == null
                ? command
                : command.toBuilder().setOrigin(known.next()).build();
    }

    private void onNews() {
        Origins known = origins;
        if (known != null) {
            known.onNews();
        }
    }

    private void submit(Runnable addition) {
        while (!trySubmit(addition)) {
            stream.pump();
            if (!monitor.await(
                    () -> !outbox.full() || disturbed(),
                    TimeBase.timeoutNs(callTimeout),
                    () -> node + " to take submitted requests")) {
                loseUnanswered();
            }
        }
    }

    private boolean trySubmit(Runnable addition) {
        boolean send;
        synchronized (monitor) {
            checkUndisturbed();
            if (outbox.full()) {
                outbox.urge();
                return false;
            }
            reportPolled();
            addition.run();
            send = stream.claim();
        }
        if (send) {
            stream.send();
            time.onActivity();
        }
        return true;
    }

    void flush() {
        boolean settled;
        synchronized (monitor) {
            settled = outbox.settled();
        }
        if (!settled) {
            // Any verb without an effect will do, since replies keep the order of commands.
            run(Context.queryPort(Context.PORT));
        }
        synchronized (monitor) {
            checkUndisturbed();
        }
    }

    private long enqueue(Command command) {
        deliveries.reportPolled(outbox);
        return outbox.add(command);
    }

    /** Called under the monitor by a CQ whose count should not wait for the next command. */
    void reportPolled() {
        deliveries.reportPolled(outbox);
    }

    /** A wait of the application. Takes, under the monitor, what has become ready; null if the time ran out. */
    <T> @Nullable T await(BooleanSupplier ready, Supplier<T> take, long timeoutNs, Supplier<String> awaited) {
        T taken = tryTake(ready, take);
        if (taken != null) {
            return taken;
        }
        if (timeoutNs == 0) {
            time.idle();
            Monitor.checkInterrupt(awaited);
            return tryTake(ready, take);
        }
        long startNs = time.nowNs();
        BooleanSupplier news = () -> ready.getAsBoolean() || disturbed();
        while (taken == null && monitor.await(news, time.leftNs(timeoutNs, startNs), awaited)) {
            taken = tryTake(ready, take);
        }
        return taken;
    }

    private <T> @Nullable T tryTake(BooleanSupplier ready, Supplier<T> take) {
        T taken = null;
        boolean send;
        synchronized (monitor) {
            if (!closed && ready.getAsBoolean()) {
                taken = take.get();
                onNews();
            } else {
                checkUndisturbed();
                outbox.urge();
            }
            send = stream.claim();
        }
        if (send) {
            stream.send();
        }
        return taken;
    }

    private boolean disturbed() {
        return closed || failure != null || refused != null;
    }

    private void checkUndisturbed() {
        checkUsable();
        Refused first = refused;
        if (first != null) {
            refused = null;
            String note = first.followers == 0 ? "" : " (like " + first.followers + " after it)";
            throw Refusals.of(node, first.command, first.refusal, ", submitted earlier" + note + ", was");
        }
    }

    private void checkUsable() {
        if (closed) {
            throw new IllegalStateException("The context on " + node + " is closed.");
        }
        if (failure != null) {
            throw failure.get();
        }
    }

    /** Whether the agent has freed, or is about to free, all that the context held. */
    boolean ended() {
        synchronized (monitor) {
            return closed || failure != null;
        }
    }

    /** Never fails: an agent that does not answer frees the context when its stream ends. */
    void close() {
        Call<Reply> call = new Call<>(
                Command.newBuilder()
                        .setCloseContext(CloseContextRequest.getDefaultInstance())
                        .build(),
                reply -> reply);
        synchronized (monitor) {
            if (closed) {
                return;
            }
            closed = true;
            calls.put(outbox.add(call.command), call);
        }
        monitor.wake();
        stream.pump();
        boolean orderly = false;
        try {
            orderly = !Thread.currentThread().isInterrupted() && answered(call, () -> false);
        } catch (VerbsimException interrupted) {
            // The interrupt status stays set for the caller's next wait.
        } finally {
            stream.end(orderly);
        }
    }

    private void loseUnanswered() {
        lose("the agent did not answer within " + Values.text(callTimeout) + ".", null);
    }

    private void lose(String why, @Nullable Throwable cause) {
        fail(() -> new UnavailableException("The context on " + node + " is lost: " + why, cause));
    }

    private void fail(Supplier<VerbsimException> error) {
        boolean closing;
        synchronized (monitor) {
            if (failure == null) {
                failure = error;
            }
            closing = closed;
        }
        if (!closing) {
            stream.end(false);
        }
        monitor.wake();
        time.onActivity();
    }

    private void onReply(Reply reply) {
        Command command = outbox.confirm(reply.getCommand());
        Call<?> call = calls.remove(reply.getCommand());
        if (call != null) {
            call.complete(reply);
        } else if (reply.hasRefusal() && command != null && !command.hasPolled()) {
            if (refused == null) {
                refused = new Refused(command, reply.getRefusal());
            } else {
                refused.followers++;
            }
            refused.followers += reply.getRefusal().getLaterRefusals();
        }
    }

    private final class Responses implements StreamObserver<SessionResponse> {
        private final String address;
        private boolean opened;

        Responses(String address) {
            this.address = address;
        }

        @Override
        public void onNext(SessionResponse response) {
            opened = true;
            boolean delivered = false;
            Optional<String> overflow;
            synchronized (monitor) {
                outbox.heardFromAgent();
                for (Update update : response.getUpdatesList()) {
                    if (update.hasReply()) {
                        onReply(update.getReply());
                    } else {
                        deliveries.deliver(update, outbox);
                        delivered = true;
                    }
                }
                overflow = deliveries.overflow();
            }
            overflow.ifPresent(why -> lose(why, null));
            stream.pump();
            monitor.wake();
            if (delivered) {
                time.onActivity();
            }
        }

        @Override
        public void onError(Throwable error) {
            Optional<Refusal> refusal = Refusals.within(error);
            if (opened) {
                lose("its stream to " + address + " broke: " + Refusals.why(error), error);
            } else if (refusal.isPresent()) {
                fail(() -> new RefusedException("OpenContext on " + node + " was", refusal.get(), null));
            } else {
                fail(() -> new UnavailableException(
                        "Cannot open a context on " + node + " through " + address + ": " + Refusals.why(error),
                        error));
            }
        }

        @Override
        public void onCompleted() {
            lose("the agent ended the session.", null);
        }
    }

    /** The first refusal of a pipelined command that the application has not been told of. */
    private static final class Refused {
        final Command command;
        final Refusal refusal;
        long followers;

        Refused(Command command, Refusal refusal) {
            this.command = command;
            this.refusal = refusal;
        }
    }
}
