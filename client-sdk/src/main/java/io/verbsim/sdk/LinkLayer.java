package io.verbsim.sdk;

/** The kind of frames that a port sends. Frames never cross from one kind to the other. */
public enum LinkLayer {
    INFINIBAND,
    ETHERNET,
    UNKNOWN
}
