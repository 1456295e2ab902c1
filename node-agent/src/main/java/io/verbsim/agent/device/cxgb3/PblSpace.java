package io.verbsim.agent.device.cxgb3;

/** The driver's account of which PBL entries are taken. */
interface PblSpace {
    int NONE = -1;

    /** Returns the index of the first of so many entries, or {@link #NONE}. */
    int allocate(int entries);

    void free(int index, int entries);
}
