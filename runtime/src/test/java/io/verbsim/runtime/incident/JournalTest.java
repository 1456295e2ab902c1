package io.verbsim.runtime.incident;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbsim.runtime.time.VirtualClock;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

final class JournalTest {
    private final VirtualClock clock = new VirtualClock();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Journal journal = new Journal("node-a", clock, meters, 8);

    @Test
    void incidentIsStampedAndCounted() {
        clock.advanceTo(3_000_000_007L);

        IncidentRecord stamped = record("STALE_KEY");
        journal.count(IncidentKind.INCIDENT_KIND_NAK, "STALE_KEY");
        journal.keep(stamped);

        assertThat(stamped.getNode()).isEqualTo("node-a");
        assertThat(stamped.getTime().getSeconds()).isEqualTo(3);
        assertThat(stamped.getTime().getNanos()).isEqualTo(7);
        assertThat(meters.get("verbsim.incidents")
                        .tags("kind", "nak", "code", "STALE_KEY")
                        .counter()
                        .count())
                .isEqualTo(2);
    }

    @Test
    void oldestAreGivenUpAndReportedAsMissed() {
        IntStream.range(0, 11).forEach(i -> record("CAUSE_" + i));

        Journal.Page first = journal.read(1, 2, incident -> true);
        Journal.Page rest = journal.read(first.nextCursor(), 100, incident -> true);

        assertThat(first.incidents()).map(IncidentRecord::getCode).containsExactly("CAUSE_3", "CAUSE_4");
        assertThat(first.missed()).isEqualTo(2);
        assertThat(rest.incidents()).hasSize(6);
        assertThat(rest.missed()).isZero();
        assertThat(journal.read(rest.nextCursor(), 100, incident -> true))
                .isEqualTo(new Journal.Page(List.of(), 11, 0));
    }

    @Test
    void floodPushesOutOnlyItsOwnCause() {
        record("RARE");
        IntStream.range(0, 1000).forEach(i -> record("FLOOD"));

        Journal.Page page = journal.read(0, 100, incident -> true);

        assertThat(page.incidents()).map(IncidentRecord::getCode).containsExactly("RARE", "FLOOD", "FLOOD");
        assertThat(page.missed()).isEqualTo(998);
    }

    @Test
    void cursorFromBeforeARestartReadsFromTheStart() {
        record("FIRST");

        assertThat(journal.read(500, 100, incident -> true).incidents()).hasSize(1);
        assertThat(journal.read(-1, 100, incident -> true).incidents()).hasSize(1);
    }

    @Test
    void longMessageIsCutShort() {
        assertThat(journal.record(IncidentRecord.newBuilder().setSentence("x".repeat(5000)))
                        .getSentence())
                .hasSize(1000)
                .endsWith("...");
    }

    private IncidentRecord record(String cause) {
        return journal.record(new Reason(() -> cause, "why").toIncident(IncidentKind.INCIDENT_KIND_NAK));
    }
}
