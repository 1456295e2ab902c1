package io.verbsim.wire;

/** How a port frames its packets. */
public enum LinkLayer {
    ETHERNET,
    INFINIBAND
}
