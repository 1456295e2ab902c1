package io.verbsim.agent.rpc;

import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.verbs.Mailbox;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.Command;
import io.verbsim.v1.Completions;
import io.verbsim.v1.CountRequest;
import io.verbsim.v1.Reply;
import io.verbsim.v1.Retraction;
import io.verbsim.v1.SessionRequest;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.Update;
import java.util.Collections;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The stream of one context. While the client is not reading, no command is carried out and nothing is pushed, so that
 * what the agent holds for it stays bounded.
 */
final class Session implements StreamObserver<SessionRequest> {
    private static final int MESSAGE_BYTES = 512 << 10;

    private final Clients clients;
    private final ServerCallStreamObserver<SessionResponse> stream;
    private final SessionResponse.Builder outbox = SessionResponse.newBuilder();
    private final Reply.Builder reply = Reply.newBuilder();
    private @Nullable Client client;
    private PeekingIterator<Command> inbox = Iterators.peekingIterator(Collections.emptyIterator());
    /** The batch that the inbox walks, and the heap that it has borrowed because it has to wait. */
    private SessionRequest batch = SessionRequest.getDefaultInstance();

    private long borrowedBytes;
    private long commandCount;
    private int outboxBytes;
    private boolean wantsBatch;
    private boolean halfClosed;
    private boolean closedByCommand;
    private boolean ended;

    Session(Clients clients, ServerCallStreamObserver<SessionResponse> stream) {
        this.clients = clients;
        this.stream = stream;
        stream.disableAutoRequest();
        stream.setOnReadyHandler(this::pump);
        stream.setOnCancelHandler(this::abandon);
        stream.request(1);
    }

    @Override
    public void onNext(SessionRequest batch) {
        this.batch = batch;
        inbox = Iterators.peekingIterator(batch.getCommandsList().iterator());
        wantsBatch = true;
        pump();
    }

    @Override
    public void onCompleted() {
        halfClosed = true;
        pump();
    }

    @Override
    public void onError(Throwable cause) {
        abandon();
    }

    long commandCount() {
        return commandCount;
    }

    void retract(int cq, int qpNumber) {
        send(Update.newBuilder().setRetraction(Retraction.newBuilder().setCq(cq).setQpNum(qpNumber)));
    }

    /** Carries out commands and pushes updates for as long as the client takes them. */
    void pump() {
        while (open()
                && inbox.hasNext()
                && caughtUp()
                && (client == null || client.mayRun(Objects.requireNonNull(inbox.peek())))) {
            run(Objects.requireNonNull(inbox.next()));
        }
        if (ended) {
            return;
        }
        push();
        flush();
        if (!open() || (halfClosed && !inbox.hasNext())) {
            end(open() || closedByCommand ? null : Clients.gone("another call closed the session's context"));
        } else if (inbox.hasNext()) {
            keepBatch();
        } else if (wantsBatch) {
            wantsBatch = false;
            forgetBatch();
            stream.request(1);
        }
    }

    private void keepBatch() {
        if (borrowedBytes == 0 && client != null) {
            try {
                borrowedBytes = Client.heapBytes(batch);
                client.borrow(borrowedBytes);
            } catch (Refused refused) {
                end(refused);
            }
        }
    }

    private void forgetBatch() {
        if (client != null) {
            client.context().verbs().heap().give(borrowedBytes);
        }
        borrowedBytes = 0;
        batch = SessionRequest.getDefaultInstance();
        inbox = Iterators.peekingIterator(Collections.emptyIterator());
    }

    /** A backlog goes first: a completion that is older than an arm raises no event, so it must precede the reply. */
    private boolean caughtUp() {
        push();
        return stream.isReady();
    }

    private boolean open() {
        return !ended && (client == null || !client.isClosed());
    }

    private void run(Command command) {
        long number = ++commandCount;
        try {
            if (client == null) {
                client = openContext(command);
                answer(number, command, clients.opened(client));
            } else if (client.attempt(command, reply.clear())) {
                closedByCommand = command.hasCloseContext();
                answer(number, command, reply);
                client.onChange();
            } else {
                client.call(command, 0, late -> {
                    answer(number, command, late);
                    flush();
                });
            }
        } catch (Refused refused) {
            answer(number, command, Reply.newBuilder().setRefusal(clients.record(refused, command)));
            if (client == null) {
                flush();
                end(refused);
            }
        }
    }

    private Client openContext(Command first) {
        if (!first.hasOpenContext()) {
            throw Refused.invalid(RpcCause.BAD_COMMAND, "the first command of a session must be open_context");
        }
        return clients.open(first.getOpenContext(), this);
    }

    /** What a command caused goes ahead of its reply, as a local call would have left it there to be polled. */
    private void answer(long number, Command command, Reply.Builder result) {
        if (!command.getQuiet() || result.hasRefusal()) {
            push();
            send(Update.newBuilder().setReply(result.setCommand(number)));
        }
    }

    private void push() {
        if (client == null || !open()) {
            return;
        }
        HostedContext context = client.context();
        for (HostedCq cq; stream.isReady() && (cq = context.nextToPush()) != null; ) {
            Completions completions = cq.push();
            if (completions.getCompletionsCount() > 0) {
                send(Update.newBuilder().setCompletions(completions));
            }
            if (cq.askForCount()) {
                send(Update.newBuilder()
                        .setCountRequest(CountRequest.newBuilder().setCq(cq.number())));
            }
        }
        push(context.verbs().cqEvents(), Update.Builder::setCqEvent);
        push(context.verbs().events(), Update.Builder::setEvent);
        push(client.cm.events(), Update.Builder::setCmEvent);
    }

    private <T> void push(Mailbox<T> mailbox, BiFunction<Update.Builder, T, Update.Builder> field) {
        while (!mailbox.isEmpty() && stream.isReady()) {
            mailbox.take().forEach(event -> send(field.apply(Update.newBuilder(), event)));
        }
    }

    private void send(Update.Builder builder) {
        Update update = builder.build();
        outbox.addUpdates(update);
        outboxBytes += update.getSerializedSize();
        if (outboxBytes >= MESSAGE_BYTES) {
            flush();
        }
    }

    private void flush() {
        if (outbox.getUpdatesCount() > 0 && !ended) {
            stream.onNext(outbox.build());
        }
        outbox.clear();
        outboxBytes = 0;
    }

    /** The context is freed before the stream ends, so that a client which waits for the end can rely on that. */
    private void end(@Nullable Refused refused) {
        abandon();
        if (refused == null) {
            stream.onCompleted();
        } else {
            stream.onError(refused.toStatus());
        }
    }

    private void abandon() {
        ended = true;
        if (client != null) {
            client.close();
        }
    }
}
