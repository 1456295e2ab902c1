package io.verbsim.fabric.forwarding;

import io.verbsim.fabric.topology.Queueing;
import io.verbsim.wire.Ethernet;
import io.verbsim.wire.Ipv4;
import io.verbsim.wire.LinkLayer;
import java.util.random.RandomGenerator;

/** Marks frames as they leave a switch, by how much is still queued behind them. The invariant CRC does not cover the mark. */
final class EcnMarker {
    private final Queueing.Ecn curve;
    private final RandomGenerator random;
    private final Ethernet ethernet = new Ethernet();
    private final Ipv4 ip = new Ipv4();
    long marked;

    EcnMarker(Queueing.Ecn curve, RandomGenerator random) {
        this.curve = curve;
        this.random = random;
    }

    /** The copies of a multicast frame share their bytes, so none is marked. */
    void onLeaving(Transit frame, long queuedBytes) {
        if (queuedBytes <= curve.kminBytes()
                || frame.linkLayer() != LinkLayer.ETHERNET
                || frame.destination == null
                || frame.marker != null) {
            return;
        }
        ethernet.wrap(frame.buffer(), frame.offset());
        ip.wrap(frame.buffer(), frame.offset() + ethernet.length());
        if (frame.length() >= ethernet.length() + Ipv4.LENGTH
                && ethernet.type() == Ethernet.TYPE_IPV4
                && ip.ecn() != 0
                && isChosen(queuedBytes)) {
            ip.ecn(Ipv4.ECN_CONGESTED).updateChecksum();
            marked++;
        }
    }

    private boolean isChosen(long queuedBytes) {
        return queuedBytes > curve.kmaxBytes()
                || random.nextDouble() * (double) (curve.kmaxBytes() - curve.kminBytes())
                        < curve.pmax() * (double) (queuedBytes - curve.kminBytes());
    }
}
