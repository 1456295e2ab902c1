package io.verbsim.agent.device.cxgb3.format;

import io.verbsim.agent.device.format.Ring;

/** The bit that makes a WQE or a CQE valid. It is 1 on the first lap, so that a zeroed ring is empty. */
public final class Generation {
    private Generation() {}

    public static int at(Ring ring, int index) {
        return ring.onOddLap(index) ? 0 : 1;
    }
}
