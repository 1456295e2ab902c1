package io.verbsim.agent.cm;

import com.google.common.primitives.Ints;

/**
 * What a request asks for: a port in one of rdma_cm's port spaces, and a connection or a UD QP.
 *
 * @param space the number of an {@code rdma_port_space}. The spaces are separate, and unrelated to those of sockets
 */
public record Service(int space, int port, boolean datagram) {
    public static final int IPOIB = 0x002;
    public static final int TCP = 0x106;
    public static final int UDP = 0x111;
    public static final int IB = 0x13f;

    private static final int RDMA_CM_QKEY = 0x0123_4567;
    /** That of the IPoIB broadcast group, as OpenSM sets it. */
    private static final int IPOIB_QKEY = 0x0b1b;

    public static Service tcp(int port) {
        return new Service(TCP, port, false);
    }

    static Service ofId(long serviceId, boolean datagram) {
        return new Service(Ints.saturatedCast(serviceId >>> Short.SIZE), (char) serviceId, datagram);
    }

    public Service at(int otherPort) {
        return new Service(space, otherPort, datagram);
    }

    public int qkey() {
        return space == IPOIB ? IPOIB_QKEY : RDMA_CM_QKEY;
    }

    long id() {
        return (long) space << Short.SIZE | port;
    }
}
