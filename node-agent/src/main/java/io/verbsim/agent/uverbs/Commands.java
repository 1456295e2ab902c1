package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.UserAbi;
import io.verbsim.agent.device.format.Sizes;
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
import io.verbsim.v1.QpCap;
import io.verbsim.v1.SrqAttr;
import java.util.Set;
import java.util.function.IntConsumer;

/** Carries out a program's commands on its context. An object's handle is its number on the node. */
final class Commands {
    private static final int COMPLETION_VECTORS = 1;
    private static final int CQ_TIMESTAMPS = 1;
    private static final int SRQ_MAX_WR = 1;
    private static final int SRQ_LIMIT = 2;

    private static final int CQ_MODERATE = 1;
    private static final int BLOCK_SELF_MCAST_LB = 1 << 1;

    /** Linux knows these flags of a QP, which are for raw packet QPs or other cards. */
    private static final int OTHER_QP_FLAGS = 0xf1c;

    /** Raw packets, the two halves of XRC, and a driver's own. */
    private static final Set<Integer> OTHER_QP_TYPES = Set.of(8, 9, 10, 0xff);

    private final Context context;
    private final UserAbi abi;
    private final RegionCommands regions;
    private final ProcessSpace rings;
    private final Events events;

    Commands(Context context, UserAbi abi, ProcessSpace rings, Events events, Upcalls program) {
        this.context = context;
        this.abi = abi;
        this.regions = new RegionCommands(context.keys(), program);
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
            case REG_MR -> regions.register(command, onDone);
            case REREG_MR -> regions.reregister(command, onDone);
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
                abi.writePd(command.add(pd).response, pd);
            }
            case DEALLOC_PD -> context.keys().deallocPd(in.readIntLE());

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
            case RESIZE_CQ -> resizeCq(command, in);
            case MODIFY_CQ_EX -> {
                // Moderation allows the card to delay events, and does not oblige it to.
                context.cqs().get(in.readIntLE());
                Checks.inRange("the mask of ibv_modify_cq", in.readIntLE(), CQ_MODERATE, CQ_MODERATE);
            }
            case CREATE_QP, CREATE_QP_EX -> createQp(command, in);
            case QUERY_QP -> {
                Qp qp = context.qps().get(command.nextQp());
                QpAttributes.write(qp.query(), qp.signalsAll(), command);
            }
            case MODIFY_QP, MODIFY_QP_EX -> {
                QpAttributes.modify(
                        command, context.qps(), node.port().address().linkLayer());
                if (command.verb == Verb.MODIFY_QP_EX) {
                    command.endExtended();
                }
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
        if (channel == null) {
            cq.raiseNoEvents();
        }
        command.add(cq.number(), abi.announcedEntries(cq.capacity()));
        if (extended) {
            command.endExtended();
        }
        abi.writeCq(command.response, cq.number());
    }

    private void resizeCq(Command command, ByteBuf in) {
        Cq cq = context.cqs().get(in.readIntLE());
        int entries = in.readIntLE();
        context.cqs().resize(cq, entries, layout -> ringsOf(command).resized(layout, entries));
        command.add(cq.capacity(), 0);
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
                        .setMaxRecvSge(usableSges(
                                in.readIntLE(), context.node().queryDevice().getMaxSge()))
                        .setMaxInlineData(in.readIntLE()))
                .setSqSigAll(in.readBoolean())
                .setQpTypeValue(in.readUnsignedByte());
        if (!in.readBoolean()) {
            request.clearSrq();
        }
        int flags = command.verb == Verb.CREATE_QP_EX
                ? in.skipBytes(1 + Integer.BYTES).readIntLE()
                : 0;
        checkQpKind(request.getQpTypeValue(), flags);
        CreateQpResponse qp = context.qps().create(request.build(), ringsOf(command)::qp);
        if (flags == BLOCK_SELF_MCAST_LB) {
            context.qps().get(qp.getQpNum()).blockOwnMulticast();
        }
        events.onCreated(Kind.QP, qp.getQpNum(), element, null);
        QpCap cap = qp.getCap();
        int spare = cap.getMaxRecvWr() == 0 ? 0 : abi.spareReceiveSges();
        QpAttributes.addCap(
                        cap.toBuilder()
                                .setMaxRecvSge(cap.getMaxRecvSge() + spare)
                                .build(),
                        command.add(qp.getQpNum(), qp.getQpNum()))
                .add(0);
        if (command.verb == Verb.CREATE_QP_EX) {
            command.endExtended();
        }
        abi.writeQp(command.response);
    }

    /** A driver with spare SGEs counts them, and its rounding may take it past the device's limit. */
    private int usableSges(int asked, int limit) {
        int spare = abi.spareReceiveSges();
        return spare > 0 && asked > 0 && asked <= Sizes.powerOfTwo(limit + spare)
                ? Math.min(asked - spare, limit)
                : asked;
    }

    private static void checkQpKind(int type, int flags) {
        if (OTHER_QP_TYPES.contains(type)) {
            throw Refused.unsupported(VerbsCause.NOT_SUPPORTED, "XRC and raw packet QPs are not emulated");
        }
        if ((flags & ~(BLOCK_SELF_MCAST_LB | OTHER_QP_FLAGS)) != 0) {
            throw Refused.invalid(VerbsCause.BAD_VALUE, "the create_flags 0x%x are unknown", flags);
        }
        if ((flags & OTHER_QP_FLAGS) != 0) {
            throw Refused.unsupported(
                    VerbsCause.NOT_SUPPORTED,
                    "of the create_flags 0x%x, the device has only BLOCK_SELF_MCAST_LB",
                    flags);
        }
    }

    private void createSrq(Command command, ByteBuf in) {
        long element = in.readLongLE();
        CreateSrqRequest request = CreateSrqRequest.newBuilder()
                .setPd(in.readIntLE())
                .setMaxWr(in.readIntLE())
                .setMaxSge(
                        usableSges(in.readIntLE(), context.node().queryDevice().getMaxSrqSge()))
                .build();
        CreateSrqResponse srq = context.srqs()
                .create(request, number -> ringsOf(command).srq(number, request.getMaxWr(), request.getMaxSge()));
        events.onCreated(Kind.SRQ, srq.getSrq(), element, null);
        command.add(
                srq.getSrq(),
                srq.getAttr().getMaxWr(),
                srq.getAttr().getMaxSge() + abi.spareReceiveSges(),
                srq.getSrq());
        abi.writeSrq(command.response, srq.getSrq());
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
