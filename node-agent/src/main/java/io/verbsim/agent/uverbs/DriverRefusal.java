package io.verbsim.agent.uverbs;

import com.google.common.collect.Streams;
import io.netty.buffer.ByteBuf;
import io.verbsim.agent.verbs.Checks;
import io.verbsim.agent.verbs.Context;
import io.verbsim.agent.verbs.Node;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.DeviceAttr;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpCap;
import io.verbsim.v1.QpState;
import java.util.EnumSet;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A call that the program's driver refused by itself, with the numbers that the library has noted. The driver gives only
 * an errno, so the reason is found by making its checks again.
 */
final class DriverRefusal {
    /** In the order of the library's {@code enum call}. */
    private enum Call {
        POST_SEND,
        POST_RECV,
        POST_SRQ_RECV,
        BIND_MW,
        WR_COMPLETE,
        CREATE_QP,
        CREATE_CQ,
        CREATE_SRQ,
        CREATE_AH,
        RESIZE_CQ
    }

    private static final int LENGTH = 40;
    private static final int VALUES = 6;
    private static final int SEND_INLINE = 1 << 3;
    private static final int UD_QP = 4;

    private final Context context;
    private final DeviceAttr device;
    private final int errno;
    private final Call call;
    private final int object;
    private final long wrId;
    private final int[] values;

    @SuppressWarnings("EnumOrdinal")
    DriverRefusal(Context context, int errno, ByteBuf in) {
        Checks.inRange("the length of a refusal", in.readableBytes(), LENGTH, LENGTH);
        this.context = context;
        this.device = context.node().queryDevice();
        this.errno = errno;
        call = Call.values()[Checks.atMost("the number of a call", in.readIntLE(), Call.values().length - 1)];
        object = in.readIntLE();
        wrId = in.readLongLE();
        values = IntStream.generate(in::readIntLE).limit(VALUES).toArray();
    }

    /** Throws {@link Refused} if the object has been destroyed meanwhile. */
    IncidentRecord.Builder incident() {
        Stream<Optional<String>> checks = switch (call) {
            case POST_SEND -> sendChecks(context.qps().get(object), values[0], values[1], values[2], values[3]);
            case BIND_MW, WR_COMPLETE -> queueChecks(context.qps().get(object));
            case POST_RECV -> receiveChecks(context.qps().get(object));
            case POST_SRQ_RECV ->
                Stream.of(
                        above(
                                "num_sge",
                                values[0],
                                "the SRQ has SGEs for",
                                context.srqs().query(object).getMaxSge()),
                        when(outOfRoom(), "the SRQ is full; a slot is freed when its completion is polled"));
            case CREATE_QP -> creationChecks();
            case CREATE_CQ, RESIZE_CQ ->
                Stream.of(when(values[0] == 0, "cqe is 0"), above("cqe", values[0], "max_cqe is", device.getMaxCqe()));
            case CREATE_SRQ ->
                Stream.of(
                        above("max_wr", values[0], "max_srq_wr is", device.getMaxSrqWr()),
                        above("max_sge", values[1], "max_srq_sge is", device.getMaxSrqSge()),
                        when(values[1] == 0, "max_sge is 0"));
            case CREATE_AH ->
                Stream.of(
                        when(
                                errno == ErrorNumber.ERROR_NUMBER_EOPNOTSUPP_VALUE,
                                "the driver of " + device.getDevice() + " has no address handles"),
                        when(values[1] != Node.PORT_NUMBER, "port_num is " + values[1] + ", and the only port is 1"),
                        when(values[0] == 0, "is_global is 0, and on RoCE an address needs a GRH"));
        };
        String why = checks.flatMap(Optional::stream)
                .findFirst()
                .orElse("the driver gave errno " + errno + " for its arguments");
        boolean post = EnumSet.range(Call.POST_SEND, Call.POST_SRQ_RECV).contains(call);
        IncidentRecord.Builder incident = new Reason(
                        UverbsCause.REFUSED_BY_DRIVER,
                        post ? "at wr_id " + Long.toUnsignedString(wrId) + ", " + why : why)
                .toIncident(IncidentKind.INCIDENT_KIND_REFUSAL)
                .setOperation(call.name());
        return EnumSet.of(Call.POST_SEND, Call.POST_RECV, Call.BIND_MW, Call.WR_COMPLETE)
                        .contains(call)
                ? incident.setQpNum(object)
                : incident;
    }

