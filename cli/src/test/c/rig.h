/* What the test programs share. They use only the stock library, and end at the first thing that is wrong. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: not %s (errno %d)\n", __LINE__, #condition, errno), exit(2)))
#define ALL_ACCESS \
    (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

struct endpoint {
    union ibv_gid gid;
    unsigned lid;
    unsigned qpn;
};

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_comp_channel *channel;

static inline void open_device(void) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    CHECK(devices && devices[0] && !devices[1]);
    CHECK(context = ibv_open_device(devices[0]));
    CHECK(pd = ibv_alloc_pd(context));
    CHECK(channel = ibv_create_comp_channel(context));
    setvbuf(stdout, NULL, _IOLBF, 0);
}

static inline struct ibv_cq *new_cq(void) {
    struct ibv_cq *cq = ibv_create_cq(context, 255, NULL, channel, 0);
    CHECK(cq);
    return cq;
}

static inline struct ibv_qp *new_qp(struct ibv_cq *cq, struct ibv_srq *srq) {
    struct ibv_qp_init_attr init = {
        .send_cq = cq, .recv_cq = cq, .srq = srq, .qp_type = IBV_QPT_RC, .cap = {100, 100, 2, 2, 128}};
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ALL_ACCESS};
    struct ibv_qp *qp = ibv_create_qp(pd, &init);
    CHECK(qp && !ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    return qp;
}

static inline struct endpoint endpoint_of(struct ibv_qp *qp) {
    struct ibv_port_attr port;
    struct endpoint own = {.qpn = qp->qp_num};
    CHECK(!ibv_query_port(context, 1, &port) && !ibv_query_gid(context, 1, 0, &own.gid));
    own.lid = port.lid;
    return own;
}

static inline void connect_to(struct ibv_qp *qp, struct endpoint peer) {
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer.qpn,
        .max_dest_rd_atomic = 16,
        .max_rd_atomic = 4,
        .min_rnr_timer = 12,
        .timeout = 14,
        .retry_cnt = 6,
        .rnr_retry = 7,
        .ah_attr = {.grh = {.dgid = peer.gid, .hop_limit = 9}, .dlid = peer.lid, .is_global = !peer.lid, .port_num = 1},
    };
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                        IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
    attr.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                        IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static inline struct ibv_sge sge_of(struct ibv_mr *mr, size_t offset, size_t length) {
    return (struct ibv_sge){(uintptr_t)mr->addr + offset, (uint32_t)length, mr->lkey};
}

static inline void post(struct ibv_qp *qp, struct ibv_send_wr request) {
    struct ibv_send_wr *bad;
    request.send_flags |= IBV_SEND_SIGNALED;
    CHECK(!ibv_post_send(qp, &request, &bad));
}

static inline void post_receive(struct ibv_qp *qp, uint64_t id, struct ibv_sge sge) {
    struct ibv_recv_wr request = {.wr_id = id, .sg_list = &sge, .num_sge = 1}, *bad;
    CHECK(!ibv_post_recv(qp, &request, &bad));
}

/* Sleeps rather than polls, so that the emulator has the CPU. */
static inline struct ibv_wc next_completion(struct ibv_cq *cq) {
    struct ibv_wc wc;
    struct ibv_cq *fired;
    void *unused;
    while (!ibv_poll_cq(cq, 1, &wc)) {
        CHECK(!ibv_req_notify_cq(cq, 0));
        if (ibv_poll_cq(cq, 1, &wc)) {
            break;
        }
        CHECK(!ibv_get_cq_event(channel, &fired, &unused));
        ibv_ack_cq_events(fired, 1);
    }
    return wc;
}

static inline void await_line(void) {
    char line[16];
    CHECK(fgets(line, sizeof line, stdin));
}
