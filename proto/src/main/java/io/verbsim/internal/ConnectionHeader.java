package io.verbsim.internal;

import io.grpc.Metadata;

/** The random name that the SDK gives a connection, by which it can ask the Losses service about it afterwards. */
public final class ConnectionHeader {
    public static final Metadata.Key<String> KEY =
            Metadata.Key.of("verbsim-connection", Metadata.ASCII_STRING_MARSHALLER);

    private ConnectionHeader() {}
}
