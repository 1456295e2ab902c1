package io.verbsim.sdk;

public final class Captures {
    Captures(Channels channels) {}

    void closeAll() {}
}
