package io.verbsim.sdk;

/** What a send request does, as {@code ibv_wr_opcode} and its kernel counterpart. */
public enum Operation {
    RDMA_WRITE,
    RDMA_WRITE_WITH_IMM,
    SEND,
    SEND_WITH_IMM,
    RDMA_READ,
    ATOMIC_CMP_AND_SWP,
    ATOMIC_FETCH_AND_ADD,
    LOCAL_INV,
    BIND_MW,
    SEND_WITH_INV,
    RDMA_READ_WITH_INV,
    MASKED_ATOMIC_CMP_AND_SWP,
    MASKED_ATOMIC_FETCH_AND_ADD,
    FAST_REG_MR
}
