package io.verbsim.agent.device.hns.format;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.format.CqeOwner;
import io.verbsim.agent.device.format.ReceiveOpcode;
import io.verbsim.agent.device.format.Ring;
import io.verbsim.agent.memory.AddressSpace;
import io.verbsim.v1.WcStatus;
import io.verbsim.wire.Mac;
import java.util.Objects;

/** A working copy of one CQE. */
public final class CqEntry implements CqeOwner {
    public static final int LENGTH = 32;

    /** The packet types are 0 for RoCE v1, and then RoCEv2 over IPv4 and over IPv6. */
    private static final int PACKET_IPV4 = 1;

    private static final Field OPCODE = Field.bits(0, 4, 0);
    private static final Field RQ_INLINE = Field.bit(0, 5);
    private static final Field RECEIVE = Field.bit(0, 6);
    private static final Field STATUS = Field.bits(0, 15, 8);
    private static final Field WQE_INDEX = Field.bits(0, 31, 16);
    private static final Field IMMEDIATE_OR_KEY = Field.word(4);
    private static final Field QP_NUMBER = Field.bits(12, 23, 0);
    private static final Field SUB_STATUS = Field.bits(12, 31, 24);
    private static final Field BYTE_COUNT = Field.word(16);
    private static final int SOURCE_MAC = 20;
    private static final Field PACKET_TYPE = Field.bits(24, 17, 16);
    private static final Field VLAN = Field.bits(24, 29, 18);
    private static final Field TAGGED = Field.bit(24, 30);
    private static final Field SOURCE_QP = Field.bits(28, 23, 0);
    private static final Field SERVICE_LEVEL = Field.bits(28, 26, 24);
    private static final Field PORT = Field.bits(28, 29, 27);
    private static final Field GRH = Field.bit(28, 30);

    private final ByteBuf bytes = Unpooled.wrappedBuffer(new byte[LENGTH]);

    public void load(AddressSpace rings, Ring ring, int index) {
        rings.read(ring.addressOf(index), bytes, 0, LENGTH);
    }

    public void publish(AddressSpace rings, Ring ring, int index) {
        Owner.publish(rings, ring, index, bytes);
    }

    public void encode(Cqe cqe) {
        bytes.setZero(0, LENGTH);
        RECEIVE.set(bytes, !cqe.send);
        STATUS.set(bytes, CqeStatus.encode(cqe.status));
        WQE_INDEX.set(bytes, cqe.wqeIndex);
        QP_NUMBER.set(bytes, cqe.qpNumber);
        if (cqe.status != WcStatus.WC_STATUS_SUCCESS) {
            return;
        }
        BYTE_COUNT.set(bytes, cqe.byteLength);
        if (cqe.send) {
            OPCODE.set(bytes, Objects.requireNonNull(WqeOpcode.of(cqe.opcode)).code());
            return;
        }
        OPCODE.set(bytes, ReceiveOpcode.of(cqe.opcode).code());
        RQ_INLINE.set(bytes, cqe.inline);
        IMMEDIATE_OR_KEY.set(bytes, cqe.immediateOrKey);
        PACKET_TYPE.set(bytes, PACKET_IPV4);
        PORT.set(bytes, HnsLimits.PORT);
        if (cqe.datagram) {
            Mac.set(bytes, SOURCE_MAC, cqe.sourceMac);
            VLAN.set(bytes, cqe.vlan);
            TAGGED.set(bytes, cqe.vlan != 0);
            SOURCE_QP.set(bytes, cqe.sourceQp);
            SERVICE_LEVEL.set(bytes, cqe.serviceLevel);
            GRH.set(bytes, cqe.hasGrh);
        }
    }

    public int opcode() {
        return OPCODE.get(bytes);
    }

    public boolean isInline() {
        return RQ_INLINE.isSet(bytes);
    }

    @Override
    public boolean isSend() {
        return !RECEIVE.isSet(bytes);
    }

    public int status() {
        return STATUS.get(bytes);
    }

    @Override
    public int wqeIndex() {
        return WQE_INDEX.get(bytes);
    }

    public int immediateOrKey() {
        return IMMEDIATE_OR_KEY.get(bytes);
    }

    @Override
    public int qpNumber() {
        return QP_NUMBER.get(bytes);
    }

    public int subStatus() {
        return SUB_STATUS.get(bytes);
    }

    public int byteCount() {
        return BYTE_COUNT.get(bytes);
    }

    long sourceMac() {
        return Mac.get(bytes, SOURCE_MAC);
    }

    public int packetType() {
        return PACKET_TYPE.get(bytes);
    }

    public int vlan() {
        return VLAN.get(bytes);
    }

    public boolean isTagged() {
        return TAGGED.isSet(bytes);
    }

    public int sourceQp() {
        return SOURCE_QP.get(bytes);
    }

    public int serviceLevel() {
        return SERVICE_LEVEL.get(bytes);
    }

    public int port() {
        return PORT.get(bytes);
    }

    public boolean hasGrh() {
        return GRH.isSet(bytes);
    }
}
