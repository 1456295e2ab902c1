/* card CASE: what Linux and a ConnectX-3 Pro answer. It exits with 0 if every answer is right. */
#include "rig.h"

#include <dirent.h>
#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <glob.h>
#include <infiniband/mlx4dv.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PORT "/sys/class/infiniband/mlx4_0/ports/1"

enum { PAGE = 4096, QKEY = 7, GRH = 40, SOON_MS = 20000, SOCKETS = 16 };

static struct ibv_cq *cq;
static struct ibv_cq *peer_cq;
static struct ibv_qp *qp;
static struct ibv_qp *peer;
static struct ibv_mr *region;

static void send_bytes(size_t length) {
    struct ibv_sge sge = sge_of(region, 0, length);
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1});
}

/* It leaves the channel to the peer's CQ. */
static enum ibv_wc_status polled(struct ibv_cq *queue) {
    struct ibv_wc done;
    int found = 0;
    while ((found = ibv_poll_cq(queue, 1, &done)) == 0) {
    }
    CHECK(found == 1);
    return done.status;
}

static void deliver(uint64_t id) {
    post_receive(peer, id, sge_of(region, 0, 8));
    send_bytes(8);
    CHECK(polled(cq) == IBV_WC_SUCCESS);
}

/* A command follows the doorbells before it, and an event follows the command that it came with. */
static bool fires(int patience_ms) {
    struct ibv_cq *fired = NULL;
    void *unused = NULL;
    endpoint_of(qp);
    if (poll(&(struct pollfd){.fd = channel->fd, .events = POLLIN}, 1, patience_ms) != 1) {
        return false;
    }
    CHECK(!ibv_get_cq_event(channel, &fired, &unused));
    ibv_ack_cq_events(fired, 1);
    return true;
}

static void arming(void) {
    deliver(1);
    deliver(2);
    CHECK(!ibv_req_notify_cq(peer_cq, 1) && !fires(50));
    CHECK(!ibv_req_notify_cq(peer_cq, 0) && fires(SOON_MS));
    CHECK(polled(peer_cq) == IBV_WC_SUCCESS && !ibv_req_notify_cq(peer_cq, 0) && !fires(50));
    puts("armed");
    await_line();
    CHECK(!ibv_req_notify_cq(peer_cq, 1));
    deliver(3);
    CHECK(fires(SOON_MS));
}

static void resizing(void) {
    uint64_t sent = 0;
    uint64_t taken = 0;
    for (int size = 3; size < 200; size = size == 31 ? 8 : size * 2 + 1) {
        CHECK(!ibv_resize_cq(peer_cq, size) && peer_cq->cqe >= size);
        while (sent - taken < 3) {
            deliver(sent++);
        }
        CHECK(ibv_resize_cq(peer_cq, 1) == EINVAL && next_completion(peer_cq).wr_id == taken++);
    }
    for (int round = 0; round < 600; round++) {
        deliver(sent++);
        CHECK(next_completion(peer_cq).wr_id == taken++);
    }
    CHECK(!ibv_modify_cq(cq, &(struct ibv_modify_cq_attr){IBV_CQ_ATTR_MODERATE, {16, 16}}));
}

static enum ibv_wc_status write_to(struct ibv_mr *target) {
    struct ibv_sge sge = sge_of(region, 0, 8);
    post(qp, (struct ibv_send_wr){
                 .opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1, .wr.rdma = {(uintptr_t)target->addr, target->rkey}});
    return polled(cq);
}

static void reregistering(void) {
    static char first[8];
    static char second[8];
    struct ibv_pd *other = ibv_alloc_pd(context);
    struct ibv_mr *target = ibv_reg_mr(other, first, sizeof first, IBV_ACCESS_LOCAL_WRITE);
    CHECK(target && !ibv_rereg_mr(target, IBV_REREG_MR_FLAGS_SUPPORTED, pd, second, sizeof second, ALL_ACCESS));
    CHECK(!ibv_dealloc_pd(other));
    memset(region->addr, 1, 8);
    CHECK(write_to(target) == IBV_WC_SUCCESS && first[0] == 0 && second[0] == 1);
    CHECK(!ibv_rereg_mr(target, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_LOCAL_WRITE));
    CHECK(write_to(target) == IBV_WC_REM_ACCESS_ERR);
}

