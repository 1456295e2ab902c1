package io.verbsim.wire.mad;

/** The fields of a service id resolution request, which asks for a UD QP. Its private data starts as in {@link IpCm}. */
public final class SidrReq {
    private static final int IP_CM = 16;

    public static final Field PARTITION_KEY = Field.at(4, 0, 16);
    public static final Field SERVICE_ID = Field.at(8, 0, 64);
    public static final Field VERSION = Field.at(IP_CM, 0, 8);
    public static final Field IP_VERSION = Field.at(IP_CM + 1, 0, 4);
    public static final Field SOURCE_PORT = Field.at(IP_CM + 2, 0, 16);
    public static final Field SOURCE_IPV4 = Field.at(IP_CM + 16, 0, 32);
    public static final Field DESTINATION_IPV4 = Field.at(IP_CM + 32, 0, 32);
    public static final Span PRIVATE_DATA = Span.at(IP_CM + 36, 180);

    private SidrReq() {}
}
