package io.verbsim.agent.transport.iwarp.tcp;

import io.verbsim.v1.IncidentRecord;
import io.verbsim.wire.Gid;

/** What tells one of a node's TCP connections from the others. */
public record Endpoints(int localPort, int peerAddress, int peerPort) {
    /** Any odd factor keeps keys distinct. This one keeps consecutive ports out of one long run of a map's slots. */
    private static final long SCATTER = 0x9e37_79b9_7f4a_7c15L;

    static long key(int localPort, int peerAddress, int peerPort) {
        return SCATTER * ((long) peerAddress << Integer.SIZE | (long) peerPort << Short.SIZE | localPort);
    }

    long key() {
        return key(localPort, peerAddress, peerPort);
    }

    /** The peer, as reasons name a node. */
    public Gid peer() {
        return Gid.ofIpv4(peerAddress);
    }

    public IncidentRecord.Builder describe(IncidentRecord.Builder incident) {
        return incident.setPeerGid(peer().toString()).setTcpPort(localPort).setPeerTcpPort(peerPort);
    }
}
