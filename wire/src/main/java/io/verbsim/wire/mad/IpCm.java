package io.verbsim.wire.mad;

/** How rdma_cm puts IP addresses and ports into a {@link Req}: the RDMA IP CM service of annex A11. */
public final class IpCm {

    public static final int IPV4 = 4;

    /** The end of the service id. */
    public static final Field DESTINATION_PORT = Field.at(14, 0, 16);

    /** Major and minor, both zero. */
    public static final Field VERSION = Field.at(Req.PRIVATE_DATA, 0, 8);

    public static final Field IP_VERSION = Field.at(Req.PRIVATE_DATA + 1, 0, 4);
    public static final Field SOURCE_PORT = Field.at(Req.PRIVATE_DATA + 2, 0, 16);
    public static final Field SOURCE_IPV4 = Field.at(Req.PRIVATE_DATA + 16, 0, 32);
    public static final Field DESTINATION_IPV4 = Field.at(Req.PRIVATE_DATA + 32, 0, 32);
    public static final Span PRIVATE_DATA = Span.at(Req.PRIVATE_DATA + 36, 56);

    private IpCm() {}
}
