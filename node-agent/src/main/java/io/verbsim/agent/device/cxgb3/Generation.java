package io.verbsim.agent.device.cxgb3;

import io.verbsim.agent.device.Ring;

/** The bit that makes a WQE or a CQE valid. It is 1 on the first lap, so that a zeroed ring is empty. */
final class Generation {
    private Generation() {}

    static int at(Ring ring, int index) {
        return ring.onOddLap(index) ? 0 : 1;
    }
}
