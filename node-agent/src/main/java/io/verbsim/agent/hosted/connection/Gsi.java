package io.verbsim.agent.hosted.connection;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.verbsim.agent.cm.CmCause;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.cm.MadPort;
import io.verbsim.agent.cm.Route;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.agent.verbs.Node;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.AllocPdResponse;
import io.verbsim.v1.CreateAhFromWcRequest;
import io.verbsim.v1.CreateAhFromWcResponse;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WcStatus;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.Grh;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.mad.Mad;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** QP 1, used through the verbs and the rings as any other UD QP is. It polls its CQ only when told of a completion. */
public final class Gsi implements MadPort, HostedContext.Listener {
    private static final int RECEIVES = 256;
    private static final int SENDS = 32;
    private static final int SLOT_LENGTH = Grh.LENGTH + Mad.LENGTH;

    /** Enough for every connection to end at once. */
    private static final int MAX_WAITING = CmNode.MAX_IDS;

    private record Outgoing(Route to, Mad mad) {}

    private final Scheduler scheduler;
    private final IncidentSink incidents;
    private final BiConsumer<Route, Mad> receiver;
    private final HostedContext context;
    private final AllocPdResponse pd;
    private final HostedCq cq;
    private final HostedQp qp;

    /** Slots for the receives, then for the sends. A request's id is its slot. */
    private final long slots;

    private final Deque<Outgoing> waiting = new ArrayDeque<>(0);
    private long sendsPosted;
    private long sendsDone;
    private boolean pollScheduled;
    private boolean closed;

    public Gsi(HostedNode node, Scheduler scheduler, IncidentSink incidents, BiConsumer<Route, Mad> receiver) {
        this.scheduler = scheduler;
        this.incidents = incidents;
        this.receiver = receiver;
        this.context = node.openGsi(this);
        this.pd = context.allocPd();
        this.slots = context.buffers().allocate((long) (RECEIVES + SENDS) * SLOT_LENGTH);
        this.cq = context.createCq(
                CreateCqRequest.newBuilder().setCqe(RECEIVES + SENDS).build(), false);
        context.createQp(CreateQpRequest.newBuilder()
                .setPd(pd.getPd())
                .setQpType(QpType.QP_TYPE_UD)
                .setSendCq(cq.number())
                .setRecvCq(cq.number())
                .setSqSigAll(true)
                .addOperations(WrOpcode.WR_OPCODE_SEND)
                .setCap(QpCap.newBuilder()
                        .setMaxSendWr(SENDS)
                        .setMaxRecvWr(RECEIVES)
                        .setMaxSendSge(1)
                        .setMaxRecvSge(1))
                .build());
        this.qp = context.qp(Mad.GSI_QP);
        bringUp();
    }

    @Override
    public void send(Route to, Mad mad) {
        if (waiting.size() >= MAX_WAITING) {
            incidents.record(to.dropped(
                    CmCause.MAD_QUEUE_FULL,
                    "a MAD for %s was dropped, since %d are waiting to be sent",
                    to,
                    MAX_WAITING));
        } else {
            waiting.add(new Outgoing(to, mad));
            postWaiting();
        }
    }

    @Override
    public void close() {
        closed = true;
        context.close();
    }

    @Override
    public void onActivity() {
        if (!pollScheduled) {
            pollScheduled = true;
            scheduler.execute(this::poll);
        }
    }

    private void bringUp() {
        qp.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(Node.PORT_NUMBER)
                .setQkey(Mad.GSI_QKEY)
                .build());
        qp.postRecv(IntStream.range(0, RECEIVES).mapToObj(this::receiveInto).toList());
        qp.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_RTR).build());
        qp.modify(
                QpAttr.newBuilder().setQpState(QpState.QP_STATE_RTS).setSqPsn(0).build());
    }

    private void poll() {
        pollScheduled = false;
        if (closed) {
            return;
        }
        for (Wc completion : cq.poll(RECEIVES + SENDS)) {
            if (completion.getStatus() != WcStatus.WC_STATUS_SUCCESS) {
                // The transport has recorded why. What is lost with the queues is repeated as after any loss.
                qp.modify(QpAttr.newBuilder().setQpState(QpState.QP_STATE_RESET).build());
                sendsDone = sendsPosted;
                bringUp();
                break;
            } else if (completion.getWrId() < RECEIVES) {
                onReceive(completion);
            } else {
                sendsDone++;
            }
        }
        postWaiting();
    }

    private void onReceive(Wc completion) {
        int slot = (int) completion.getWrId();
        ByteString bytes = context.buffers().read(address(slot), completion.getByteLen());
        qp.postRecv(List.of(receiveInto(slot)));
        LinkLayer linkLayer = context.verbs().node().port().address().linkLayer();
        Route from;
        try {
            CreateAhFromWcResponse back = context.createAh(CreateAhFromWcRequest.newBuilder()
                    .setPd(pd.getPd())
                    .setCompletion(completion)
                    .setGrh(bytes.substring(0, Grh.LENGTH))
                    .build());
            context.destroyAh(back.getAh());
            from = Route.of(linkLayer, back.getAttr().getDgid(), back.getAttr().getDlid());
        } catch (Refused refused) {
            incidents.record(new Route("", completion.getSlid())
                    .dropped(
                            CmCause.BAD_MAD,
                            "a MAD has no sender that can be answered: %s",
                            refused.refusal().getSentence()));
            return;
        }
        ByteString mad = bytes.substring(Grh.LENGTH);
        if (mad.size() == Mad.LENGTH) {
            receiver.accept(from, Mad.of(mad.toByteArray()));
        } else {
            incidents.record(from.dropped(
                    CmCause.BAD_MAD,
                    "a datagram from %s has %d bytes, and a MAD has %d",
                    from,
                    mad.size(),
                    Mad.LENGTH));
        }
    }

    private void postWaiting() {
        while (sendsPosted - sendsDone < SENDS && !waiting.isEmpty()) {
            Outgoing next = waiting.remove();
            int slot = RECEIVES + (int) (sendsPosted % SENDS);
            context.buffers()
                    .write(
                            address(slot),
                            UnsafeByteOperations.unsafeWrap(next.mad().toBytes()));
            int ah = context.createAh(pd.getPd(), CmQp.address(next.to()).build());
            qp.postSend(List.of(SendWr.newBuilder()
                    .setWrId(slot)
                    .setOpcode(WrOpcode.WR_OPCODE_SEND)
                    .addSgList(entry(slot, Mad.LENGTH))
                    .setAh(ah)
                    .setRemoteQpn(Mad.GSI_QP)
                    .setRemoteQkey(Mad.GSI_QKEY)
                    .build()));
            sendsPosted++;
            context.destroyAh(ah);
        }
    }

    private RecvWr receiveInto(int slot) {
        return RecvWr.newBuilder()
                .setWrId(slot)
                .addSgList(entry(slot, SLOT_LENGTH))
                .build();
    }

    private ScatterGather.Builder entry(int slot, int length) {
        return ScatterGather.newBuilder()
                .setAddr(address(slot))
                .setLength(length)
                .setLkey(pd.getLocalDmaLkey());
    }

    private long address(int slot) {
        return slots + (long) slot * SLOT_LENGTH;
    }
}