static struct ibv_qp *new_datagram_qp(enum ibv_qp_type type, uint32_t flags) {
    struct ibv_qp_init_attr_ex init = {.send_cq = cq,
                                       .recv_cq = peer_cq,
                                       .qp_type = type,
                                       .cap = {8, 8, 1, 1, 0},
                                       .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS,
                                       .pd = pd,
                                       .create_flags = flags};
    struct ibv_qp *made = ibv_create_qp_ex(context, &init);
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = QKEY};
    if (made) {
        CHECK(!ibv_modify_qp(made, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
        attr.qp_state = IBV_QPS_RTR;
        CHECK(!ibv_modify_qp(made, &attr, IBV_QP_STATE));
        attr.qp_state = IBV_QPS_RTS;
        CHECK(!ibv_modify_qp(made, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
    }
    return made;
}

static void send_datagram(struct ibv_qp *from, union ibv_gid gid, uint32_t number) {
    struct ibv_ah_attr path = {.grh = {.dgid = gid, .hop_limit = 1, .sgid_index = 1}, .is_global = 1, .port_num = 1};
    struct ibv_sge sge = sge_of(region, 0, 8);
    post(from, (struct ibv_send_wr){
                   .opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1, .wr.ud = {ibv_create_ah(pd, &path), number, QKEY}});
    CHECK(polled(cq) == IBV_WC_SUCCESS);
}

static void datagrams(void) {
    union ibv_gid group = {.raw = {[10] = 0xff, 0xff, 239, 1, 2, 3}};
    struct ibv_qp *deaf = new_datagram_qp(IBV_QPT_UD, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB);
    struct ibv_qp *hearing = new_datagram_qp(IBV_QPT_UD, 0);
    CHECK(deaf && hearing && !ibv_attach_mcast(deaf, &group, 0) && !ibv_attach_mcast(hearing, &group, 0));
    post_receive(deaf, 1, sge_of(region, 0, GRH + 7));
    post_receive(hearing, 2, sge_of(region, 0, GRH + 8));
    send_datagram(deaf, group, 0xffffff);
    CHECK(next_completion(peer_cq).wr_id == 2);
    send_datagram(hearing, endpoint_of(deaf).gid, deaf->qp_num);
    CHECK(polled(peer_cq) == IBV_WC_LOC_LEN_ERR);
    CHECK(!new_datagram_qp(IBV_QPT_RAW_PACKET, 0) && errno == EOPNOTSUPP);
    CHECK(!new_datagram_qp(IBV_QPT_UD, IBV_QP_CREATE_SCATTER_FCS) && errno == EOPNOTSUPP);
}

static void answers(void) {
    struct ibv_qp *fresh = new_qp(cq, NULL);
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_RTR, .path_mtu = IBV_MTU_1024, .qp_access_flags = 1U << 20};
    int to_rtr = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    attr.ah_attr = (struct ibv_ah_attr){.grh = {.dgid = endpoint_of(qp).gid, .flow_label = ~0U}, .is_global = 1};
    CHECK(ibv_modify_qp(fresh, &attr, to_rtr) == EINVAL);
    attr.ah_attr.port_num = 1;
    CHECK(ibv_modify_qp(fresh, &attr, to_rtr | IBV_QP_PATH_MIG_STATE) == EINVAL);
    CHECK(!ibv_modify_qp(fresh, &attr, to_rtr | IBV_QP_ACCESS_FLAGS));
    attr.cur_qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_PATH_MIG_STATE | IBV_QP_CUR_STATE));
    CHECK(ibv_modify_qp(qp, &attr, IBV_QP_RATE_LIMIT) == EOPNOTSUPP);
    attr.ah_attr.grh.sgid_index = 3;
    CHECK(!ibv_create_ah(pd, &attr.ah_attr));

    char *bytes = region->addr;
    CHECK(ibv_reg_mr(pd, bytes, 0, ALL_ACCESS) && ibv_reg_mr_iova(pd, bytes + 1, 8, PAGE + 1, 0));
    CHECK(!ibv_reg_mr_iova(pd, bytes + 1, 8, PAGE, 0) && errno == EINVAL);
    struct ibv_mr *unknown = ibv_reg_mr(pd, bytes, 8, 0);
    unknown->handle += 1000;
    CHECK(ibv_dereg_mr(unknown) == ENOENT);

    struct ibv_sge empty = sge_of(region, 0, 0);
    post(qp, (struct ibv_send_wr){
                 .opcode = IBV_WR_RDMA_READ, .sg_list = &empty, .num_sge = 1, .wr.rdma = {empty.addr, region->rkey}});
    CHECK(polled(cq) == IBV_WC_LOC_QP_OP_ERR);
}

static long number_in(FILE *file) {
    char text[32];
    CHECK(file && fgets(text, sizeof text, file) && !fclose(file));
    return strtol(text, NULL, 10);
}

