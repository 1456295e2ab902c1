package io.verbsim.agent.programs;

import io.verbsim.agent.uverbs.UverbsCause;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import java.util.List;

/** Notices a program that was put on the node and has not opened the device. */
public final class Starts {
    private boolean waiting;

    /** Empty unless no process has opened the device since the latest start. */
    public List<IncidentRecord> unused() {
        return waiting
                ? List.of(new Reason(
                                UverbsCause.DEVICE_NOT_OPENED,
                                "the program that was last started there has not opened the device; it may not use RDMA, or be linked statically, or have lost LD_PRELOAD")
                        .toIncident(IncidentKind.INCIDENT_KIND_STALL)
                        .build())
                : List.of();
    }

    void onStarted() {
        waiting = true;
    }

    void onOpened() {
        waiting = false;
    }
}
