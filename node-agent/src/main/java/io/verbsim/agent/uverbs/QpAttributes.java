package io.verbsim.agent.uverbs;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.agent.verbs.QpVerbs;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.QueryQpResponse;
import io.verbsim.wire.Gid;
import io.verbsim.wire.Grh;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Psn;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Between the structs of {@code ibv_modify_qp} and {@code ibv_query_qp} and the attributes of a QP. */
final class QpAttributes {
    /** The bits of {@code ibv_qp_attr_mask}. */
    private static final int STATE = 1;

    private static final int CUR_STATE = 1 << 1;
    private static final int EN_SQD_ASYNC_NOTIFY = 1 << 2;
    private static final int ACCESS_FLAGS = 1 << 3;
    private static final int PKEY_INDEX = 1 << 4;
    private static final int PORT = 1 << 5;
    private static final int QKEY = 1 << 6;
    private static final int AV = 1 << 7;
    private static final int PATH_MTU = 1 << 8;
    private static final int TIMEOUT = 1 << 9;
    private static final int RETRY_CNT = 1 << 10;
    private static final int RNR_RETRY = 1 << 11;
    private static final int RQ_PSN = 1 << 12;
    private static final int MAX_RD_ATOMIC = 1 << 13;
    private static final int ALT_PATH = 1 << 14;
    private static final int MIN_RNR_TIMER = 1 << 15;
    private static final int SQ_PSN = 1 << 16;
    private static final int MAX_DEST_RD_ATOMIC = 1 << 17;
    private static final int PATH_MIG_STATE = 1 << 18;
    private static final int CAP = 1 << 19;
    private static final int DEST_QPN = 1 << 20;

    private static final int ALL_BITS = (DEST_QPN << 1) - 1;

    /** Offsets in the command. */
    private static final int PATH_LENGTH = 32;

    private static final int PATH_PORT = 31;
    private static final int CURRENT_STATE = 97;
    private static final int ALTERNATE_PORT = 108;

    private QpAttributes() {}

    /** As the kernel does, this cuts fields to their widths, and passes over what an address has for the other link layer. */
    static void modify(Command command, QpVerbs qps, LinkLayer link) {
        ByteBuf whole = command.request.slice();
        ByteBuf in = command.request;
        AhAttr path = readPath(in.readSlice(PATH_LENGTH), link);
        in.skipBytes(PATH_LENGTH);
        Qp qp = qps.get(command.nextQp());
        Masked fields = new Masked(in.readIntLE());
        QpAttr change = read(in, fields, path);
        checkUnkept(whole, fields, qp, change.hasQpState() ? change.getQpState() : qp.state());
        qp.modify(change);
    }

    /** Checks the attributes that a QP does not keep. It takes an alternate path, and never migrates to it. */
    private static void checkUnkept(ByteBuf command, Masked fields, Qp qp, QpState next) {
        if (fields.has(~ALL_BITS)) {
            throw Refused.unsupported(
                    VerbsCause.NOT_SUPPORTED,
                    "the device has no attribute 0x%x, such as a rate limit",
                    fields.mask & ~ALL_BITS);
        }
        if (fields.has(AV)) {
            requirePort("ah_attr.port_num", command.getUnsignedByte(PATH_PORT));
        }
        if (fields.has(ALT_PATH)) {
            requirePort("alt_port_num", command.getUnsignedByte(ALTERNATE_PORT));
            requirePort("alt_ah_attr.port_num", command.getUnsignedByte(PATH_LENGTH + PATH_PORT));
        }
        boolean connected = qp.type() != QpType.QP_TYPE_UD;
        boolean toRts = next == QpState.QP_STATE_RTS;
        boolean running =
                (toRts && qp.state() != QpState.QP_STATE_SQE) || (next == QpState.QP_STATE_SQD && qp.state() == next);
        int allowed = (toRts ? CUR_STATE : 0)
                | (connected && running ? PATH_MIG_STATE | ALT_PATH : 0)
                | (connected && next == QpState.QP_STATE_RTR ? ALT_PATH : 0);
        int foreign = fields.mask & (CUR_STATE | PATH_MIG_STATE | ALT_PATH | CAP) & ~allowed;
        if (foreign != 0) {
            throw Refused.invalid(
                    VerbsCause.FOREIGN_ATTRIBUTE,
                    "a %s QP going from %s to %s does not take the bits 0x%x of attr_mask",
                    Words.name(qp.type()),
                    Words.name(qp.state()),
                    Words.name(next),
                    foreign);
        }
        if (fields.has(CUR_STATE)
                && command.getUnsignedByte(CURRENT_STATE) != qp.state().getNumber()) {
            throw Refused.invalid(
                    VerbsCause.BAD_VALUE, "cur_qp_state is not %s, which the QP is in", Words.name(qp.state()));
        }
    }

    private static void requirePort(String field, int port) {
        Checks.inRange(field, port, Node.PORT_NUMBER, Node.PORT_NUMBER);
    }

