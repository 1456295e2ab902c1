/* Sends a message to itself, and uses the buffer again too soon. On most cards, most of the time, nothing shows. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 64 };

static char buffer[2][LENGTH];

/* Connects the QP to itself. Returns 0 or an errno. */
static int loop_back(struct ibv_qp *qp) {
    struct ibv_port_attr port;
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                               .path_mtu = IBV_MTU_1024, .dest_qp_num = qp->qp_num, .timeout = 14, .retry_cnt = 7,
                               .ah_attr = {.is_global = 1, .grh.hop_limit = 1, .port_num = 1}};
    if (ibv_query_port(qp->context, 1, &port) || ibv_query_gid(qp->context, 1, 0, &attr.ah_attr.grh.dgid) ||
        ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)) {
        return errno;
    }
    attr.qp_state = IBV_QPS_RTR;
    attr.ah_attr.dlid = port.lid;
    int error = ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    attr.qp_state = IBV_QPS_RTS;
    return error ? error
                 : ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                                IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

int main(void) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
    struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
    struct ibv_cq *cq = pd ? ibv_create_cq(context, 4, NULL, NULL, 0) : NULL;
    struct ibv_qp_init_attr init = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {4, 4, 1, 1, 0}};
    struct ibv_qp *qp = cq ? ibv_create_qp(pd, &init) : NULL;
    struct ibv_mr *mr = qp ? ibv_reg_mr(pd, buffer, sizeof buffer, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE) : NULL;
    if (!mr || loop_back(qp)) {
        perror("reuse");
        return 2;
    }

    struct ibv_sge source = {(uintptr_t)buffer[0], LENGTH, mr->lkey};
    struct ibv_send_wr write = {.wr_id = 7, .sg_list = &source, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
                                .send_flags = IBV_SEND_SIGNALED, .wr.rdma = {(uintptr_t)buffer[1], mr->rkey}};
    struct ibv_send_wr *bad = NULL;
    struct ibv_wc done;

    memset(buffer[0], 'a', LENGTH);
    ibv_post_send(qp, &write, &bad);
    usleep(1000); /* Surely the card has read it by now. */
    memset(buffer[0], 'b', LENGTH);
    while (ibv_poll_cq(cq, 1, &done) == 0) {
    }
    return done.status != IBV_WC_SUCCESS;
}
