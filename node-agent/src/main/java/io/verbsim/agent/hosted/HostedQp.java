package io.verbsim.agent.hosted;

import io.verbsim.agent.check.Checker;
import io.verbsim.agent.device.adapter.Cqe;
import io.verbsim.agent.device.driver.DriverQp;
import io.verbsim.agent.device.driver.DriverSrq;
import io.verbsim.agent.device.format.Doorbells;
import io.verbsim.agent.verbs.Qp;
import io.verbsim.agent.verbs.VerbsCause;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.incident.Words;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.v1.QpAttr;
import io.verbsim.v1.QpState;
import io.verbsim.v1.RecvWr;
import io.verbsim.v1.SendWr;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A QP with its driver. */
public final class HostedQp {
    final DriverQp driver;
    private final DriverServices services;
    private final Qp qp;
    private final @Nullable Checker checker;
    private final List<HostedCq> cqs;
    private final @Nullable DriverSrq srq;

    HostedQp(
            DriverServices services,
            @Nullable Checker checker,
            Qp qp,
            DriverQp driver,
            List<HostedCq> cqs,
            @Nullable DriverSrq srq) {
        this.services = services;
        this.qp = qp;
        this.checker = checker;
        this.driver = driver;
        this.cqs = cqs;
        this.srq = srq;
        qp.show(driver);
    }

    /** For all but posting and modifying, of which the driver must hear. */
    public Qp verbs() {
        return qp;
    }

    public void modify(QpAttr change) {
        QpState from = qp.state();
        qp.modify(change);
        driver.onModified(from, qp.query().getAttr());
        if (qp.state() == QpState.QP_STATE_RESET) {
            cqs.forEach(cq -> cq.onCleaned(qp.number()));
        }
    }

    /** Real drivers take sends before RTS and leave the outcome undefined. Saying so helps more. */
    public void postSend(List<SendWr> requests) {
        if (qp.state().getNumber() < QpState.QP_STATE_RTS_VALUE) {
            throw tooEarly("sends only from RTS");
        }
        int before = driver.sends().posted();
        try {
            Posts.make(
                    checker,
                    Checker.Queue.SEND,
                    qp.number(),
                    EmptySges.outOfSends(requests),
                    Posts::ofSend,
                    driver::postSend);
        } finally {
            qp.onChainPosted(driver.sends().posted() - before);
            services.afterDriverCall();
        }
    }

    public void postRecv(List<RecvWr> requests) {
        if (srq != null) {
            throw Refused.invalid(
                            VerbsCause.BAD_VALUE,
                            "QP %d has no receive queue, since it uses SRQ %d",
                            qp.number(),
                            qp.srqNumber().orElseThrow())
                    .at(0);
        }
        if (qp.state() == QpState.QP_STATE_RESET) {
            throw tooEarly("receives only from INIT");
        }
        try {
            Posts.make(
                    checker,
                    Checker.Queue.RECEIVE,
                    qp.number(),
                    EmptySges.outOfReceives(requests),
                    Posts::ofReceive,
                    driver::postRecv);
        } finally {
            services.afterDriverCall();
            if (qp.state() == QpState.QP_STATE_ERR) {
                services.ring(Doorbells.RECEIVES_POSTED, qp.number());
            }
        }
    }

    void onFlushed(IncidentRecord reason) {
        cqs.forEach(cq -> cq.onFlushed(qp.number(), reason));
    }

    /** The entry will never be in a ring, so the driver would not free the slot that it names in an SRQ. */
    void onDiscarded(Cqe entry) {
        if (!entry.send && srq != null) {
            srq.consume(entry.wqeIndex);
        }
    }

    void destroy() {
        driver.destroy();
        cqs.forEach(cq -> cq.onCleaned(qp.number()));
    }

    private Refused tooEarly(String takes) {
        return Refused.invalid(
                        VerbsCause.POSTED_TOO_EARLY,
                        "QP %d is in %s, and takes %s on",
                        qp.number(),
                        Words.name(qp.state()),
                        takes)
                .at(0);
    }
}
