package io.verbsim.sdk;

import io.verbsim.v1.IncidentRecord;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Why a call was refused, a request failed or a frame was dropped. */
public final class Incident {
    /** What came of it. */
    public enum Kind {
        /** A call was refused. */
        REFUSAL,
        /** A work request completed in error. */
        COMPLETION,
        /** An error that belongs to no work request. */
        ASYNC_ERROR,
        /** A responder answered with a NAK, or on iWARP a QP sent a TERMINATE. */
        NAK,
        /** A frame was dropped. */
        DROP,
        /** The connection manager could not make or keep a connection. */
        CONNECTION,
        /** Something waits now, as {@link Cluster#diagnose()} finds, or was still waiting when its QP or its program ended. */
        STALL,
        /** The checker has found something that can change a program's result on a conforming card. */
        CHECK_ERROR,
        /** The checker has found something that may be deliberate. */
        CHECK_NOTE,
        UNKNOWN
    }

    private final IncidentRecord record;

    Incident(IncidentRecord record) {
        this.record = record;
    }

    static Optional<Incident> optional(boolean present, IncidentRecord record) {
        return present ? Optional.of(new Incident(record)) : Optional.empty();
    }

    static List<Incident> all(List<IncidentRecord> records) {
        return records.stream().map(Incident::new).toList();
    }

    static String suffix(Optional<Incident> reason) {
        return reason.map(incident -> " (" + incident.code() + "): " + incident.sentence())
                .orElse("");
    }

    /** Where it happened. Empty for the fabric itself. */
    public Optional<String> node() {
        return Values.optional(record.getNode());
    }

    /** Virtual time starts at the epoch. */
    public Instant time() {
        return Instant.ofEpochSecond(
                record.getTime().getSeconds(), record.getTime().getNanos());
    }

    public Kind kind() {
        return Codes.INCIDENT.decode(record.getKindValue());
    }

    /** A stable code for the check that failed, such as {@code STALE_KEY}. New codes may be added. */
    public String code() {
        return record.getCode();
    }

    /** One sentence with the values. Its wording is not stable. */
    public String sentence() {
        return record.getSentence();
    }

    /** The QP concerned, where one is known. */
    public OptionalInt qpNumber() {
        return Values.optional(record.hasQpNum(), record.getQpNum());
    }

    /** The PSN of the packet concerned, where one is known. */
    public OptionalInt psn() {
        return Values.optional(record.hasPsn(), record.getPsn());
    }

    /** The request concerned, such as {@code RDMA_WRITE}, where one is known. */
    public Optional<String> operation() {
        return Values.optional(record.getOperation());
    }

    /** The other end of the connection, where there is one. */
    public Optional<String> peerGid() {
        return Values.optional(record.getPeerGid());
    }

    /** On InfiniBand, where a path without a GRH has no GID. */
    public OptionalInt peerLid() {
        return Values.optional(record.getPeerLid() != 0, record.getPeerLid());
    }

    public OptionalInt peerQpNumber() {
        return Values.optional(record.hasPeerQpNum(), record.getPeerQpNum());
    }

    /** On iWARP, where the TCP ports name a connection, and neither end knows the other's QP. */
    public OptionalInt tcpPort() {
        return Values.optional(record.getTcpPort() != 0, record.getTcpPort());
    }

    public OptionalInt peerTcpPort() {
        return Values.optional(record.getPeerTcpPort() != 0, record.getPeerTcpPort());
    }

    /** The link on which, or at the end of which, the fabric lost a frame. */
    public Optional<String> link() {
        return Values.optional(record.getLink());
    }

    /** The name of the stock program concerned, where that was known on the spot. */
    public Optional<String> program() {
        return Values.optional(record.getProgram());
    }

    /** The process id of {@link #program}. */
    public OptionalInt pid() {
        return Values.optional(record.getPid() != 0, record.getPid());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Incident incident && record.equals(incident.record);
    }

    @Override
    public int hashCode() {
        return record.hashCode();
    }

    @Override
    public String toString() {
        return time() + " " + node().orElse("fabric") + (record.hasQpNum() ? " QP " + record.getQpNum() : "")
                + (record.hasPsn() ? " PSN " + record.getPsn() : "") + " " + kind() + suffix(Optional.of(this));
    }
}
