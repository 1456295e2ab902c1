package io.verbsim.wire;

/** What is wrong with a frame. */
public enum Defect {
    TRUNCATED("it is shorter than its headers"),
    NOT_RDMA("it is neither RoCEv2 over IPv4 nor an InfiniBand transport packet"),
    NOT_TCP("it is not a whole TCP segment over IPv4 without options"),
    BAD_LENGTH("its length fields do not match its size"),
    UNKNOWN_OPCODE("its BTH has an unknown opcode or version"),
    BAD_IP_CHECKSUM("its IP header checksum is wrong"),
    BAD_TCP_CHECKSUM("its TCP checksum is wrong"),
    BAD_ICRC("its ICRC is wrong"),
    BAD_VCRC("its VCRC is wrong");

    private final String clause;

    Defect(String clause) {
        this.clause = clause;
    }

    public String clause() {
        return clause;
    }
}
