package io.verbsim.sdk;

import io.verbsim.v1.QpAttr;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Attributes of a QP, as {@code ibv_qp_attr}: those that are present are the attribute mask. It is immutable, and each
 * method that sets one returns a copy. Whether a value or a combination is legal is for the device to say.
 */
public final class QpAttributes {
    private static final QpAttributes NONE = new QpAttributes(QpAttr.getDefaultInstance());

    final QpAttr wire;

    QpAttributes(QpAttr wire) {
        this.wire = wire;
    }

    /** No attribute at all. */
    public static QpAttributes none() {
        return NONE;
    }

    /** Only the state to move to. */
    public static QpAttributes to(QueuePair.State state) {
        return NONE.state(state);
    }

    private QpAttributes with(UnaryOperator<QpAttr.Builder> change) {
        return new QpAttributes(change.apply(wire.toBuilder()).build());
    }

    /** The state to move to. */
    public QpAttributes state(QueuePair.State state) {
        return with(attr -> attr.setQpStateValue(Codes.QP_STATE.encode(state)));
    }

    public Optional<QueuePair.State> state() {
        return wire.hasQpState() ? Optional.of(Codes.QP_STATE.decode(wire.getQpStateValue())) : Optional.empty();
    }

    /** What the peer may do through this QP, whatever its keys allow. */
    public QpAttributes access(Access... access) {
        return with(attr -> attr.setQpAccessFlags(Codes.ACCESS.encodeBits(access)));
    }

    /** Empty if it is not set. */
    public Set<Access> accessFlags() {
        return Codes.ACCESS.decodeBits(wire.getQpAccessFlags());
    }

    /** Where the peer is. */
    public QpAttributes address(AddressVector address) {
        return with(attr -> attr.setAhAttr(address.wire));
    }

    public Optional<AddressVector> address() {
        return wire.hasAhAttr() ? Optional.of(new AddressVector(wire.getAhAttr())) : Optional.empty();
    }

    /** 256, 512, 1024, 2048 or 4096 bytes. */
    public QpAttributes pathMtu(int bytes) {
        return with(attr -> attr.setPathMtuValue(Values.mtuCode(bytes)));
    }

    public OptionalInt pathMtu() {
        return Values.optional(wire.hasPathMtu(), Values.mtuBytes(wire.getPathMtuValue()));
    }

    /** The key that datagrams for a UD QP must carry. */
    public QpAttributes qkey(int qkey) {
        return with(attr -> attr.setQkey(qkey));
    }

    public OptionalInt qkey() {
        return Values.optional(wire.hasQkey(), wire.getQkey());
    }

    public QpAttributes pkeyIndex(int index) {
        return with(attr -> attr.setPkeyIndex(Values.count("P_Key index", index)));
    }

    public OptionalInt pkeyIndex() {
        return Values.optional(wire.hasPkeyIndex(), wire.getPkeyIndex());
    }

    /** Ports count from 1. */
    public QpAttributes port(int number) {
        return with(attr -> attr.setPortNum(Values.count("port number", number)));
    }

    public OptionalInt port() {
        return Values.optional(wire.hasPortNum(), wire.getPortNum());
    }

    /** The number of the peer's QP. */
    public QpAttributes destinationQp(int number) {
        return with(attr -> attr.setDestQpNum(Values.count("QP number", number)));
    }

    public OptionalInt destinationQp() {
        return Values.optional(wire.hasDestQpNum(), wire.getDestQpNum());
    }

    /** The first PSN that it expects, as {@code rq_psn}. */
    public QpAttributes receivePsn(int psn) {
        return with(attr -> attr.setRqPsn(Values.count("PSN", psn)));
    }

    public OptionalInt receivePsn() {
        return Values.optional(wire.hasRqPsn(), wire.getRqPsn());
    }

    /** The first PSN that it sends, as {@code sq_psn}. */
    public QpAttributes sendPsn(int psn) {
        return with(attr -> attr.setSqPsn(Values.count("PSN", psn)));
    }

    public OptionalInt sendPsn() {
        return Values.optional(wire.hasSqPsn(), wire.getSqPsn());
    }

    /** How many reads and atomics it serves at once. */
    public QpAttributes maxDestRdAtomic(int depth) {
        return with(attr -> attr.setMaxDestRdAtomic(Values.count("read depth", depth)));
    }

    public OptionalInt maxDestRdAtomic() {
        return Values.optional(wire.hasMaxDestRdAtomic(), wire.getMaxDestRdAtomic());
    }

    /** How many reads and atomics it has outstanding at once. */
    public QpAttributes maxRdAtomic(int depth) {
        return with(attr -> attr.setMaxRdAtomic(Values.count("read depth", depth)));
    }

    public OptionalInt maxRdAtomic() {
        return Values.optional(wire.hasMaxRdAtomic(), wire.getMaxRdAtomic());
    }

    /** How long a sender waits after an RNR NAK: 1 is 0.01 ms, 12 is 0.64 ms, 31 is 491.52 ms and 0 is 655.36 ms. */
    public QpAttributes minRnrTimer(int code) {
        return with(attr -> attr.setMinRnrTimer(Values.count("RNR timer", code)));
    }

    public OptionalInt minRnrTimer() {
        return Values.optional(wire.hasMinRnrTimer(), wire.getMinRnrTimer());
    }

    /** The ACK timeout is 4.096 us times 2 to this power. Zero waits for ever. */
    public QpAttributes timeout(int code) {
        return with(attr -> attr.setTimeout(Values.count("timeout", code)));
    }

    public OptionalInt timeout() {
        return Values.optional(wire.hasTimeout(), wire.getTimeout());
    }

    /** From 0 to 7. */
    public QpAttributes retryCount(int retries) {
        return with(attr -> attr.setRetryCnt(Values.count("retry count", retries)));
    }

    public OptionalInt retryCount() {
        return Values.optional(wire.hasRetryCnt(), wire.getRetryCnt());
    }

    /** From 0 to 7, which retries for ever. */
    public QpAttributes rnrRetry(int retries) {
        return with(attr -> attr.setRnrRetry(Values.count("RNR retry count", retries)));
    }

    public OptionalInt rnrRetry() {
        return Values.optional(wire.hasRnrRetry(), wire.getRnrRetry());
    }

    /** On the way to SQD: whether to raise SQ_DRAINED. */
    public QpAttributes notifyDrained(boolean notify) {
        return with(attr -> attr.setEnSqdAsyncNotify(notify));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QpAttributes that && wire.equals(that.wire);
    }

    @Override
    public int hashCode() {
        return wire.hashCode();
    }

    @Override
    public String toString() {
        return Values.text(wire);
    }
}
