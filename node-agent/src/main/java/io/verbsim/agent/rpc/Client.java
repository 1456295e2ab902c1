package io.verbsim.agent.rpc;

import com.google.protobuf.Message;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.connection.CmVerbs;
import io.verbsim.agent.memory.MemoryCause;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.agent.timing.Behaviour;
import io.verbsim.agent.timing.Gate;
import io.verbsim.agent.timing.Timing;
import io.verbsim.runtime.call.CallTurn;
import io.verbsim.runtime.call.ParseCost;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import io.verbsim.v1.Command;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.PostSendRequest;
import io.verbsim.v1.Refusal;
import io.verbsim.v1.Reply;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open context as its client reaches it: its id, its session or lease, and its calls that are waiting. */
final class Client implements HostedContext.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Client.class);
    private static final int MAX_WAITS = 1024;
    private static final int CALL_BYTES = 512;
    private static final int MAX_ANSWER_BYTES = 1 << 20;

    /** A call that waits for its turn among the session's commands, or for something to return. */
    final class Call {
        private final Command command;
        private final long after;
        private final Consumer<Reply.Builder> answer;
        private Scheduler.@Nullable Scheduled deadline;
        private long heapBytes;
        private boolean expired;

        private Call(Command command, long after, Consumer<Reply.Builder> answer) {
            this.command = command;
            this.after = after;
            this.answer = answer;
        }

        /** Ends the wait without an answer, so that it takes nothing that nobody would receive. */
        void withdraw() {
            if (deadline != null) {
                deadline.cancel();
            }
            if (calls.remove(this)) {
                context.verbs().heap().give(heapBytes);
            }
            renewLease();
        }

        private void resume() {
            if (!calls.contains(this)
                    || Long.compareUnsigned(after, session == null ? 0 : session.commandCount()) > 0) {
                return;
            }
            Reply.Builder reply = Reply.newBuilder();
            if (attempt(command, reply) || expired) {
                withdraw();
                answer.accept(reply);
            } else if (deadline == null) {
                deadline = scheduler.schedule(Commands.timeoutNs(command), () -> {
                    expired = true;
                    resume();
                });
            }
        }
    }

    private final String id;
    private final Clients clients;
    private final Scheduler scheduler;
    private final HostedContext context;
    final CmVerbs cm;
    private final Commands commands;
    private final @Nullable Session session;
    private final long leaseNs;
    private final Timer lease;
    private final Set<Call> calls = new LinkedHashSet<>();
    private final Runnable deliver = this::deliver;
    private final @Nullable Gate posts;
    private final @Nullable Gate polls;
    private boolean deliveryScheduled;
    private boolean closed;

    Client(
            String id,
            Clients clients,
            HostedNode node,
            CmNode cmNode,
            Scheduler scheduler,
            @Nullable Session session,
            long leaseNs) {
        this.id = id;
        this.clients = clients;
        this.scheduler = scheduler;
        this.session = session;
        this.leaseNs = leaseNs;
        this.lease = new Timer(scheduler, this::close);
        this.context = node.open(this);
        this.cm = new CmVerbs(cmNode, context, scheduler, clients.incidents, this::onActivity);
        this.commands = new Commands(context, cm, session != null);
        Timing timing = context.verbs().node().timing();
        this.posts = timing == null ? null : new Gate(timing, Behaviour.PAUSE_AT_POST, this::onActivity);
        this.polls = timing == null ? null : new Gate(timing, Behaviour.PAUSE_AT_POLL, this::onActivity);
        renewLease();
    }

    String id() {
        return id;
    }

    HostedContext context() {
        return context;
    }

    /** Whether the session may carry out its next command now. Under awkward timing it pauses, as the application might have. */
    boolean mayRun(Command command) {
        Gate gate = switch (command.getVerbCase()) {
            case POST_SEND, POST_RECV, POST_SRQ_RECV -> posts;
            case POLLED -> polls;
            default -> null;
        };
        return gate == null || gate.pass();
    }

    /** Runs a command once. Returns false if it found nothing and is willing to wait. */
    boolean attempt(Command command, Reply.Builder reply) {
        try {
            if (command.hasCloseContext()) {
                release();
                return true;
            }
            boolean patient = Commands.timeoutNs(command) > 0;
            return commands.run(command, reply) || !patient;
        } catch (Refused refused) {
            Refusal refusal = clients.record(refused, command);
            reply.setRefusal(refusal);
            if (command.getPostSend().getSeparately() && refusal.hasBadIndex()) {
                reply.getRefusalBuilder().setLaterRefusals(postEach(command, refusal.getBadIndex() + 1));
            }
        } catch (MemoryFault fault) {
            boolean unmapped = fault.reason().cause().equals(MemoryCause.NO_SUCH_BUFFER);
            reply.setRefusal(clients.record(
                    Refused.of(
                            unmapped ? ErrorNumber.ERROR_NUMBER_EFAULT : ErrorNumber.ERROR_NUMBER_EINVAL,
                            fault.reason()),
                    command));
        } catch (RuntimeException bug) {
            LOG.error("{} failed", command.getVerbCase(), bug);
            reply.setRefusal(clients.record(
                    Refused.of(
                            ErrorNumber.ERROR_NUMBER_EIO,
                            Reason.of(RpcCause.INTERNAL_ERROR, "the agent failed: %s", bug)),
                    command));
        }
        return true;
    }

    /** Posts the requests from this index on, one at a time, and returns how many were refused. */
    private int postEach(Command command, int from) {
        PostSendRequest post = command.getPostSend();
        int refusals = 0;
        for (int index = from; index < post.getWrsCount(); index++) {
            Command.Builder alone = Command.newBuilder().setOrigin(command.getOrigin());
            alone.getPostSendBuilder().setQpNum(post.getQpNum()).addWrs(post.getWrs(index));
            Reply.Builder outcome = Reply.newBuilder();
            attempt(alone.build(), outcome);
            refusals += outcome.hasRefusal() ? 1 : 0;
        }
        return refusals;
    }

    /** Answers the command now or later, but not before the session has carried out {@code after} commands. */
    Call call(Command command, long after, Consumer<Reply.Builder> answer) {
        if (after != 0 && session == null) {
            throw Refused.invalid(
                    RpcCause.BAD_COMMAND, "the call is to follow commands of a session, but the context has none");
        }
        if (calls.size() >= MAX_WAITS && (after != 0 || Commands.timeoutNs(command) > 0)) {
            throw Refused.noMemory(RpcCause.TOO_MANY_WAITS, "the context already has %d calls waiting", MAX_WAITS);
        }
        Call call = new Call(command, after, answer);
        if (after != 0 || Commands.timeoutNs(command) > 0) {
            call.heapBytes = heapBytes(command)
                    + Math.min(
                            MAX_ANSWER_BYTES,
                            Integer.toUnsignedLong(command.getReadBuffer().getLength()));
            borrow(call.heapBytes);
            CallTurn.giveUp();
        }
        calls.add(call);
        lease.stop();
        call.resume();
        // What it did, such as destroying a CQ, may end other waits.
        onChange();
        return call;
    }

    /** What a request takes while it is kept. */
    static long heapBytes(Message request) {
        return CALL_BYTES + ParseCost.of(request);
    }

    /** Takes heap for a request that must wait, or throws {@link Refused}. */
    void borrow(long bytes) {
        if (!context.verbs().heap().borrow(bytes)) {
            throw Refused.noMemory(
                    MemoryCause.HEAP_FULL, "the agent's Java heap has no room for a request to wait; raise its -Xmx");
        }
    }

    /** Something has happened that a waiting call may care about. */
    void onChange() {
        if (!calls.isEmpty()) {
            onActivity();
        }
    }

    @Override
    public void onBufferWritten() {
        onChange();
    }

    @Override
    public void onActivity() {
        if (!deliveryScheduled) {
            deliveryScheduled = true;
            scheduler.execute(deliver);
        }
    }

    @Override
    public void onRetraction(int cq, int qpNumber) {
        if (session != null && !closed) {
            session.retract(cq, qpNumber);
            // After a unary call nothing else would send it.
            onActivity();
        }
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        release();
        deliver();
    }

    private void release() {
        if (!closed) {
            closed = true;
            lease.close();
            clients.remove(this);
            cm.close();
            context.close();
            onActivity();
        }
    }

    private void deliver() {
        deliveryScheduled = false;
        if (!calls.isEmpty()) {
            List.copyOf(calls).forEach(closed ? this::abort : Call::resume);
        }
        if (session != null) {
            session.pump();
        }
    }

    private void abort(Call call) {
        call.withdraw();
        call.answer.accept(Reply.newBuilder()
                .setRefusal(Clients.gone("the context was closed while the call waited")
                        .refusal()));
    }

    private void renewLease() {
        if (session == null && calls.isEmpty() && !closed) {
            lease.start(leaseNs);
        }
    }
}
