package io.verbsim.fabric.forwarding;

/** Stands where a frame enters a direction of a link that is up, ahead of its MTU, its buffer and its observers. */
public interface Interceptor {
    /**
     * Returns true to pass the frame on as it is. After false the frame is the interceptor's to account for: it may
     * {@linkplain Direction#drop drop} it, or take {@linkplain Transit#copy copies} to change, keep and {@linkplain
     * Direction#resume resume}, now or later. The frame itself is lent for the call, and must not be changed.
     */
    boolean onEnter(Direction direction, Transit frame);
}
