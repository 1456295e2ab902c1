package io.verbsim.runtime.link;

/** Stands in the middle of virtual cables. A frame arrives only if, and as often as, the tap passes it on. */
public interface Tap {
    void onFrame(Crossing crossing);

    /** One frame as it enters a cable. */
    interface Crossing {
        long timeNs();

        /** The name of the sending host. */
        String from();

        /** The name of the receiving host. */
        String to();

        /** The tap's own copy, to keep or to change. */
        byte[] frame();

        /** Delivers these bytes, later than usual by the delay. It may also be called after the tap has returned. */
        void deliver(byte[] frame, long extraDelayNs);

        /** Delivers {@link #frame} as it now is, on time. */
        default void pass() {
            deliver(frame(), 0);
        }
    }
}
