package io.verbsim.agent.device.cxgb3.adapter;

import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.agent.device.cxgb3.format.CqEntry;
import io.verbsim.agent.device.cxgb3.format.CqeStatus;
import io.verbsim.agent.device.cxgb3.format.Cxgb3Limits;
import io.verbsim.agent.device.cxgb3.format.QpLayout;
import io.verbsim.agent.device.cxgb3.format.QpStatus;
import io.verbsim.agent.device.cxgb3.format.RdmaOp;
import io.verbsim.agent.device.cxgb3.format.TerminateSegment;
import io.verbsim.agent.device.cxgb3.format.WqeBuffer;
import io.verbsim.agent.device.format.DeviceCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.EventType;
import io.verbsim.v1.QpState;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether a QP runs RC or iWARP, and on iWARP its states, with the messages and events that their changes bring. */
public final class QpStates implements IwarpQp {
    private enum State {
        IDLE(QpState.QP_STATE_INIT),
        RTS(QpState.QP_STATE_RTS),
        CLOSING(QpState.QP_STATE_SQD),
        TERMINATE(QpState.QP_STATE_SQE),
        ERROR(QpState.QP_STATE_ERR);

        private final QpState verbs;

        State(QpState verbs) {
            this.verbs = verbs;
        }
    }

    private final QpStatus status;
    private final QpLayout qp;
    private final Cxgb3AdapterQp queues;

    private State state = State.IDLE;

    /** The state that InfiniBand's rules last gave it, until it is on iWARP. */
    private QpState rcState = QpState.QP_STATE_RESET;

    /** The work request that joined the QP to its connection, and the latest one that bypassed the ring. */
    public @Nullable WqeBuffer init;

    public @Nullable WqeBuffer lastMessage;

    private int tid;

    private @Nullable Stream stream;
    private boolean gone;

    QpStates(QpStatus status, Cxgb3AdapterQp queues) {
        this.status = status;
        this.qp = status.layout();
        this.queues = queues;
    }

    @Override
    public QpState state() {
        return state.verbs;
    }

    @Override
    public void connect(Settings settings, Stream stream) {
        if (this.stream != null || gone || rcState.getNumber() > QpState.QP_STATE_INIT_VALUE) {
            throw Refused.invalid(
                    DeviceCause.ILLEGAL_IWARP_MOVE,
                    "QP %d has been used, and must be reset before it is connected",
                    qp.number());
        }
        Cxgb3Limits.require(
                DeviceCause.QUEUE_TOO_LARGE,
                "the ORD",
                Integer.toUnsignedLong(settings.ord()),
                Cxgb3Limits.MAX_READ_DEPTH);
        Cxgb3Limits.require(
                DeviceCause.QUEUE_TOO_LARGE,
                "the IRD",
                Integer.toUnsignedLong(settings.ird()),
                Cxgb3Limits.MAX_READ_DEPTH);
        this.stream = stream;
        tid = settings.tid();
        enter(State.RTS);
        enterRc(QpState.QP_STATE_RESET);
        init = ControlMessages.init(qp, settings, queues.leadingReceives());
        lastMessage = init;
        if (settings.peerToPeer() && settings.initiator()) {
            sendOpeningRead();
        }
    }

    @Override
    public void modify(QpState to) {
        State next = switch (to) {
            case QP_STATE_RESET, QP_STATE_INIT -> State.IDLE;
            case QP_STATE_RTS -> State.RTS;
            case QP_STATE_SQD -> State.CLOSING;
            case QP_STATE_SQE -> State.TERMINATE;
            case QP_STATE_ERR -> State.ERROR;
            case QP_STATE_RTR, UNRECOGNIZED -> state;
        };
        if (next == state) {
            return;
        }
        if (state == State.RTS && next == State.CLOSING) {
            enter(next);
            tell(Stream::close);
        } else if (state == State.RTS && next == State.TERMINATE) {
            enterTerminate();
            sendTerminate(0);
        } else if (!status.has(QpStatus.REFUSES_POSTS) && next == State.ERROR) {
            end(next, state == State.RTS);
        } else if (state == State.ERROR && next == State.IDLE && status.outstanding() == 0) {
            enter(next);
        } else {
            throw Refused.invalid(
                    DeviceCause.ILLEGAL_IWARP_MOVE,
                    "on iWARP, QP %d cannot be moved from %s to %s%s",
                    qp.number(),
                    state,
                    next,
                    state == State.ERROR && next == State.IDLE ? " until all its completions have been polled" : "");
        }
    }

