package io.verbsim.agent.rpc;

import com.google.common.base.Ascii;
import com.google.protobuf.Duration;
import io.verbsim.agent.check.Checker;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.hosted.connection.CmVerbs;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Mailbox;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.stack.CallStack;
import io.verbsim.v1.Command;
import io.verbsim.v1.CompareSwapBufferRequest;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.PollCqRequest;
import io.verbsim.v1.Reply;
import io.verbsim.v1.StackFrame;
import io.verbsim.v1.WaitRequest;
import io.verbsim.v1.WaitResponse;
import io.verbsim.v1.WatchBufferRequest;
import io.verbsim.v1.WatchBufferResponse;
import io.verbsim.v1.Wc;
import java.util.List;

/** Carries out a command on a context. Both forms of every verb come through here. */
final class Commands {
    private static final int MAX_WATCHED = 4096;
    private static final int MAX_NAME = 256;

    private final HostedContext context;
    private final Context verbs;
    private final CmVerbs cm;
    private final boolean session;

    Commands(HostedContext context, CmVerbs cm, boolean session) {
        this.cm = cm;
        this.context = context;
        this.verbs = context.verbs();
        this.session = session;
    }

    /** How long the command is willing to wait. */
    static long timeoutNs(Command command) {
        return Durations.toNanos(
                "timeout",
                switch (command.getVerbCase()) {
                    case WATCH_BUFFER -> command.getWatchBuffer().getTimeout();
                    case POLL_CQ -> command.getPollCq().getTimeout();
                    case POLL_EVENTS -> command.getPollEvents().getTimeout();
                    case POLL_CQ_EVENTS -> command.getPollCqEvents().getTimeout();
                    case POLL_CM_EVENTS -> command.getPollCmEvents().getTimeout();
                    case WAIT -> command.getWait().getTimeout();
                    default -> Duration.getDefaultInstance();
                });
    }

    /**
     * Puts the result into the reply. A command that can wait returns false if it found nothing, and may be run again.
     */
    boolean run(Command command, Reply.Builder reply) {
        Checker checker = verbs.checker();
        if (checker != null) {
            List<StackFrame> frames = command.getOrigin().getFramesList();
            checker.enter(new CallStack.Known(frames.stream()
                    .limit(CallStack.MAX_DEPTH)
                    .map(Commands::shortened)
                    .toList()));
            if (command.getOrigin().getHeardElsewhere()) {
                checker.onHeard();
            }
        }
        switch (command.getVerbCase()) {
            case POST_SEND ->
                context.qp(command.getPostSend().getQpNum())
                        .postSend(command.getPostSend().getWrsList());
            case POST_RECV ->
                context.qp(command.getPostRecv().getQpNum())
                        .postRecv(command.getPostRecv().getWrsList());
            case POST_SRQ_RECV ->
                context.postSrq(
                        command.getPostSrqRecv().getSrq(),
                        command.getPostSrqRecv().getWrsList());
            case POLLED ->
                context.cq(command.getPolled().getCq())
                        .onPolled(
                                command.getPolled().getCount(),
                                command.getPolled().getAnswer());
            case WATCH_BUFFER -> {
                return watch(command.getWatchBuffer(), reply.getWatchBufferBuilder());
            }
            case POLL_CQ -> {
                return reply.getPollCqBuilder()
                                .addAllCompletions(poll(command.getPollCq()))
                                .getCompletionsCount()
                        > 0;
            }
            case POLL_EVENTS -> {
                return reply.getPollEventsBuilder()
                                .addAllEvents(take(verbs.events()))
                                .getEventsCount()
                        > 0;
            }
            case POLL_CQ_EVENTS -> {
                return reply.getPollCqEventsBuilder()
                                .addAllEvents(take(verbs.cqEvents()))
                                .getEventsCount()
                        > 0;
            }
            case POLL_CM_EVENTS -> {
                return reply.getPollCmEventsBuilder()
                                .addAllEvents(take(cm.events()))
                                .getEventsCount()
                        > 0;
            }
            case WAIT -> {
                return !reply.setWait(ready(command.getWait())).getWait().equals(WaitResponse.getDefaultInstance());
            }
            default -> control(command, reply);
        }
        return true;
    }