    private Stream<Optional<String>> sendChecks(Qp qp, int sges, int opcode, int flags, int length) {
        QpCap cap = qp.query().getCap();
        return Streams.concat(
                Stream.of(
                        above("num_sge", sges, "the QP's max_send_sge is", cap.getMaxSendSge()),
                        above(
                                "the length of the inline data",
                                (flags & SEND_INLINE) == 0 ? 0 : length,
                                "the QP's max_inline_data is",
                                cap.getMaxInlineData())),
                queueChecks(qp),
                Stream.of(when(
                        true,
                        "the driver does not take opcode " + opcode + " with send_flags 0x" + Integer.toHexString(flags)
                                + " on a " + Words.name(qp.type()) + " QP")));
    }

    private Stream<Optional<String>> queueChecks(Qp qp) {
        boolean early = qp.state().getNumber() < QpState.QP_STATE_RTS_VALUE;
        return Stream.of(
                when(
                        outOfRoom(),
                        "the send queue has no room beyond its max_send_wr of "
                                + qp.query().getCap().getMaxSendWr()
                                + "; a slot is freed when its completion, or a later one, is polled"),
                when(early, "the QP is in " + Words.name(qp.state()) + ", and takes sends only from RTS on"));
    }

    private Stream<Optional<String>> receiveChecks(Qp qp) {
        QpCap cap = qp.query().getCap();
        return Stream.of(
                when(qp.srqNumber().isPresent(), "the QP has an SRQ, which takes receives by ibv_post_srq_recv"),
                above("num_sge", values[0], "the QP's max_recv_sge is", cap.getMaxRecvSge()),
                when(
                        outOfRoom(),
                        "the receive queue has no room beyond its max_recv_wr of " + cap.getMaxRecvWr()
                                + "; a slot is freed when its completion is polled"),
                when(qp.state() == QpState.QP_STATE_RESET, "the QP is in RESET"));
    }

    private Stream<Optional<String>> creationChecks() {
        return Stream.of(
                above("max_send_wr", values[0], "max_qp_wr is", device.getMaxQpWr()),
                above("max_recv_wr", values[1], "max_qp_wr is", device.getMaxQpWr()),
                above("max_send_sge", values[2], "max_sge is", device.getMaxSge()),
                above("max_recv_sge", values[3], "max_sge is", device.getMaxSge()),
                when(
                        errno == ErrorNumber.ERROR_NUMBER_EOPNOTSUPP_VALUE,
                        "the driver of " + device.getDevice() + " lacks qp_type " + values[5]
                                + (values[5] == UD_QP ? " (UD)" : "") + ", or a feature that comp_mask asks for"),
                when(
                        true,
                        "the driver does not take max_send_wr " + values[0] + ", max_recv_wr " + values[1]
                                + ", max_send_sge " + values[2] + ", max_recv_sge " + values[3]
                                + " and max_inline_data " + values[4] + " on qp_type " + values[5]
                                + ", or the comp_mask"));
    }

    private boolean outOfRoom() {
        return errno == ErrorNumber.ERROR_NUMBER_ENOMEM_VALUE;
    }

    private static Optional<String> above(String field, int value, String limitWords, int limit) {
        return when(
                Integer.compareUnsigned(value, limit) > 0,
                field + " is " + Integer.toUnsignedString(value) + ", and " + limitWords + " " + limit);
    }

    private static Optional<String> when(boolean holds, String why) {
        return holds ? Optional.of(why) : Optional.empty();
    }
}