static void paths(void) {
    struct stat status;
    glob_t found;
    int (*old_stat)(int, const char *, struct stat *) = dlsym(RTLD_DEFAULT, "__xstat");
    CHECK(!access("/dev/infiniband/uverbs0", R_OK | W_OK) && access("/dev/infiniband/uverbs1", F_OK));
    CHECK(!old_stat(1, "/dev/infiniband/uverbs0", &status) && S_ISCHR(status.st_mode));
    CHECK(!lstat("//sys/./class/infiniband_verbs/uverbs0", &status) && opendir("/sys/class/infiniband"));
    CHECK(!glob("/sys/class/infiniband/*/ports/?", 0, NULL, &found) && strcmp(found.gl_pathv[0], PORT) == 0);
    CHECK(strcmp(realpath(PORT "/../1", (char[PATH_MAX]){0}), PORT) == 0);

    long before = number_in(fopen(PORT "/counters/port_xmit_packets", "r"));
    deliver(1);
    int port = open(PORT, O_DIRECTORY);
    CHECK(number_in(fdopen(openat(port, "counters/port_xmit_packets", O_RDONLY), "r")) == before + 2);
    CHECK(!chdir(PORT) && number_in(fopen("state", "r")) == IBV_PORT_ACTIVE);
}

static void *after_main(void *main_thread) {
    CHECK(!pthread_join(*(pthread_t *)main_thread, NULL));
    deliver(1);
    CHECK(ibv_reg_mr(pd, region->addr, 8, ALL_ACCESS) && new_cq());
    open_device();
    exit(0);
}

static void main_exits(void) {
    static pthread_t main_thread;
    pthread_t worker;
    main_thread = pthread_self();
    CHECK(!pthread_create(&worker, NULL, after_main, &main_thread));
    pthread_exit(NULL);
}

static void closing_all(void) {
    int own[SOCKETS];
    struct ibv_send_wr *bad = NULL;
    CHECK(!syscall(SYS_close_range, 3, ~0U, 0));
    for (int index = 0; index < SOCKETS; index += 2) {
        CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, own + index));
    }
    /* A post makes no system call until the agent has noticed, or has gone to sleep. */
    int error = 0;
    for (useconds_t pause = 1000; !error && pause < 10000000; pause *= 2) {
        error = ibv_post_send(qp, &(struct ibv_send_wr){.opcode = IBV_WR_SEND}, &bad);
        usleep(error ? 0 : pause);
    }
    CHECK(error == EIO);
    for (int index = 0; index < SOCKETS; index++) {
        CHECK(recv(own[index], (char[1]){0}, 1, MSG_DONTWAIT) < 0);
    }
}

/* A program that takes a burst of completions for each event works its way through a long backlog. */
static void backlog(void) {
    enum { BURST = 16, BURSTS = 5 };
    struct ibv_wc done[BURST];
    CHECK(!ibv_req_notify_cq(peer_cq, 0));
    for (int i = 0; i < BURST * BURSTS; i++) {
        deliver(i);
    }
    for (int burst = 0; burst < BURSTS; burst++) {
        CHECK(fires(SOON_MS) && !ibv_req_notify_cq(peer_cq, 0));
        CHECK(ibv_poll_cq(peer_cq, BURST, done) == BURST);
    }
}

static void early_send(void) {
    struct ibv_wc done;
    struct ibv_qp *early = new_qp(cq, NULL);
    struct ibv_qp *target = new_qp(peer_cq, NULL);
    post(early, (struct ibv_send_wr){.wr_id = 1, .opcode = IBV_WR_RDMA_WRITE});
    connect_to(target, endpoint_of(early));
    connect_to(early, endpoint_of(target));
    puts("ready");
    await_line();
    CHECK(ibv_poll_cq(cq, 1, &done) == 0);
    post(early, (struct ibv_send_wr){.wr_id = 2, .opcode = IBV_WR_RDMA_WRITE});
    CHECK(next_completion(cq).wr_id == 1 && next_completion(cq).wr_id == 2);
}

/* Writes an RDMA write of no bytes into the first slot, and returns what rings for it. */
static struct mlx4dv_qp build_by_hand(struct ibv_qp *own) {
    struct mlx4dv_qp layout = {0};
    CHECK(!mlx4dv_init_obj(&(struct mlx4dv_obj){.qp = {own, &layout}}, MLX4DV_OBJ_QP));
    struct mlx4_wqe_ctrl_seg *control = (struct mlx4_wqe_ctrl_seg *)((char *)layout.buf.buf + layout.sq.offset);
    control->fence_size = 2;
    control->srcrb_flags = htobe32(MLX4_WQE_CTRL_CQ_UPDATE);
    __atomic_store_n(&control->owner_opcode, htobe32(MLX4_OPCODE_RDMA_WRITE), __ATOMIC_RELEASE);
    return layout;
}