    private void control(Command command, Reply.Builder reply) {
        switch (command.getVerbCase()) {
            case QUERY_DEVICE ->
                reply.getQueryDeviceBuilder().setAttr(verbs.node().queryDevice());
            case QUERY_PORT ->
                reply.getQueryPortBuilder()
                        .setAttr(verbs.node().queryPort(command.getQueryPort().getPortNum()));
            case ALLOC_BUFFER ->
                reply.getAllocBufferBuilder()
                        .setAddr(context.buffers()
                                .allocate(command.getAllocBuffer().getLength()));
            case FREE_BUFFER -> context.buffers().free(command.getFreeBuffer().getAddr());
            case READ_BUFFER ->
                reply.getReadBufferBuilder()
                        .setData(context.buffers()
                                .read(
                                        command.getReadBuffer().getAddr(),
                                        command.getReadBuffer().getLength()));
            case WRITE_BUFFER ->
                context.buffers()
                        .write(
                                command.getWriteBuffer().getAddr(),
                                command.getWriteBuffer().getData());
            case COMPARE_SWAP_BUFFER ->
                reply.getCompareSwapBufferBuilder().setOriginal(compareSwap(command.getCompareSwapBuffer()));
            case ALLOC_PD -> reply.setAllocPd(context.allocPd());
            case DEALLOC_PD -> verbs.keys().deallocPd(command.getDeallocPd().getPd());
            case REG_MR -> reply.setRegMr(verbs.keys().register(command.getRegMr()));
            case ALLOC_MR -> reply.setAllocMr(verbs.keys().allocMr(command.getAllocMr()));
            case DEREG_MR -> verbs.keys().deregister(command.getDeregMr().getMr());
            case ALLOC_MW -> reply.setAllocMw(verbs.keys().allocMw(command.getAllocMw()));
            case DEALLOC_MW -> verbs.keys().deallocMw(command.getDeallocMw().getMw());
            case CREATE_CQ -> {
                HostedCq cq = context.createCq(command.getCreateCq(), session);
                reply.getCreateCqBuilder().setCq(cq.number()).setCqe(cq.capacity());
            }
            case DESTROY_CQ -> context.destroyCq(command.getDestroyCq().getCq());
            case REQ_NOTIFY_CQ ->
                context.cq(command.getReqNotifyCq().getCq())
                        .arm(command.getReqNotifyCq().getSolicitedOnly());
            case CREATE_QP -> reply.setCreateQp(context.createQp(command.getCreateQp()));
            case MODIFY_QP ->
                context.qp(command.getModifyQp().getQpNum())
                        .modify(command.getModifyQp().getAttr());
            case QUERY_QP ->
                reply.setQueryQp(
                        verbs.qps().get(command.getQueryQp().getQpNum()).query());
            case DESTROY_QP -> context.destroyQp(command.getDestroyQp().getQpNum());
            case CREATE_SRQ -> reply.setCreateSrq(context.createSrq(command.getCreateSrq()));
            case MODIFY_SRQ -> verbs.srqs().modify(command.getModifySrq());
            case QUERY_SRQ ->
                reply.getQuerySrqBuilder()
                        .setAttr(verbs.srqs().query(command.getQuerySrq().getSrq()));
            case DESTROY_SRQ -> context.destroySrq(command.getDestroySrq().getSrq());
            case CREATE_AH ->
                reply.getCreateAhBuilder()
                        .setAh(context.createAh(
                                command.getCreateAh().getPd(),
                                command.getCreateAh().getAttr()));
            case CREATE_AH_FROM_WC -> reply.setCreateAhFromWc(context.createAh(command.getCreateAhFromWc()));
            case DESTROY_AH -> context.destroyAh(command.getDestroyAh().getAh());
            case ATTACH_MCAST ->
                verbs.datagrams()
                        .attach(
                                command.getAttachMcast().getQpNum(),
                                command.getAttachMcast().getGid());
            case DETACH_MCAST ->
                verbs.datagrams()
                        .detach(
                                command.getDetachMcast().getQpNum(),
                                command.getDetachMcast().getGid());
            case CM_LISTEN -> reply.setCmListen(cm.listen(command.getCmListen()));
            case CM_CONNECT ->
                reply.setCmConnect(cm.connect(
                        command.getCmConnect(),
                        Durations.toNanos("timeout", command.getCmConnect().getTimeout())));
            case CM_ACCEPT -> cm.accept(command.getCmAccept());
            case CM_REJECT -> cm.reject(command.getCmReject());
            case CM_DISCONNECT -> cm.disconnect(command.getCmDisconnect().getCmId());
            case CM_DESTROY -> cm.destroy(command.getCmDestroy().getCmId());
            case OPEN_CONTEXT ->
                throw Refused.invalid(RpcCause.BAD_COMMAND, "a session has one context, and it is open already");
            default ->
                throw Refused.of(
                        ErrorNumber.ERROR_NUMBER_ENOSYS,
                        new Reason(RpcCause.BAD_COMMAND, "the command has no verb that this agent knows"));
        }
    }

    /** The checker keeps a stack for as long as its request is outstanding. */
    private static StackFrame shortened(StackFrame frame) {
        return StackFrame.newBuilder()
                .setFunction(
                        Ascii.truncate(frame.getFunction(), MAX_NAME, "...").intern())
                .setFile(Ascii.truncate(frame.getFile(), MAX_NAME, "...").intern())
                .setLine(frame.getLine())
                .build();
    }

    private long compareSwap(CompareSwapBufferRequest request) {
        return context.buffers().compareSwap(request.getAddr(), request.getCompare(), request.getSwap());
    }

    private boolean watch(WatchBufferRequest request, WatchBufferResponse.Builder response) {
        int length = Checks.inRange(
                "the length of what is watched", request.getKnown().size(), 1, MAX_WATCHED);
        return !response.setData(context.buffers().watch(request.getAddr(), length))
                .getData()
                .equals(request.getKnown());
    }

    private List<Wc> poll(PollCqRequest request) {
        int asked = request.getMaxEntries();
        return context.cq(request.getCq()).poll(asked <= 0 ? HostedCq.MAX_BATCH : Math.min(asked, HostedCq.MAX_BATCH));
    }

    private <T> List<T> take(Mailbox<T> mailbox) {
        requireNoSession();
        return mailbox.take();
    }

    private WaitResponse ready(WaitRequest request) {
        if (request.getEvents() || request.getCqEvents() || request.getCmEvents()) {
            requireNoSession();
        }
        Checks.atMost("the number of CQs in one wait", request.getCqsCount(), HostedCq.MAX_BATCH);
        return WaitResponse.newBuilder()
                .addAllCqs(request.getCqsList().stream()
                        .filter(cq -> context.cq(cq).hasCompletion())
                        .toList())
                .setEvents(request.getEvents() && !verbs.events().isEmpty())
                .setCqEvents(request.getCqEvents() && !verbs.cqEvents().isEmpty())
                .setCmEvents(request.getCmEvents() && !cm.events().isEmpty())
                .build();
    }

    private void requireNoSession() {
        if (session) {
            throw Refused.invalid(
                    RpcCause.BAD_COMMAND,
                    "the events of this context are pushed to its session, so they cannot be polled");
        }
    }
}
