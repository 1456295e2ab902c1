package io.verbsim.fuzz;

import com.google.protobuf.ByteString;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.agent.memory.Access;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.AllocMrRequest;
import io.verbsim.v1.AllocMwRequest;
import io.verbsim.v1.AllocPdResponse;
import io.verbsim.v1.BindMw;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.FastReg;
import io.verbsim.v1.MwType;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.PortAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RegMrRequest;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrFlag;
import io.verbsim.v1.WrOpcode;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** A QP that is its own peer, with sound requests of every kind. Its region is the middle page of three. */
final class SelfTalk {
    static final int PAGE = 4096;

    private static final int DEPTH = 4;
    private static final int MAX_SGE = 4;
    private static final int SGE_LENGTH = 200;
    private static final int QKEY = 7;

    final long buffer;
    final int dmaKey;
    final int qpNumber;
    final List<WrOpcode> operations;

    private final HostedContext context;
    private final HostedQp qp;
    private final AhAttr address;
    private final int cq;
    private final int srq;
    private final int addressHandle;
    private final int key;
    private final int fastKey;
    private final int windowKey;

    /** @param kernel whether the QP may fast-register, for which some devices lay out their rings differently */
    SelfTalk(HostedContext context, QpType type, boolean shared, boolean kernel) {
        this.context = context;
        DeviceAttr device = context.verbs().node().queryDevice();
        PortAttr port = context.verbs().node().queryPort(1);
        AllocPdResponse domain = context.allocPd();
        int pd = domain.getPd();
        dmaKey = domain.getLocalDmaLkey();
        buffer = context.buffers().allocate(3 * PAGE);
        key = context.verbs()
                .keys()
                .register(RegMrRequest.newBuilder()
                        .setPd(pd)
                        .setAddr(buffer + PAGE)
                        .setLength(PAGE)
                        .setAccess(Access.LOCAL_WRITE | Access.REMOTE | Access.MW_BIND)
                        .build())
                .getLkey();
        fastKey = context.verbs()
                .keys()
                .allocMr(AllocMrRequest.newBuilder().setPd(pd).setMaxPages(16).build())
                .getKey();
        windowKey = context.verbs()
                .keys()
                .allocMw(AllocMwRequest.newBuilder()
                        .setPd(pd)
                        .setType(MwType.MW_TYPE_2)
                        .build())
                .getRkey();
        cq = context.createCq(CreateCqRequest.newBuilder().setCqe(256).build(), false)
                .number();
        address = AhAttr.newBuilder()
                .setDgid(port.getGids(0))
                .setDlid(port.getLid())
                .build();
        addressHandle = type == QpType.QP_TYPE_UD ? context.createAh(pd, address) : 0;
        operations = device.getOperationsList().stream()
                .filter(operation -> kernel || !operation.name().matches(".*(FAST_REG|_INV|MASKED).*"))
                .toList();
        CreateQpRequest.Builder request = CreateQpRequest.newBuilder()
                .setPd(pd)
                .setQpType(type)
                .setSendCq(cq)
                .setRecvCq(cq)
                .addAllOperations(operations)
                .setCap(QpCap.newBuilder()
                        .setMaxSendWr(DEPTH)
                        .setMaxRecvWr(DEPTH)
                        .setMaxSendSge(MAX_SGE)
                        .setMaxRecvSge(MAX_SGE)
                        .setMaxInlineData(64));
        srq = shared
                ? context.createSrq(CreateSrqRequest.newBuilder()
                                .setPd(pd)
                                .setMaxWr(DEPTH)
                                .setMaxSge(MAX_SGE)
                                .build())
                        .getSrq()
                : 0;
        qpNumber = context.createQp((shared ? request.setSrq(srq) : request).build())
                .getQpNum();
        qp = context.qp(qpNumber);
        restart();
    }

