package io.verbsim.agent.device.format;

/** The doorbell page of a context. A doorbell is a word that a driver, in Java or in C, stores at an offset there. */
public interface Doorbells {
    /**
     * An offset that no card uses, whose word is a QP number. Posting a receive rings no doorbell on most cards, yet one
     * that is posted to a QP in error must be flushed, so the library around the driver rings this.
     */
    int RECEIVES_POSTED = 0xff8;

    /** The adapter may act on it before the call returns. */
    void ring(int offset, long word);
}