    private static QpAttr read(ByteBuf in, Masked fields, AhAttr path) {
        QpAttr.Builder attr = fields.has(AV) ? QpAttr.newBuilder().setAhAttr(path) : QpAttr.newBuilder();
        fields.take(QKEY, in.readIntLE(), attr::setQkey);
        fields.take(RQ_PSN, in.readIntLE() & Psn.MASK, attr::setRqPsn);
        fields.take(SQ_PSN, in.readIntLE() & Psn.MASK, attr::setSqPsn);
        fields.take(DEST_QPN, in.readIntLE(), attr::setDestQpNum);
        fields.take(ACCESS_FLAGS, in.readIntLE() & Access.ALL, attr::setQpAccessFlags);
        fields.take(PKEY_INDEX, in.readUnsignedShortLE(), attr::setPkeyIndex);
        fields.take(STATE, in.skipBytes(Short.BYTES).readUnsignedByte(), attr::setQpStateValue);
        fields.take(PATH_MTU, in.skipBytes(1).readUnsignedByte(), attr::setPathMtuValue);
        fields.take(EN_SQD_ASYNC_NOTIFY, in.skipBytes(1).readUnsignedByte(), on -> attr.setEnSqdAsyncNotify(on != 0));
        fields.take(MAX_RD_ATOMIC, in.readUnsignedByte(), attr::setMaxRdAtomic);
        fields.take(MAX_DEST_RD_ATOMIC, in.readUnsignedByte(), attr::setMaxDestRdAtomic);
        fields.take(MIN_RNR_TIMER, in.readUnsignedByte(), attr::setMinRnrTimer);
        fields.take(PORT, in.readUnsignedByte(), attr::setPortNum);
        fields.take(TIMEOUT, in.readUnsignedByte(), attr::setTimeout);
        fields.take(RETRY_CNT, in.readUnsignedByte(), attr::setRetryCnt);
        fields.take(RNR_RETRY, in.readUnsignedByte(), attr::setRnrRetry);
        return attr.build();
    }

    static void write(QueryQpResponse qp, boolean signalAll, Command command) {
        QpAttr attr = qp.getAttr();
        ByteBuf out = command.response;
        writePath(attr, out);
        out.writeZero(PATH_LENGTH);
        addCap(qp.getCap(), command)
                .add(attr.getQkey(), attr.getRqPsn(), attr.getSqPsn(), attr.getDestQpNum(), attr.getQpAccessFlags());
        int none = 0;
        out.writeShortLE(attr.getPkeyIndex()).writeShortLE(none);
        IntStream.of(
                        attr.getQpStateValue(),
                        attr.getQpStateValue(),
                        attr.getPathMtuValue(),
                        none,
                        qp.getSqDraining() ? 1 : 0,
                        attr.getMaxRdAtomic(),
                        attr.getMaxDestRdAtomic(),
                        attr.getMinRnrTimer(),
                        attr.getPortNum(),
                        attr.getTimeout(),
                        attr.getRetryCnt(),
                        attr.getRnrRetry(),
                        none,
                        none,
                        signalAll ? 1 : 0)
                .forEach(out::writeByte);
    }

    static Command addCap(QpCap cap, Command command) {
        return command.add(
                cap.getMaxSendWr(),
                cap.getMaxRecvWr(),
                cap.getMaxSendSge(),
                cap.getMaxRecvSge(),
                cap.getMaxInlineData());
    }

    static Gid readGid(ByteBuf in) {
        return new Gid(in.readLong(), in.readLong());
    }

    private static AhAttr readPath(ByteBuf in, LinkLayer link) {
        Gid gid = readGid(in);
        int flowLabel = in.readIntLE() & Grh.MAX_FLOW_LABEL;
        int lid = in.readUnsignedShortLE();
        AhAttr.Builder path = AhAttr.newBuilder()
                .setDgid(gid.toString())
                .setFlowLabel(flowLabel)
                .setSgidIndex(in.skipBytes(Short.BYTES).readUnsignedByte())
                .setHopLimit(in.readUnsignedByte())
                .setTrafficClass(in.readUnsignedByte());
        int level = in.readUnsignedByte();
        boolean global = in.skipBytes(Short.BYTES).readBoolean();
        if (!global) {
            path.clear();
        }
        return (link == LinkLayer.ETHERNET
                        ? path.setSl(level & 7)
                        : path.setSl(level & 15).setDlid(lid))
                .build();
    }

    private static void writePath(QpAttr attr, ByteBuf out) {
        AhAttr path = attr.getAhAttr();
        Gid gid = Gid.parse(path.getDgid()).orElse(new Gid(0, 0));
        out.writeLong(gid.high())
                .writeLong(gid.low())
                .writeIntLE(path.getFlowLabel())
                .writeIntLE(path.getDlid())
                .writeByte(path.getSgidIndex())
                .writeByte(path.getHopLimit())
                .writeByte(path.getTrafficClass())
                .writeMediumLE(path.getSl())
                .writeBoolean(!path.getDgid().isEmpty())
                .writeByte(attr.getPortNum());
    }

    private record Masked(int mask) {
        boolean has(int bits) {
            return (mask & bits) != 0;
        }

        void take(int bit, int value, IntConsumer setter) {
            if (has(bit)) {
                setter.accept(value);
            }
        }
    }
}
