package io.verbsim.sdk;

import io.verbsim.v1.Command;
import io.verbsim.v1.CreateSrqResponse;
import io.verbsim.v1.DestroySrqRequest;
import io.verbsim.v1.ModifySrqRequest;
import io.verbsim.v1.PostSrqRecvRequest;
import io.verbsim.v1.QuerySrqRequest;
import io.verbsim.v1.SrqAttr;

/** A receive queue that several QPs draw on, as {@code ibv_srq}. */
public final class SharedReceiveQueue implements AutoCloseable {
    final Handle handle;

    private final Session session;
    private final SrqAttr granted;

    SharedReceiveQueue(Session session, CreateSrqResponse created) {
        this.session = session;
        this.handle = new Handle(session, "SRQ", created.getSrq());
        this.granted = created.getAttr();
    }

    /** How many receives it holds: at least what was asked. */
    public int maxWr() {
        return granted.getMaxWr();
    }

    /** How many SGEs a receive may have: at least what was asked. */
    public int maxSge() {
        return granted.getMaxSge();
    }

    /** As {@link QueuePair#post(ReceiveRequest...)}. */
    public void post(ReceiveRequest... chain) {
        session.run(command(chain));
    }

    /** As {@link QueuePair#submit(ReceiveRequest...)}. */
    public void submit(ReceiveRequest... chain) {
        session.submit(command(chain).setQuiet(true).build());
    }

    private Command.Builder command(ReceiveRequest[] chain) {
        PostSrqRecvRequest.Builder post = PostSrqRecvRequest.newBuilder().setSrq(handle.use());
        for (ReceiveRequest request : chain) {
            post.addWrs(request.wire);
        }
        return Command.newBuilder().setPostSrqRecv(post);
    }

    /** Asks for one SRQ_LIMIT_REACHED when a message leaves fewer receives than the limit. Zero disarms. */
    public void arm(int limit) {
        session.run(Command.newBuilder()
                .setModifySrq(
                        ModifySrqRequest.newBuilder().setSrq(handle.use()).setSrqLimit(Values.count("limit", limit))));
    }

    /** Queries the limit, which is zero while the event is not armed. */
    public int limit() {
        return session.look(Command.newBuilder()
                        .setQuerySrq(QuerySrqRequest.newBuilder().setSrq(handle.use())))
                .getQuerySrq()
                .getAttr()
                .getSrqLimit();
    }

    /** Destroys the queue. Refused with EBUSY while a QP uses it. */
    @Override
    public void close() {
        handle.close(
                Command.newBuilder()
                        .setDestroySrq(DestroySrqRequest.newBuilder().setSrq(handle.number)),
                () -> {
                    session.deliveries.srqs.remove(handle.number);
                    session.deliveries.forgetEvents(this);
                });
    }

    @Override
    public String toString() {
        return handle.toString();
    }
}
