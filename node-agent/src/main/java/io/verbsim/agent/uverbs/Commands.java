package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.uverbs.Events.Kind;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Cq;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.v1.AllocMwRequest;
import io.verbsim.v1.AllocMwResponse;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.CreateQpResponse;
import io.verbsim.v1.CreateSrqRequest;
import io.verbsim.v1.CreateSrqResponse;
import io.verbsim.v1.ModifySrqRequest;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.RegMrRequest;
import io.verbsim.v1.RegMrResponse;
import io.verbsim.v1.SrqAttr;
import java.util.function.IntConsumer;

/** Carries out a program's commands on its context. An object's handle is its number on the node. */
final class Commands {
    private static final int COMPLETION_VECTORS = 1;
    private static final int CQ_TIMESTAMPS = 1;
    private static final int SRQ_MAX_WR = 1;
    private static final int SRQ_LIMIT = 2;

    /** IBV_ACCESS_HUGETLB, and the optional flags such as RELAXED_ORDERING, which a device may ignore. */
    private static final int ACCESS_HINTS = 1 << 7 | 0x3ff << 20;

    private final Context context;
    private final UserAbi abi;
    private final ProcessSpace data;
    private final ProcessSpace rings;
    private final Events events;

    Commands(Context context, UserAbi abi, ProcessSpace data, ProcessSpace rings, Events events) {
        this.context = context;
        this.abi = abi;
        this.data = data;
        this.rings = rings;
        this.events = events;
    }

    /** Runs {@code onDone} once the response is complete, which may take upcalls to the program. */
    void run(Command command, Runnable onDone) {
        ByteBuf in = command.request;
        switch (command.verb) {
            case GET_CONTEXT ->
                events.openAsync(descriptor -> {
                    abi.writeContext(command.add(descriptor, COMPLETION_VECTORS).response);
                    onDone.run();
                });
            case CREATE_COMP_CHANNEL ->
                events.openChannel(descriptor -> {
                    command.add(descriptor);
                    onDone.run();
                });
            case DESTROY_CQ -> destroy(Kind.CQ, in.readIntLE(), context.cqs()::destroy, command, onDone);
            case DESTROY_QP -> destroy(Kind.QP, command.nextQp(), context.qps()::destroy, command, onDone);
            case DESTROY_SRQ -> destroy(Kind.SRQ, in.readIntLE(), context.srqs()::destroy, command, onDone);
            default -> {
                runAtOnce(command, in);
                onDone.run();
            }
        }
    }

    private void runAtOnce(Command command, ByteBuf in) {
        Node node = context.node();
        switch (command.verb) {
            case QUERY_DEVICE -> Queries.device(node.queryDevice(), command);
            case QUERY_DEVICE_EX -> Queries.deviceExtended(node.queryDevice(), abi, command);
            case QUERY_PORT -> Queries.port(node.queryPort(in.readUnsignedByte()), command);
            case ALLOC_PD -> {
                int pd = context.keys().allocPd(/* localDma= */ false).getPd();
                abi.writeNumber(command.add(pd).response, pd);
            }
            case DEALLOC_PD -> context.keys().deallocPd(in.readIntLE());
            case REG_MR -> register(command, in);
            case DEREG_MR -> context.keys().deregister(in.readIntLE());
            case ALLOC_MW -> {
                AllocMwResponse window = context.keys()
                        .allocMw(AllocMwRequest.newBuilder()
                                .setPd(in.readIntLE())
                                .setTypeValue(in.readUnsignedByte())
                                .build());
                command.add(window.getMw(), window.getRkey());
            }
            case DEALLOC_MW -> context.keys().deallocMw(in.readIntLE());
            case CREATE_CQ, CREATE_CQ_EX -> createCq(command, in);
            case CREATE_QP -> createQp(command, in);
            case QUERY_QP -> {
                Qp qp = context.qps().get(command.nextQp());
                QpAttributes.write(qp.query(), qp.signalsAll(), command);
            }
            case MODIFY_QP -> {
                QpAttr change = QpAttributes.read(command, node.port().address().linkLayer());
                context.qps().get(command.qp.orElseThrow()).modify(change);
            }
            case ATTACH_MCAST -> {
                String group = QpAttributes.readGid(in).toString();
                context.datagrams().attach(command.nextQp(), group);
            }
            case DETACH_MCAST -> {
                String group = QpAttributes.readGid(in).toString();
                context.datagrams().detach(command.nextQp(), group);
            }
            case CREATE_SRQ -> createSrq(command, in);
            case MODIFY_SRQ -> modifySrq(in);
            case QUERY_SRQ -> {
                SrqAttr attr = context.srqs().query(in.readIntLE());
                command.add(attr.getMaxWr(), attr.getMaxSge(), attr.getSrqLimit());
            }
            default -> throw new IllegalArgumentException(command.verb + " takes upcalls");
        }
    }

