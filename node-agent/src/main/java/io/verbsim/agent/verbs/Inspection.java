package io.verbsim.agent.verbs;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import io.verbsim.agent.memory.Key;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.ListQpsRequest;
import io.verbsim.v1.ListQpsResponse;
import io.verbsim.v1.ListRegionsRequest;
import io.verbsim.v1.ListRegionsResponse;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpRecord;
import io.verbsim.v1.QpType;
import io.verbsim.v1.QueryQpResponse;
import io.verbsim.v1.QueueDepth;
import io.verbsim.v1.ReadRingsRequest;
import io.verbsim.v1.ReadRingsResponse;
import io.verbsim.v1.RegionRecord;
import io.verbsim.wire.Gid;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One look at the QPs and regions of some contexts, by someone who owns none of them. It changes nothing. */
public final class Inspection {
    private static final int PAGE = 4096;
    private static final int DEFAULT_ENTRIES = 8;

    /** So many of the longest WQEs still fit in one message. */
    private static final int MAX_ENTRIES = 256;

    private final String node;
    private final List<Context> contexts;

    /** A device may have to walk an SRQ to count it, and thousands of QPs may share one. */
    private final IdentityHashMap<Srq, Integer> srqDepths = new IdentityHashMap<>();

    public Inspection(String node, List<Context> contexts) {
        this.node = node;
        this.contexts = contexts;
    }

    public ListQpsResponse list(ListQpsRequest request) {
        List<Qp> found = qps().filter(qp -> Integer.compareUnsigned(qp.number(), request.getAfterQpNum()) > 0)
                .sorted(Comparator.comparingInt(Qp::number))
                .toList();
        return ListQpsResponse.newBuilder()
                .addAllQps(found.stream().limit(PAGE).map(this::describe).toList())
                .setMore(found.size() > PAGE)
                .build();
    }

    public ListRegionsResponse regions(ListRegionsRequest request) {
        List<RegionRecord> found = contexts.stream()
                .flatMap(context -> context.keys()
                        .regionsAfter(request.getAfterMr())
                        .limit(PAGE + 1L)
                        .mapToObj(mr -> describe(mr, context)))
                .collect(Comparators.least(PAGE + 1, Comparator.comparingInt(RegionRecord::getMr)));
        return ListRegionsResponse.newBuilder()
                .addAllRegions(Iterables.limit(found, PAGE))
                .setMore(found.size() > PAGE)
                .build();
    }

    private static RegionRecord describe(int mr, Context context) {
        Key key = context.keys().region(mr);
        RegionRecord.Builder region = RegionRecord.newBuilder()
                .setMr(mr)
                .setPd(key.pd())
                .setLkey(context.keys().lkey(key))
                .setRkey(key.value())
                .setProgram(context.caller().program())
                .setPid(context.caller().pid());
        return (key.isMapped()
                        ? region.setIova(key.iova()).setLength(key.length()).setAccess(key.access())
                        : region)
                .build();
    }

    public ReadRingsResponse rings(ReadRingsRequest request) {
        int limit = request.getCount() == 0 ? DEFAULT_ENTRIES : Checks.atMost("count", request.getCount(), MAX_ENTRIES);
        Qp qp = qps().filter(each -> each.number() == request.getQpNum())
                .findAny()
                .orElseThrow(() -> Refused.of(
                        ErrorNumber.ERROR_NUMBER_ENOENT,
                        Reason.of(
                                VerbsCause.NO_SUCH_OBJECT,
                                "%s has no QP %s",
                                node,
                                Integer.toUnsignedString(request.getQpNum()))));
        ReadRingsResponse.Builder response = ReadRingsResponse.newBuilder()
                .setQp(describe(qp))
                .addAllRings(shown(qp.view).dump(limit));
        Srq srq = qp.uses().srq();
        if (srq != null) {
            response.addRings(shown(srq.view).dump(limit).toBuilder().setNumber(srq.number));
        }
        boolean datagram = qp.type() == QpType.QP_TYPE_UD;
        qp.cqs()
                .forEach(cq -> response.addRings(shown(cq.view).dump(qp.number(), datagram, limit).toBuilder()
                        .setNumber(cq.number())));
        return response.build();
    }

    private Stream<Qp> qps() {
        return contexts.stream().flatMap(context -> context.qps().all());
    }

    private QpRecord describe(Qp qp) {
        QueryQpResponse now = qp.query();
        QpAttr attr = now.getAttr();
        QpRecord.Builder record = QpRecord.newBuilder()
                .setQpNum(qp.number())
                .setProgram(qp.caller().program())
                .setPid(qp.caller().pid())
                .setQpType(qp.type())
                .setTransport(now.getTransport())
                .setState(attr.getQpState())
                .setPeerGid(
                        Gid.parse(attr.getAhAttr().getDgid()).map(Gid::toString).orElse(""))
                .setPeerLid(attr.getAhAttr().getDlid())
                .setSendQueue(
                        depth(shown(qp.view).outstandingSends(), now.getCap().getMaxSendWr()))
                .setSendCq(qp.uses().sendCq().number())
                .setRecvCq(qp.uses().recvCq().number());
        if (attr.hasDestQpNum()) {
            record.setPeerQpNum(attr.getDestQpNum());
        }
        if (attr.hasSqPsn()) {
            record.setSqPsn(attr.getSqPsn());
        }
        if (attr.hasRqPsn()) {
            record.setRqPsn(attr.getRqPsn());
        }
        qp.tcpEndpoints().ifPresent(tcp -> record.setTcpPort(tcp.localPort()).setPeerTcpPort(tcp.peerPort()));
        Srq srq = qp.uses().srq();
        if (srq == null) {
            record.setRecvQueue(
                    depth(shown(qp.view).outstandingReceives(), now.getCap().getMaxRecvWr()));
        } else {
            int outstanding =
                    srqDepths.computeIfAbsent(srq, unused -> shown(srq.view).outstanding());
            record.setSrq(srq.number).setRecvQueue(depth(outstanding, srq.layout.maxWr()));
        }
        return record.build();
    }

    private static QueueDepth depth(int outstanding, int size) {
        return QueueDepth.newBuilder().setOutstanding(outstanding).setSize(size).build();
    }

    /** Either the device serves programs, or the owner of the queue has a Java driver. */
    static <V> V shown(@Nullable V view) {
        return Objects.requireNonNull(view);
    }
}
