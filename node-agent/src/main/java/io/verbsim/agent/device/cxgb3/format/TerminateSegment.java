package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.wire.Header;

/** The inline data of the send that is a TERMINATE: RDMAP's control word, without the headers that may follow it. */
public final class TerminateSegment extends Header {
    static final int AT = 32;
    public static final int LENGTH = 4;

    private static final int LAYER_AND_TYPE = 0;
    private static final int CODE = 1;

    /** The value has a hex digit each for the layer and the type, and two for the code. */
    public void write(int control) {
        buffer.setShort(offset + LAYER_AND_TYPE, control);
    }

    public int layer() {
        return bits(LAYER_AND_TYPE, 4, 4);
    }

    public int type() {
        return bits(LAYER_AND_TYPE, 0, 4);
    }

    public int code() {
        return buffer.getUnsignedByte(offset + CODE);
    }
}
