package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.adapter.IwarpQp;
import io.verbsim.wire.Header;

/** The body of the message that joins a QP to its TCP connection. */
public final class InitSegment extends Header {
    static final int AT = 16;
    public static final int FLITS = 9;

    private static final int QP = 0;
    private static final int PD = 4;
    private static final int SEND_CQ = 8;
    private static final int RECEIVE_CQ = 12;
    private static final int RECEIVE_TABLE = 16;
    private static final int RECEIVE_TABLE_SIZE = 20;
    private static final int MPA = 24;
    private static final int CAPABILITIES = 25;
    private static final int EMSS = 26;
    private static final int ROLE = 28;
    private static final int EARLY_RECEIVES = 30;
    private static final int ORD = 32;
    private static final int IRD = 36;
    private static final int RING = 40;
    private static final int RING_SLOTS = 48;
    private static final int RECEIVE_SEQUENCE = 52;

    private static final int RECEIVE_MARKERS = 1;
    private static final int SEND_MARKERS = 2;
    private static final int CRC = 4;
    private static final int IETF = 8;

    private static final int READ_WRITE_BIND = 7;
    private static final int FAST_REGISTER_STAG0 = 0x18;

    private static final int INITIATOR = 1;
    private static final int OPENS_WITH_READ = 4;
    private static final int CHANNEL_SHIFT = 4;

    public void write(QpLayout qp, IwarpQp.Settings settings, int earlyReceives) {
        // The opening read needs a place at both ends, whatever the application asked for.
        int leastOrd = settings.peerToPeer() && settings.initiator() ? 1 : 0;
        int leastIrd = settings.peerToPeer() && !settings.initiator() ? 1 : 0;
        int mpa = IETF
                | (settings.crc() ? CRC : 0)
                | (settings.receiveMarkers() ? RECEIVE_MARKERS : 0)
                | (settings.sendMarkers() ? SEND_MARKERS : 0);
        int role = (settings.initiator() ? INITIATOR : 0)
                | (settings.peerToPeer() ? OPENS_WITH_READ : 0)
                | settings.channel() << CHANNEL_SHIFT;
        buffer.setInt(offset + QP, qp.number())
                .setInt(offset + PD, qp.pd())
                .setInt(offset + SEND_CQ, qp.sendCq().number())
                .setInt(offset + RECEIVE_CQ, qp.receiveCq().number())
                .setInt(offset + RECEIVE_TABLE, (int) qp.receiveTable().address())
                .setInt(offset + RECEIVE_TABLE_SIZE, qp.receiveTable().slots())
                .setByte(offset + MPA, mpa)
                .setByte(offset + CAPABILITIES, READ_WRITE_BIND | (qp.kernel() ? FAST_REGISTER_STAG0 : 0))
                .setShort(offset + EMSS, settings.emss())
                .setShort(offset + ROLE, role)
                .setShort(offset + EARLY_RECEIVES, earlyReceives)
                .setInt(offset + ORD, Math.max(leastOrd, settings.ord()))
                .setInt(offset + IRD, Math.max(leastIrd, settings.ird()))
                .setLong(offset + RING, qp.ring().address())
                .setInt(offset + RING_SLOTS, qp.ring().slots())
                .setInt(offset + RECEIVE_SEQUENCE, settings.receiveSequence());
    }
}
