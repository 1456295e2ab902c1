package io.verbsim.sdk;

public final class Faults {
    Faults(Channels channels) {}

    void closeAll() {}
}
