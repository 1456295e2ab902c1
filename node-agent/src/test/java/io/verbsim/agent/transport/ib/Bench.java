package io.verbsim.agent.transport.ib;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.verbsim.agent.device.Device;
import io.verbsim.agent.device.Devices;
import io.verbsim.agent.hosted.HostedContext;
import io.verbsim.agent.hosted.HostedCq;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.hosted.HostedQp;
import io.verbsim.agent.memory.Access;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.NodeLimits;
import io.verbsim.runtime.incident.Words;
import io.verbsim.runtime.link.Link;
import io.verbsim.runtime.link.Marker;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.CreateCqRequest;
import io.verbsim.v1.CreateQpRequest;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.PathMtu;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import io.verbsim.v1.QpType;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.RegMrRequest;
import io.verbsim.v1.ScatterGather;
import io.verbsim.v1.SendWr;
import io.verbsim.v1.Wc;
import io.verbsim.v1.WrOpcode;
import io.verbsim.wire.AddressVector;
import io.verbsim.wire.Frame;
import io.verbsim.wire.FrameWriter;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.Opcode;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.Psn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** One node with a connected QP, whose peer is the test: it builds the frames that arrive and reads those that leave. */
final class Bench implements AutoCloseable {
    static final int MTU = 256;
    static final int SEND_PSN = 0xff_fffe;
    static final int RECEIVE_PSN = 100;
    static final long TIMEOUT_NS = 4096L << 14;
    private static final int PEER_QP = 17;
    private static final PortAddress LOCAL = PortAddress.ethernet(1, 0x0a000001, 0);
    private static final PortAddress PEER = PortAddress.ethernet(2, 0x0a000002, 0);

    final VirtualClock clock = new VirtualClock();
    final List<IncidentRecord> incidents = new ArrayList<>();
    final HostedContext context;
    final HostedQp qp;
    final long address;
    final int key;
    final List<Marker> markers = new ArrayList<>();
    final List<Long> echoes = new ArrayList<>();
    boolean writable = true;

    /** If not, the node's markers collect in {@link #markers}. */
    boolean echoing = true;

    private final Node node;
    private final int qpNumber;
    private final int cq;
    private final List<Frame> sent = new ArrayList<>();

