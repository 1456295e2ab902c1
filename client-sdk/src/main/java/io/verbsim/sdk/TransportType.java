package io.verbsim.sdk;

/** The protocols that carry a QP's work, as {@code ibv_transport_type}. */
public enum TransportType {
    /** RC, UC and UD, over RoCEv2 or native links. */
    INFINIBAND,
    /** RDMAP over TCP, which only the connection manager can set up. */
    IWARP,
    UNKNOWN
}
