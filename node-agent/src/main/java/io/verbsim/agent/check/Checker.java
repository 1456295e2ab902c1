package io.verbsim.agent.check;

import io.verbsim.agent.memory.Access;
import io.verbsim.agent.memory.Accessor;
import io.verbsim.agent.memory.Key;
import io.verbsim.agent.memory.KeyTable;
import io.verbsim.agent.table.NumberMap;
import io.verbsim.runtime.incident.Caller;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.QpState;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrFlag;
import java.util.OptionalInt;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The checker of one context. It hears what the program does in the program's own order, and a little of what the card
 * does. It ignores a queue that it does not know, as another thread may have destroyed that since.
 */
public final class Checker {
    public enum Queue {
        SEND,
        RECEIVE,
        SHARED
    }

    /** What the checker needs of a QP. The SRQ is given by its number. */
    public record QpTerms(
            Accessor accessor,
            boolean signalAll,
            int sendDepth,
            int receiveDepth,
            CqLoad sendCq,
            CqLoad receiveCq,
            OptionalInt srq,
            Supplier<QpState> state) {}

    private record Qp(QpTerms terms, Ledger sends, Ledger receives) {}

    private final InFlight inFlight = new InFlight();
    private final NumberMap<Qp> qps = new NumberMap<>();
    private final NumberMap<Ledger> srqs = new NumberMap<>();
    private final Reports reports;
    private final Regions regions;
    private final PostRules posts;
    private final AccessRules accesses;
    private CallStack call = CallStack.UNKNOWN;

    /** @param lockable the program's {@code ulimit -l} in bytes */
    public Checker(Findings findings, KeyTable keys, Supplier<Caller> caller, LongSupplier lockable) {
        reports = new Reports(findings, caller);
        regions = new Regions(keys, reports, lockable);
        posts = new PostRules(inFlight, regions, reports);
        accesses = new AccessRules(inFlight, reports);
    }

    /** What follows, but for posts, is done by the call with this stack. */
    public void enter(CallStack stack) {
        call = stack;
    }

    public CallStack call() {
        return call;
    }

    public void addQp(int number, QpTerms terms) {
        BooleanSupplier failed = () -> terms.state.get() == QpState.QP_STATE_ERR;
        BooleanSupplier sendsFailed = () -> failed.getAsBoolean() || terms.state.get() == QpState.QP_STATE_SQE;
        qps.put(
                number,
                new Qp(
                        terms,
                        new Ledger(terms.accessor, terms.sendDepth, terms.sendCq, sendsFailed, inFlight::remove),
                        terms.srq.isPresent()
                                ? srqs.get(terms.srq.getAsInt())
                                : new Ledger(
                                        terms.accessor,
                                        terms.receiveDepth,
                                        terms.receiveCq,
                                        failed,
                                        inFlight::remove)));
    }

    public void addSrq(int number, Accessor accessor, int depth) {
        srqs.put(number, new Ledger(accessor, depth, null, () -> false, inFlight::remove));
    }

    /** The QP has been reset or has failed, so the card uses no more of its memory. */
    public void onQpStopped(int number) {
        Qp qp = qps.find(number);
        if (qp != null) {
            qp.sends.clear();
            if (qp.terms.srq.isEmpty()) {
                qp.receives.clear();
            }
        }
    }

    public void removeQp(int number) {
        onQpStopped(number);
        qps.remove(number);
    }

    public void removeSrq(int number) {
        srqs.get(number).clear();
        srqs.remove(number);
    }

    public void onRegistered(Key region) {
        regions.add(region, call);
    }

    public void onKeyDestroyed(Key key) {
        accesses.onDeregistered(key, call);
        regions.remove(key);
    }

    /** The number is that of a QP or an SRQ. */
    public void onPosted(Queue queue, int number, Post post) {
        Ledger ledger = ledger(queue, number);
        if (ledger == null) {
            return;
        }
        Request request = ledger.add(post, inFlight.news);
        request.signaled = post.isReceive() || post.has(WrFlag.WR_FLAG_SIGNALED) || qps.get(number).terms.signalAll;
        if (post.serial() != 0) {
            inFlight.bySerial.put(post.serial(), request);
        }
        posts.check(request);
    }