    private void register(Command command, ByteBuf in) {
        RegMrRequest.Builder request = RegMrRequest.newBuilder()
                .setAddr(in.readLongLE())
                .setLength(in.readLongLE())
                .setIova(in.readLongLE())
                .setPd(in.readIntLE())
                .setAccess(in.readIntLE() & ~ACCESS_HINTS);
        if ((request.getAccess() & Access.ZERO_BASED) != 0) {
            request.clearIova();
        }
        if ((request.getAccess() & Access.LOCAL_WRITE) != 0) {
            data.require(request.getAddr(), request.getLength(), true);
        }
        RegMrResponse region = context.keys().register(request.build());
        command.add(region.getMr(), region.getLkey(), region.getRkey());
    }

    private void createCq(Command command, ByteBuf in) {
        boolean extended = command.verb == Verb.CREATE_CQ_EX;
        long element = in.readLongLE();
        int entries = in.readIntLE();
        Checks.atMost("comp_vector", in.readIntLE(), COMPLETION_VECTORS - 1);
        EventChannel channel = events.channel(in.readIntLE());
        int flags = extended ? in.skipBytes(Integer.BYTES).readIntLE() : 0;
        Checks.atMost("the flags of a CQ", flags, CQ_TIMESTAMPS);
        Cq cq = context.cqs().create(entries, number -> ringsOf(command).cq(number, entries, flags == CQ_TIMESTAMPS));
        events.onCreated(Kind.CQ, cq.number(), element, channel);
        command.add(cq.number(), cq.capacity());
        if (extended) {
            command.add(0, command.verb.responseLength).response.writeZero(command.room - command.verb.responseLength);
        }
        abi.writeNumber(command.response, cq.number());
    }

    private void createQp(Command command, ByteBuf in) {
        long element = in.readLongLE();
        CreateQpRequest.Builder request = CreateQpRequest.newBuilder()
                .setPd(in.readIntLE())
                .setSendCq(in.readIntLE())
                .setRecvCq(in.readIntLE())
                .setSrq(in.readIntLE())
                .setCap(QpCap.newBuilder()
                        .setMaxSendWr(in.readIntLE())
                        .setMaxRecvWr(in.readIntLE())
                        .setMaxSendSge(in.readIntLE())
                        .setMaxRecvSge(in.readIntLE())
                        .setMaxInlineData(in.readIntLE()))
                .setSqSigAll(in.readBoolean())
                .setQpTypeValue(in.readUnsignedByte());
        if (!in.readBoolean()) {
            request.clearSrq();
        }
        CreateQpResponse qp = context.qps().create(request.build(), ringsOf(command)::qp);
        events.onCreated(Kind.QP, qp.getQpNum(), element, null);
        QpAttributes.addCap(qp.getCap(), command.add(qp.getQpNum(), qp.getQpNum()));
    }

    private void createSrq(Command command, ByteBuf in) {
        long element = in.readLongLE();
        CreateSrqRequest request = CreateSrqRequest.newBuilder()
                .setPd(in.readIntLE())
                .setMaxWr(in.readIntLE())
                .setMaxSge(in.readIntLE())
                .build();
        CreateSrqResponse srq =
                context.srqs().create(request, number -> ringsOf(command).srq(request.getMaxWr(), request.getMaxSge()));
        events.onCreated(Kind.SRQ, srq.getSrq(), element, null);
        command.add(srq.getSrq(), srq.getAttr().getMaxWr(), srq.getAttr().getMaxSge(), srq.getSrq());
        abi.writeNumber(command.response, srq.getSrq());
    }

    private void modifySrq(ByteBuf in) {
        ModifySrqRequest.Builder request = ModifySrqRequest.newBuilder().setSrq(in.readIntLE());
        int mask = in.readIntLE();
        if ((mask & SRQ_MAX_WR) != 0) {
            throw Refused.invalid(VerbsCause.NOT_SUPPORTED, "an SRQ cannot be resized");
        }
        if ((mask & SRQ_LIMIT) != 0) {
            request.setSrqLimit(in.skipBytes(Integer.BYTES).readIntLE());
        }
        context.srqs().modify(request.build());
    }

    private UserAbi.Rings ringsOf(Command command) {
        return abi.ringsOf(
                command.driverPart, rings, context.node().port().address().linkLayer());
    }

    private void destroy(Kind kind, int number, IntConsumer destructor, Command command, Runnable onDone) {
        destructor.accept(number);
        events.onDestroyed(kind, number, command::add, onDone);
    }
}
