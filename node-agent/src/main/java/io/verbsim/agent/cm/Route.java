package io.verbsim.agent.cm;

import io.verbsim.runtime.incident.Reason;
import io.verbsim.v1.AhAttr;
import io.verbsim.v1.IncidentKind;
import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.LinkLayer;
import io.verbsim.wire.PortAddress;
import io.verbsim.wire.mad.Mad;

/** Where MADs come from and go to: a GID on Ethernet, or a LID on InfiniBand, where they need no GRH. */
record Route(String gid, int lid) {
    static Route to(PortAddress port) {
        return port.linkLayer() == LinkLayer.ETHERNET ? new Route(port.gid().toString(), 0) : new Route("", port.lid());
    }

    static Route of(AhAttr address, LinkLayer linkLayer) {
        return linkLayer == LinkLayer.ETHERNET ? new Route(address.getDgid(), 0) : new Route("", address.getDlid());
    }

    AhAttr.Builder address() {
        return AhAttr.newBuilder().setDgid(gid).setDlid(lid);
    }

    IncidentRecord.Builder incident(IncidentKind kind, Reason reason) {
        return reason.toIncident(kind).setQpNum(Mad.GSI_QP).setPeerGid(gid).setPeerLid(lid);
    }

    @Override
    public String toString() {
        return gid.isEmpty() ? "LID " + lid : gid;
    }
}