    /** The driver has refused the last posts. */
    public void onRefused(Queue queue, int number, int count) {
        Ledger ledger = ledger(queue, number);
        if (ledger != null) {
            ledger.removeLast(count);
        }
    }

    /** The card has started the QP's next send. */
    public void onStarted(int qp) {
        qps.get(qp).sends.begin(inFlight.news);
    }

    /** A message has come for the QP's next receive. */
    public void onReceived(int qp) {
        Request filled = qps.get(qp).receives.begin(inFlight.news);
        if (filled != null) {
            accesses.onFilled(filled);
        }
    }

    /** The program has polled a completion. One with an error does not say whether it is a receive's. */
    public void onPolled(int number, long wrId, WcStatus status, boolean receive) {
        Qp qp = qps.find(number);
        if (qp == null) {
            return;
        }
        if (status != WcStatus.WC_STATUS_SUCCESS) {
            onFailure(qp, wrId, status);
            onQpStopped(number);
            return;
        }
        Request request = (receive ? qp.receives : qp.sends).find(wrId, true);
        if (request != null && receive) {
            qp.receives.remove(request);
        } else if (request != null) {
            qp.sends.removeThrough(request);
        }
        if (request == null || request.post.hasTarget()) {
            onHeard();
        }
    }

    /** The program has had news, perhaps from a peer. */
    public void onHeard() {
        inFlight.news++;
    }

    /** A program may wait for a peer's write by watching its memory. One that is its own peer has no need to. */
    public void onRemoteAccess(Key key, long address, long length, int right, boolean byItself) {
        if (right != Access.REMOTE_READ && !byItself) {
            onHeard();
        }
        long end = address - key.iova() + length;
        for (long offset = end - length, step; offset != end; offset += step) {
            step = Math.min(end - offset, key.contiguousAt(offset));
            if (!regions.checkStale(key, offset, step, null) && right != Access.REMOTE_READ) {
                accesses.onPeerWrite(key.addressAt(offset), key.addressAt(offset) + step);
            }
        }
    }

    /** Bytes in this range of the source of the post with this serial number have changed. */
    public void onSourceChanged(long serial, long start, long end) {
        Request request = inFlight.bySerial.get(serial);
        if (request != null && start < end) {
            accesses.onChanged(request, start, end);
        }
    }

    public void onWrite(long start, long end) {
        accesses.onWrite(start, end, call);
    }

    public void onRead(long start, long end) {
        accesses.onRead(start, end, call);
    }

    /** The program has given up this memory, in a way such as "freed". */
    public void onMemoryGone(long start, long end, String how, CallStack stack) {
        accesses.onGone(start, end, new Request.Release(how, stack));
    }

    private void onFailure(Qp qp, long wrId, WcStatus status) {
        Request send = qp.sends.find(wrId, false);
        Request receive = qp.receives.find(wrId, false);
        Request failed = send == null ? receive : receive == null || !receive.begun() ? send : receive;
        if (failed != null && status != WcStatus.WC_STATUS_WR_FLUSH_ERR) {
            reports.note(
                    CheckCause.REQUEST_FAILED,
                    () -> failed + " completed with " + Words.name(status),
                    failed.call("posted"));
        }
        if (failed != null && failed.post.isReceive()) {
            qp.receives.remove(failed);
        }
    }

    /** Null if the queue has gone, or flushes whatever is posted. */
    private @Nullable Ledger ledger(Queue queue, int number) {
        if (queue == Queue.SHARED) {
            return srqs.find(number);
        }
        Qp qp = qps.find(number);
        Ledger ledger = qp == null ? null : queue == Queue.SEND ? qp.sends : qp.receives;
        return ledger == null || ledger.stopped.getAsBoolean() ? null : ledger;
    }
}
