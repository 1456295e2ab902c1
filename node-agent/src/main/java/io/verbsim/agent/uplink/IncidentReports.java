package io.verbsim.agent.uplink;

import io.grpc.stub.CallStreamObserver;
import io.verbsim.internal.JoinRequest;
import io.verbsim.internal.NodeStatus;
import io.verbsim.internal.Report;
import io.verbsim.internal.Sync;
import io.verbsim.runtime.incident.Journal;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.runtime.time.Timer;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tells the fabric of a node's incidents. The journal is the only queue, so a fabric that is slow or away costs no
 * memory, and reports are paced so that a flood of incidents does not become a flood of calls.
 */
final class IncidentReports {
    private static final int MAX_INCIDENTS_PER_REPORT = 256;
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Scheduler scheduler;
    private final Journal journal;
    private final Function<Sync, NodeStatus> status;
    private final Timer timer;
    private @Nullable CallStreamObserver<JoinRequest> stream;
    private long cursor;
    private long nextReportNs;

    /** The Sync to answer, or zero, and the end of the journal when it came. */
    private long syncId;

    private long syncCursor;
    private Sync wanted = Sync.getDefaultInstance();

    IncidentReports(Scheduler scheduler, Journal journal, Function<Sync, NodeStatus> status) {
        this.status = status;
        this.scheduler = scheduler;
        this.journal = journal;
        timer = new Timer(scheduler, this::onDue);
        journal.listen(this::reportSoon);
    }

    void connect(CallStreamObserver<JoinRequest> stream) {
        this.stream = stream;
        reportSoon();
    }

    void disconnect() {
        stream = null;
        syncId = 0;
        timer.close();
    }

    void onSync(Sync sync) {
        syncId = sync.getId();
        wanted = sync;
        syncCursor = journal.end();
        onReady();
    }

    void onReady() {
        while (syncId != 0 && stream != null && stream.isReady()) {
            report(stream);
        }
        reportSoon();
    }

    private void reportSoon() {
        if (stream != null && cursor < journal.end() && !timer.running() && stream.isReady()) {
            timer.start(Math.max(0, nextReportNs - scheduler.nowNs()));
        }
    }

    private void onDue() {
        if (stream != null && cursor < journal.end() && stream.isReady()) {
            report(stream);
            nextReportNs = scheduler.nowNs() + INTERVAL_NS;
            reportSoon();
        }
    }

    private void report(CallStreamObserver<JoinRequest> to) {
        Journal.Page page = journal.read(cursor, MAX_INCIDENTS_PER_REPORT, incident -> true);
        cursor = page.nextCursor();
        Report.Builder report = Report.newBuilder().addAllIncidents(page.incidents());
        if (syncId != 0 && cursor >= syncCursor) {
            report.setSynced(syncId).setStatus(status.apply(wanted));
            syncId = 0;
        }
        to.onNext(JoinRequest.newBuilder().setReport(report).build());
    }
}