/* The driver's doorbell overwrites the program's own. */
static void direct_and_driver(void) {
    struct mlx4dv_qp own = build_by_hand(qp);
    __atomic_store_n(own.sdb, own.doorbell_qpn, __ATOMIC_RELEASE);
    post(peer, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS && next_completion(peer_cq).status == IBV_WC_SUCCESS);
}

/* The second store overwrites the first. */
static void direct(void) {
    struct mlx4dv_qp first = build_by_hand(qp);
    struct mlx4dv_qp second = build_by_hand(peer);
    __atomic_store_n(first.sdb, first.doorbell_qpn, __ATOMIC_RELEASE);
    __atomic_store_n(second.sdb, second.doorbell_qpn, __ATOMIC_RELEASE);
    struct ibv_wc done[2];
    while (!ibv_poll_cq(cq, 1, &done[0])) {
    }
    while (!ibv_poll_cq(peer_cq, 1, &done[1])) {
    }
    CHECK(done[0].status == IBV_WC_SUCCESS && done[1].status == IBV_WC_SUCCESS && !ibv_close_device(context));
}

/* More doorbells at once than the library can queue. Each write has bytes of its own, stored just before its post. */
static void many_doorbells(void) {
    enum { COUNT = 16000, ROUNDS = 5 };
    static uint32_t words[2][COUNT];
    struct ibv_mr *both = ibv_reg_mr(pd, words, sizeof words, ALL_ACCESS);
    struct ibv_cq *deep_cq = ibv_create_cq(context, COUNT, NULL, channel, 0);
    struct ibv_qp_init_attr init = {.send_cq = deep_cq, .recv_cq = deep_cq, .qp_type = IBV_QPT_RC, .cap = {COUNT, 1, 1, 1, 0}};
    struct ibv_qp *deep = ibv_create_qp(pd, &init);
    struct ibv_qp *target = new_qp(peer_cq, NULL);
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1};
    CHECK(both && deep && !ibv_modify_qp(deep, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    connect_to(target, endpoint_of(deep));
    connect_to(deep, endpoint_of(target));
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            struct ibv_sge sge = sge_of(both, i * sizeof(uint32_t), sizeof(uint32_t));
            words[0][i] = round * COUNT + i;
            post(deep, (struct ibv_send_wr){.wr_id = i, .opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1,
                                            .wr.rdma = {(uintptr_t)&words[1][i], both->rkey}});
        }
        for (uint32_t i = 0; i < COUNT; i++) {
            struct ibv_wc done = next_completion(deep_cq);
            CHECK(done.status == IBV_WC_SUCCESS && done.wr_id == i && words[1][i] == round * COUNT + i);
        }
    }
}

static void agent_dies(void) {
    struct ibv_async_event event;
    struct ibv_wc done;
    struct ibv_cq *fired = NULL;
    void *unused = NULL;
    int found = 0;
    puts("open");
    while ((found = ibv_poll_cq(cq, 1, &done)) == 0) {
    }
    CHECK(found == -EIO && ibv_get_cq_event(channel, &fired, &unused) && errno == EIO);
    CHECK(!ibv_get_async_event(context, &event) && event.event_type == IBV_EVENT_DEVICE_FATAL);
    CHECK(ibv_get_async_event(context, &event) && errno == EIO);
    CHECK(!ibv_alloc_pd(context) && errno == EIO);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"arming", arming},         {"resizing", resizing},       {"reregistering", reregistering},
                 {"datagrams", datagrams},   {"answers", answers},         {"paths", paths},
                 {"main_exits", main_exits}, {"closing_all", closing_all}, {"agent_dies", agent_dies},
                 {"early_send", early_send}, {"direct", direct},           {"many_doorbells", many_doorbells},
                 {"direct_and_driver", direct_and_driver}, {"backlog", backlog}};
    open_device();
    cq = new_cq();
    peer_cq = new_cq();
    qp = new_qp(cq, NULL);
    peer = new_qp(peer_cq, NULL);
    connect_to(qp, endpoint_of(peer));
    connect_to(peer, endpoint_of(qp));
    region = ibv_reg_mr(pd, mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE, ALL_ACCESS);
    CHECK(region);
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
            return 0;
        }
    }
    return 1;
}