    /** Takes the QP through RESET to RTS. */
    void restart() {
        QpAttr.Builder init = to(QpState.QP_STATE_INIT).setPkeyIndex(0).setPortNum(1);
        QpAttr.Builder rtr = to(QpState.QP_STATE_RTR);
        QpAttr.Builder rts = to(QpState.QP_STATE_RTS).setSqPsn(0);
        if (qp.verbs().type() == QpType.QP_TYPE_UD) {
            init.setQkey(QKEY);
        } else {
            init.setQpAccessFlags(Access.REMOTE);
            rtr.setAhAttr(address)
                    .setPathMtu(PathMtu.PATH_MTU_256)
                    .setDestQpNum(qpNumber)
                    .setRqPsn(0);
        }
        if (qp.verbs().type() == QpType.QP_TYPE_RC) {
            rtr.setMaxDestRdAtomic(2).setMinRnrTimer(1);
            rts.setTimeout(10).setRetryCnt(1).setRnrRetry(1).setMaxRdAtomic(2);
        }
        List.of(to(QpState.QP_STATE_RESET), init, rtr, rts).forEach(change -> qp.modify(change.build()));
    }

    void postReceive(int shape) {
        List<RecvWr> request = List.of(RecvWr.newBuilder()
                .addAllSgList(sges(MAX_SGE - shape % MAX_SGE))
                .build());
        if (srq == 0) {
            qp.postRecv(request);
        } else {
            context.postSrq(srq, request);
        }
    }

    /** The shape chooses the number of SGEs, pages or inline bytes. */
    void postSend(WrOpcode opcode, int shape) {
        SendWr.Builder request = SendWr.newBuilder()
                .setOpcode(opcode)
                .setSendFlags(WrFlag.WR_FLAG_SIGNALED_VALUE)
                .setRemoteAddr(buffer + 2 * PAGE - MAX_SGE * SGE_LENGTH)
                .setRkey(key)
                .setInvalidateRkey(fastKey)
                .setAh(addressHandle)
                .setRemoteQpn(qpNumber)
                .setRemoteQkey(QKEY);
        switch (opcode) {
            case WR_OPCODE_LOCAL_INV -> {}
            case WR_OPCODE_BIND_MW ->
                request.setBindMw(BindMw.newBuilder()
                        .setRkey(windowKey)
                        .setLkey(key)
                        .setAddr(buffer + PAGE)
                        .setLength(PAGE)
                        .setAccess(Access.REMOTE_WRITE));
            case WR_OPCODE_FAST_REG_MR ->
                request.setFastReg(FastReg.newBuilder()
                        .setKey(fastKey)
                        .addAllPages(Collections.nCopies(1 + shape % 16, buffer + PAGE))
                        .setPageShift(12)
                        .setIova(buffer + PAGE)
                        .setLength((1 + shape % 16) * (long) PAGE)
                        .setAccess(Access.LOCAL_WRITE | Access.REMOTE_WRITE));
            case WR_OPCODE_RDMA_READ, WR_OPCODE_RDMA_READ_WITH_INV -> request.addAllSgList(sges(1));
            default -> {
                if (opcode.name().contains("ATOMIC")) {
                    request.addSgList(sges(1).get(0).toBuilder().setLength(Long.BYTES));
                } else if (shape < MAX_SGE) {
                    request.addAllSgList(sges(shape));
                } else {
                    request.setInlineData(ByteString.copyFromUtf8("x".repeat(1 + shape % 64)));
                }
            }
        }
        qp.postSend(List.of(request.build()));
    }

    List<Wc> poll() {
        return context.cq(cq).poll(Integer.MAX_VALUE);
    }

    /** The first of them ends where the region does. */
    private List<ScatterGather> sges(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(index -> ScatterGather.newBuilder()
                        .setAddr(buffer + 2 * PAGE - index * (long) SGE_LENGTH)
                        .setLength(SGE_LENGTH)
                        .setLkey(key)
                        .build())
                .toList();
    }

    private static QpAttr.Builder to(QpState state) {
        return QpAttr.newBuilder().setQpState(state);
    }
}
