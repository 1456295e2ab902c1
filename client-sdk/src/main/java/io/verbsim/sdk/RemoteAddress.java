package io.verbsim.sdk;

/**
 * A place in a peer's memory. A program sends these two numbers to the peer that is to use them.
 *
 * @param address the address as the key reaches it
 * @param rkey the key of a region or window
 */
public record RemoteAddress(long address, int rkey) {
    /** The place that many bytes further on. */
    public RemoteAddress plus(long offset) {
        return new RemoteAddress(address + offset, rkey);
    }
}
