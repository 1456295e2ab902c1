package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.DeviceCause;
import io.verbsim.agent.device.adapter.IwarpCheck;
import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.EventType;
import io.verbsim.v1.QpState;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether a QP runs RC or iWARP, and on iWARP its states, with the messages and events that their changes bring. */
final class QpStates implements IwarpQp {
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

    final ControlMessages messages;

    private final QpProfile qp;
    private final Cxgb3DriverQp queues;

    private State state = State.IDLE;

    /** The state that InfiniBand's rules last gave it, until it is on iWARP. */
    private QpState rcState = QpState.QP_STATE_RESET;

    private @Nullable Stream stream;
    private boolean gone;

    QpStates(QpProfile qp, Cxgb3DriverQp queues) {
        this.qp = qp;
        this.queues = queues;
        this.messages = new ControlMessages(qp);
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
        state = State.RTS;
        rcState = QpState.QP_STATE_RESET;
        qp.adapter().offload(stream);
        messages.sendInit(settings, queues.ring.leadingReceives());
        if (settings.peerToPeer() && settings.initiator()) {
            messages.sendOpeningRead();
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
            state = next;
            tell(Stream::close);
        } else if (state == State.RTS && next == State.TERMINATE) {
            enterTerminate();
            messages.sendTerminate(0);
        } else if (takesPosts() && next == State.ERROR) {
            end(next, state == State.RTS);
        } else if (state == State.ERROR && next == State.IDLE && queues.isDrained()) {
            state = next;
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
        state = state == State.RTS ? State.CLOSING : state;
    }

    @Override
    public void onClosed(boolean graceful) {
        if (state != State.IDLE && state != State.ERROR) {
            end(graceful && state == State.CLOSING ? State.IDLE : State.ERROR, false);
        }
    }

    /** Acts on an asynchronous message from the adapter. */
    void onMessage(CqEntry entry) {
        if (entry.opcode() == RdmaOp.TERMINATE && !entry.failed()) {
            if (!entry.isSend()) {
                raise(EventType.EVENT_TYPE_QP_REQ_ERR);
            }
            tell(Stream::close);
        } else if (entry.failed()) {
            boolean wasRunning = state == State.RTS;
            raise(CqeStatus.eventOf(entry));
            if (wasRunning) {
                messages.sendTerminate(CqeStatus.terminateOf(entry));
            }
        }
    }

    void onModified(QpState now) {
        if (now == QpState.QP_STATE_RESET) {
            state = State.IDLE;
            stream = null;
            gone = false;
        }
        if (stream == null && !gone) {
            rcState = now;
        }
    }

    /** A QP is taken to run RC from the time that it leaves RESET by InfiniBand's rules until it is connected. */
    boolean runsRc() {
        return rcState != QpState.QP_STATE_RESET;
    }

    boolean takesPosts() {
        return state == State.IDLE || state == State.RTS;
    }

    boolean connectionIsGone() {
        return gone;
    }

    void announceFlush() {
        tell(Stream::onFlushed);
    }

    private void onMessage(boolean send, int opcode, CqeStatus status) {
        onMessage(new CqEntry().begin(qp.number(), send, opcode, status.code()));
    }

    private void raise(EventType event) {
        if (state == State.RTS) {
            enterTerminate();
        } else if (state == State.TERMINATE || state == State.ERROR) {
            return;
        }
        tell(to -> to.raise(event));
    }

    private void enterTerminate() {
        state = State.TERMINATE;
        if (!qp.kernel()) {
            queues.ring.inError(true);
        }
    }

    private void end(State next, boolean abort) {
        state = next;
        rcState = QpState.QP_STATE_RESET;
        gone = true;
        if (abort) {
            tell(Stream::abort);
        }
        queues.onConnectionGone();
        announceFlush();
    }

    private void tell(Consumer<Stream> action) {
        if (stream != null) {
            action.accept(stream);
        }
    }
}
