package io.verbsim.agent.cm;

import com.google.errorprone.annotations.FormatMethod;
import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.mad.Mad;

/** Where MADs come from and go to: a GID on Ethernet, or a LID on InfiniBand, where they need no GRH. */
public record Route(String gid, int lid) {
    public static Route of(LinkLayer linkLayer, String gid, int lid) {
        return linkLayer == LinkLayer.ETHERNET ? new Route(gid, 0) : new Route("", lid);
    }

    /** The incident for a MAD that was dropped on its way to or from there. */
    @FormatMethod
    public IncidentRecord.Builder dropped(CmCause cause, String format, Object... values) {
        return incident(IncidentKind.INCIDENT_KIND_DROP, Reason.of(cause, format, values));
    }

    IncidentRecord.Builder incident(IncidentKind kind, Reason reason) {
        return reason.toIncident(kind).setQpNum(Mad.GSI_QP).setPeerGid(gid).setPeerLid(lid);
    }

    @Override
    public String toString() {
        return gid.isEmpty() ? "LID " + lid : gid;
    }
}
