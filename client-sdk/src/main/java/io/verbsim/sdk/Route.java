package io.verbsim.sdk;

public final class Route {
    private Route() {}

    static Route fetch(Channels channels, String from, String to) {
        throw new UnsupportedOperationException();
    }
}
