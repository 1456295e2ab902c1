/* Programs that fail or hang, for explain to account for. The argument names one. Those that hang say "stuck" first. */
#include <unistd.h>

#include "rig.h"

static char memory[4096];
static struct ibv_cq *cq;
static struct ibv_qp *qp, *peer;
static struct ibv_mr *region;
static struct ibv_sge sge;

static void connect_both(void) {
    connect_to(qp, endpoint_of(peer));
    connect_to(peer, endpoint_of(qp));
}

static void write_with(uint32_t rkey, enum ibv_wc_status expected) {
    post(qp, (struct ibv_send_wr){
                 .wr_id = 4711, .opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1, .wr.rdma = {sge.addr, rkey}});
    CHECK(next_completion(cq).status == expected);
}

static void hang(void) {
    puts("stuck");
    pause();
}

static void wrong_rkey(void) {
    connect_both();
    write_with(0x7654321, IBV_WC_REM_ACCESS_ERR);
}

static void extended_poll(void) {
    struct ibv_cq_ex *extended = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){.cqe = 1});
    CHECK(extended);
    qp = new_qp(ibv_cq_ex_to_cq(extended), NULL);
    connect_both();
    post(qp, (struct ibv_send_wr){
                 .wr_id = 4712, .opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1, .wr.rdma = {sge.addr, 0x1234567}});
    while (ibv_start_poll(extended, &(struct ibv_poll_cq_attr){0}) == ENOENT) {
    }
    CHECK(extended->status == IBV_WC_REM_ACCESS_ERR);
    ibv_end_poll(extended);
}

static void peer_in_init(void) {
    connect_to(qp, endpoint_of(peer));
    write_with(region->rkey, IBV_WC_RETRY_EXC_ERR);
}

static void answers_go_astray(void) {
    struct endpoint nobody = endpoint_of(qp);
    nobody.qpn = 999999;
    connect_to(qp, endpoint_of(peer));
    connect_to(peer, nobody);
    write_with(region->rkey, IBV_WC_RETRY_EXC_ERR);
}

static void peer_destroyed(void) {
    connect_both();
    CHECK(!ibv_destroy_qp(peer));
    write_with(region->rkey, IBV_WC_RETRY_EXC_ERR);
}

static void no_receive(void) {
    connect_both();
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1});
    hang();
}

static void nothing_sent(void) {
    connect_both();
    post_receive(qp, 1, sge);
    hang();
}

static void unacknowledged_event(void) {
    struct ibv_cq *fired = NULL;
    void *unused = NULL;
    connect_both();
    CHECK(!ibv_req_notify_cq(cq, 0));
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
    CHECK(!ibv_get_cq_event(channel, &fired, &unused));
    CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_qp(peer));
    puts("stuck");
    ibv_destroy_cq(cq);
}

static void refused_posts(void) {
    struct ibv_sge many[40] = {{0}}, large = sge_of(region, 0, 1000);
    struct ibv_send_wr *bad = NULL;
    struct ibv_recv_wr *bad_receive = NULL;
    struct ibv_send_wr inlined = {.wr_id = 1, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE, .sg_list = &large, .num_sge = 1};
    connect_both();
    CHECK(ibv_post_send(qp, &inlined, &bad) == ENOMEM);
    CHECK(ibv_post_send(qp, &(struct ibv_send_wr){.wr_id = 2, .opcode = IBV_WR_SEND, .sg_list = many, .num_sge = 40}, &bad) == ENOMEM);
    while (!ibv_post_send(qp, &(struct ibv_send_wr){.wr_id = 3, .opcode = IBV_WR_RDMA_WRITE}, &bad)) {
    }
    while (!ibv_post_recv(qp, &(struct ibv_recv_wr){.wr_id = 4}, &bad_receive)) {
    }
}

static void large_queues(void) {
    struct ibv_qp_init_attr wide = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {1, 1, 1, 1, 1000}};
    struct ibv_qp_init_attr deep = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {100000, 1, 1, 1, 0}};
    CHECK(!ibv_create_qp(pd, &wide) && !ibv_create_qp(pd, &deep));
}

static void teardown_out_of_order(void) {
    CHECK(ibv_destroy_cq(cq) == EBUSY && ibv_dealloc_pd(pd) == EBUSY);
}

static void addresses_of_infiniband(void) {
    struct ibv_ah_attr local = {.grh.dgid = endpoint_of(qp).gid, .port_num = 1};
    struct ibv_qp_attr unset = {
        .qp_state = IBV_QPS_RTR, .path_mtu = IBV_MTU_1024, .dest_qp_num = 1, .ah_attr = {.is_global = 1, .port_num = 1}};
    struct ibv_qp_attr not_global = unset;
    int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
               IBV_QP_MIN_RNR_TIMER;
    not_global.ah_attr = local;
    CHECK(ibv_modify_qp(qp, &not_global, mask) && ibv_modify_qp(peer, &unset, mask));
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"wrong_rkey", wrong_rkey},
                 {"extended_poll", extended_poll},
                 {"peer_in_init", peer_in_init},
                 {"answers_go_astray", answers_go_astray},
                 {"peer_destroyed", peer_destroyed},
                 {"no_receive", no_receive},
                 {"nothing_sent", nothing_sent},
                 {"unacknowledged_event", unacknowledged_event},
                 {"refused_posts", refused_posts},
                 {"large_queues", large_queues},
                 {"teardown_out_of_order", teardown_out_of_order},
                 {"addresses_of_infiniband", addresses_of_infiniband}};
    open_device();
    cq = new_cq();
    qp = new_qp(cq, NULL);
    peer = new_qp(cq, NULL);
    region = ibv_reg_mr(pd, memory, sizeof memory, ALL_ACCESS);
    CHECK(region);
    sge = sge_of(region, 0, 8);
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
            return 0;
        }
    }
    return 1;
}