    Bench(QpType type, UnaryOperator<QpAttr.Builder> attributes) {
        Device emulated = Devices.create("mlx4", clock::nowNs);
        node = new Node(
                emulated.adapter(),
                LinkLayer.ETHERNET,
                false,
                NodeLimits.DEFAULT,
                clock,
                new SplittableRandom(1),
                this::record,
                new SimpleMeterRegistry());
        node.linkUp(LOCAL, new Cable());
        context = new HostedNode(node, emulated).open(() -> {});
        int pd = context.allocPd().getPd();
        address = context.buffers().allocate(4 << 20);
        key = context.verbs()
                .keys()
                .register(RegMrRequest.newBuilder()
                        .setPd(pd)
                        .setAddr(address)
                        .setLength(4 << 20)
                        .setAccess(Access.LOCAL_WRITE | Access.REMOTE)
                        .build())
                .getRkey();
        cq = context.createCq(CreateCqRequest.newBuilder().setCqe(256).build(), false)
                .number();
        QpCap cap = QpCap.newBuilder()
                .setMaxSendWr(64)
                .setMaxRecvWr(64)
                .setMaxSendSge(1)
                .setMaxRecvSge(1)
                .build();
        qpNumber = context.createQp(CreateQpRequest.newBuilder()
                        .setPd(pd)
                        .setQpType(type)
                        .setSendCq(cq)
                        .setRecvCq(cq)
                        .setCap(cap)
                        .setSqSigAll(true)
                        .build())
                .getQpNum();
        qp = context.qp(qpNumber);
        qp.modify(QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_INIT)
                .setPkeyIndex(0)
                .setPortNum(1)
                .setQpAccessFlags(Access.REMOTE)
                .build());
        QpAttr.Builder rtr = QpAttr.newBuilder()
                .setQpState(QpState.QP_STATE_RTR)
                .setAhAttr(AhAttr.newBuilder().setDgid("10.0.0.2"))
                .setPathMtu(PathMtu.PATH_MTU_256)
                .setDestQpNum(PEER_QP)
                .setRqPsn(RECEIVE_PSN);
        QpAttr.Builder rts =
                QpAttr.newBuilder().setQpState(QpState.QP_STATE_RTS).setSqPsn(SEND_PSN);
        if (type == QpType.QP_TYPE_RC) {
            rtr.setMaxDestRdAtomic(2).setMinRnrTimer(12);
            rts.setTimeout(14).setRetryCnt(7).setRnrRetry(7).setMaxRdAtomic(2);
        }
        qp.modify(rtr.build());
        qp.modify(attributes.apply(rts).build());
    }

    /** Posts a request whose local memory is the start of the buffer. */
    void post(WrOpcode opcode, int length, int flags) {
        qp.postSend(List.of(SendWr.newBuilder()
                .setOpcode(opcode)
                .setSendFlags(flags)
                .addSgList(sge(0, length))
                .setRemoteAddr(0x1000)
                .setRkey(0x234)
                .build()));
    }

    void postReceive(int offset, int length) {
        qp.postRecv(List.of(RecvWr.newBuilder()
                .setWrId(offset)
                .addSgList(sge(offset, length))
                .build()));
    }

    /** A frame from the peer, with a payload of bytes that all equal the low byte of its PSN. */
    void arrive(Opcode opcode, int psn, int length, Consumer<Frame> headers) {
        byte[] bytes = new byte[length + Frame.MAX_OVERHEAD];
        Arrays.fill(bytes, (byte) psn);
        ByteBuf buffer = Unpooled.wrappedBuffer(bytes);
        Frame frame = new FrameWriter(PEER).begin(buffer, 0, pathToNode(), PEER_QP, qpNumber, opcode, length);
        frame.bth().psn(psn & Psn.MASK).ackRequest(opcode.isLast() && !opcode.isResponse());
        headers.accept(frame);
        node.port().onFrame(buffer, 0, frame.seal());
    }

    void arrive(Opcode opcode, int psn, int length) {
        arrive(opcode, psn, length, frame -> {});
    }

    void echo(Marker marker) {
        node.port().onMarker(Marker.echo(marker.id()), Unpooled.EMPTY_BUFFER, 0, 0);
    }

    /** A marker from the peer. */
    void mark(long id) {
        ByteBuf buffer = Unpooled.buffer(Frame.MAX_OVERHEAD);
        int length = new FrameWriter(PEER)
                .begin(buffer, 0, pathToNode(), PEER_QP, qpNumber, Opcode.RC_ACKNOWLEDGE, 0)
                .seal();
        node.port().onMarker(new Marker(id, 0, false), buffer, 0, length);
    }

    void holdPeer(boolean on) {
        node.port().hold(PEER.ipv4(), on);
    }

    List<String> stalls() {
        return node.stalls().stream().map(IncidentRecord::getCode).toList();
    }

    void acknowledge(int psn, int syndrome) {
        arrive(Opcode.RC_ACKNOWLEDGE, psn, 0, frame -> frame.aeth().syndrome(syndrome));
    }

    /** Ends the batch, lets the node do all that it can without time passing, and takes what it has sent. */
    List<Frame> sent() {
        node.port().onBatchEnd();
        clock.advanceTo(clock.nowNs());
        List<Frame> frames = List.copyOf(sent);
        sent.clear();
        return frames;
    }

    /** As {@link #sent}, each frame as its opcode, its PSN and any NAK syndrome. */
    List<String> trace() {
        return sent().stream()
                .map(frame -> frame.opcode() + " " + frame.bth().psn()
                        + (frame.opcode() == Opcode.RC_ACKNOWLEDGE
                                        && !frame.aeth().isAck()
                                ? " nak " + Integer.toHexString(frame.aeth().syndrome())
                                : ""))
                .toList();
    }

    List<Wc> poll() {
        return context.cq(cq).poll(HostedCq.MAX_BATCH);
    }

    List<String> statuses() {
        return poll().stream()
                .map(completion -> Words.name(completion.getStatus()))
                .toList();
    }

    byte byteAt(int offset) {
        return context.buffers().read(address + offset, 1).byteAt(0);
    }

    void pass(long nanoseconds) {
        clock.advanceTo(clock.nowNs() + nanoseconds);
    }

    @Override
    public void close() {
        node.close();
    }

    private static AddressVector pathToNode() {
        AddressVector to = new AddressVector();
        to.gid(LOCAL.gid());
        to.mac = LOCAL.mac();
        return to;
    }

    private ScatterGather sge(int offset, int length) {
        return ScatterGather.newBuilder()
                .setAddr(address + offset)
                .setLength(length)
                .setLkey(key)
                .build();
    }

    private IncidentRecord record(IncidentRecord.Builder incident) {
        incidents.add(incident.build());
        return incident.build();
    }

    private final class Cable implements Link {
        private ByteBuf buffer;

        @Override
        public boolean writable() {
            return writable;
        }

        @Override
        public long queuedBytes() {
            return 0;
        }

        @Override
        public ByteBuf begin(int maxLength) {
            buffer = Unpooled.buffer(maxLength);
            return buffer;
        }

        @Override
        public void commit(int length) {
            Frame frame = new Frame();
            assertThat(frame.parse(LinkLayer.ETHERNET, buffer, 0, length)).isNull();
            assertThat(frame.verify()).isNull();
            sent.add(frame);
        }

        /** The test's frames take no time, so none is ever behind a marker. */
        @Override
        public void send(Marker marker, ByteBuf frame, int offset, int length) {
            if (marker.isEcho()) {
                echoes.add(marker.id());
            } else if (echoing) {
                clock.execute(() -> echo(marker));
            } else {
                markers.add(marker);
            }
        }

        @Override
        public void close() {}
    }
}
