package io.verbsim.agent.device.cxgb3.format;

/** An account of which PBL entries are taken. */
public interface PblSpace {
    int NONE = -1;

    /** Returns the index of the first of so many entries, or {@link #NONE}. */
    int allocate(int entries);

    void free(int index, int entries);
}
