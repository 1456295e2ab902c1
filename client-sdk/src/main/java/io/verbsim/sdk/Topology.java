package io.verbsim.sdk;

public final class Topology {
    private Topology() {}

    static Topology fetch(Channels channels) {
        throw new UnsupportedOperationException();
    }
}
