package io.verbsim.agent.device.mlx4.format;

import io.verbsim.agent.device.format.QpSpec;
import io.verbsim.v1.QpType;

/** What surrounds the data in the send WQEs of a QP. */
public enum WqeFormat {
    /** RC and UC: the segments that the opcode calls for. */
    CONNECTED,
    /** UD: a datagram segment, whatever the opcode. */
    DATAGRAM,
    /** QP 0 and QP 1: the packet's headers inline, and after the data a slot for the ICRC. */
    MLX;

    public static WqeFormat of(QpSpec spec) {
        if (spec.type() != QpType.QP_TYPE_UD) {
            return CONNECTED;
        }
        return spec.number() <= 1 ? MLX : DATAGRAM;
    }
}