    @Override
    public void onError(IwarpCheck check, Subject subject) {
        int opcode = switch (subject) {
            case POSTED_REQUEST, SEND -> RdmaOp.SEND;
            case SEND_WITH_INVALIDATE -> RdmaOp.SEND_INVALIDATE;
            case WRITE -> RdmaOp.WRITE;
            case READ_REQUEST, READ_RESPONSE -> RdmaOp.READ_RESPONSE;
        };
        onMessage(subject == Subject.POSTED_REQUEST || subject == Subject.READ_REQUEST, opcode, CqeStatus.of(check));
    }

    @Override
    public void onTerminateSent() {
        onMessage(true, RdmaOp.TERMINATE, CqeStatus.SUCCESS);
    }

    @Override
    public void onTerminateReceived() {
        onMessage(false, RdmaOp.TERMINATE, CqeStatus.SUCCESS);
    }

    @Override
    public void onClosing() {
        enter(state == State.RTS ? State.CLOSING : state);
    }

    @Override
    public void onClosed(boolean graceful) {
        if (state != State.IDLE && state != State.ERROR) {
            end(graceful && state == State.CLOSING ? State.IDLE : State.ERROR, false);
        }
    }

    /** Acts on an asynchronous message from the adapter. */
    public void onMessage(CqEntry entry) {
        if (entry.opcode() == RdmaOp.TERMINATE && !entry.failed()) {
            if (!entry.isSend()) {
                raise(EventType.EVENT_TYPE_QP_REQ_ERR);
            }
            tell(Stream::close);
        } else if (entry.failed()) {
            boolean wasRunning = state == State.RTS;
            raise(CqeStatus.eventOf(entry));
            if (wasRunning) {
                sendTerminate(CqeStatus.terminateOf(entry));
            }
        }
    }

    void onModified(QpState now) {
        if (now == QpState.QP_STATE_RESET) {
            enter(State.IDLE);
            status.set(QpStatus.FLUSH_DUE, false);
            stream = null;
            init = null;
            gone = false;
        }
        if (stream == null && !gone) {
            enterRc(now);
        }
    }

    public boolean isConnected() {
        return init != null;
    }

    public void sendOpeningRead() {
        lastMessage = ControlMessages.openingRead(tid);
        queues.sendFirst(lastMessage);
    }

    void announceFlush() {
        tell(Stream::onFlushed);
    }

    private void onMessage(boolean send, int opcode, CqeStatus outcome) {
        onMessage(new CqEntry().begin(qp.number(), send, opcode, outcome.code()));
    }

    private void raise(EventType event) {
        if (state == State.RTS) {
            enterTerminate();
        } else if (state == State.TERMINATE || state == State.ERROR) {
            return;
        }
        tell(to -> to.raise(event));
    }

    private void enter(State next) {
        state = next;
        status.set(QpStatus.REFUSES_POSTS, next != State.IDLE && next != State.RTS);
    }

    private void enterRc(QpState next) {
        rcState = next;
        status.set(QpStatus.RUNS_RC, next != QpState.QP_STATE_RESET);
    }

    private void enterTerminate() {
        enter(State.TERMINATE);
        flagUserQp();
    }

    /** A user driver cannot see the state, so it is told through the queue-in-error flag. */
    private void flagUserQp() {
        if (!qp.kernel()) {
            status.inError(true);
        }
    }

    private void sendTerminate(int control) {
        lastMessage = ControlMessages.terminate(tid, control);
        TerminateSegment terminate = lastMessage.terminate;
        tell(to -> to.terminate(terminate.layer(), terminate.type(), terminate.code()));
    }

    private void end(State next, boolean abort) {
        enter(next);
        enterRc(QpState.QP_STATE_RESET);
        gone = true;
        if (abort) {
            tell(Stream::abort);
        }
        flagUserQp();
        status.requestFlush();
        announceFlush();
    }

    private void tell(Consumer<Stream> action) {
        if (stream != null) {
            action.accept(stream);
        }
    }
}
