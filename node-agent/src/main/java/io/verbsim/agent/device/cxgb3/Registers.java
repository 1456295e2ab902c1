package io.verbsim.agent.device.cxgb3;

import io.netty.buffer.ByteBuf;
import io.verbsim.agent.device.adapter.IwarpQp;

/** All that a driver can do to the adapter, besides writing rings. */
final class Registers {
    private Registers() {}

    interface OfQp {
        void ringDoorbell(int word);

        /** Gives the adapter the TCP connection, which the next message joins to the QP. */
        void offload(IwarpQp.Stream stream);

        /** Hands over a message that bypasses the ring. It is read before the call returns. */
        void send(ByteBuf message, int length);
    }

    interface OfCq {
        int DISARM = 0;
        int ARM_SOLICITED = 1;
        int ARM_ANY = 2;

        void arm(int word);

        /** Gives back so many slots. */
        void credit(int slots);
    }
}
