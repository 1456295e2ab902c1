package io.verbsim.fabric.forwarding;

import io.verbsim.runtime.link.Marker;

/** One marker's way to its peer and back. However the trip ends, its sender gets exactly one echo. */
final class MarkerTrip {
    private final AgentLink sender;
    private final Marker marker;

    boolean returning;

    /** The path's latency alone exceeds the timeout. The timeout must then expire, so the marker skips latency. */
    boolean skipsLatency;

    MarkerTrip(AgentLink sender, Marker marker) {
        this.sender = sender;
        this.marker = marker;
    }

    long timeoutNs() {
        return marker.timeoutNs();
    }

    /** It is back, or has come to where a frame would be lost. */
    void end() {
        sender.echo(marker.id());
    }
}
