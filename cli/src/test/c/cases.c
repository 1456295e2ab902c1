/* Behaviours of the device file that one program can show by itself. Its argument names one. */
#include <fcntl.h>
#include <infiniband/mlx4dv.h>
#include <linux/netlink.h>
#include <poll.h>
#include <rdma/ib_user_verbs.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#include <dlfcn.h>
enum { PAGE = 4096 };

/* As a system call of the program's own would, this passes by the library that keeps a region's pages. */
static int unmap_unseen(void *address, size_t length) {
    return ((__typeof__(munmap) *)dlsym(dlopen("libc.so.6", RTLD_LAZY), "munmap"))(address, length);
}

static struct ibv_cq *cq;

static void *new_page(int protection) {
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static struct ibv_mr *new_region(void) {
    struct ibv_mr *mr = ibv_reg_mr(pd, new_page(PROT_READ | PROT_WRITE), PAGE, ALL_ACCESS | IBV_ACCESS_MW_BIND);
    CHECK(mr);
    return mr;
}

static struct ibv_qp *looped(struct ibv_cq *completions, struct ibv_srq *srq) {
    struct ibv_qp *qp = new_qp(completions, srq);
    connect_to(qp, endpoint_of(qp));
    return qp;
}

static bool readable(int fd, int timeout_ms) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) == 1;
}

static struct ibv_async_event await_event(enum ibv_event_type type) {
    struct ibv_async_event event;
    do {
        CHECK(!ibv_get_async_event(context, &event));
        ibv_ack_async_event(&event);
    } while (event.event_type != type);
    return event;
}

static void move(struct ibv_qp *qp, enum ibv_qp_state state) {
    CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE));
}

static void refusals(void) {
    void *read_only = new_page(PROT_READ);
    struct ibv_qp *qp = new_qp(cq, NULL);
    uint32_t cut_short[] = {IB_USER_VERBS_CMD_REG_MR, 0};
    CHECK(ibv_reg_mr(pd, read_only, PAGE, IBV_ACCESS_REMOTE_READ));
    CHECK(!ibv_reg_mr(pd, read_only, PAGE, IBV_ACCESS_LOCAL_WRITE) && errno == EFAULT);
    CHECK(!ibv_reg_mr(pd, new_page(PROT_NONE), PAGE, 0) && errno == EFAULT);
    CHECK(!ibv_reg_mr(pd, (void *)-PAGE, 1, 0) && errno == EFAULT);
    CHECK(!ibv_reg_mr(pd, new_page(PROT_READ | PROT_WRITE), PAGE, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
    CHECK(ibv_dealloc_pd(pd) == EBUSY && ibv_destroy_cq(cq) == EBUSY);
    CHECK(!ibv_open_xrcd(context, &(struct ibv_xrcd_init_attr){IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT}) &&
          errno == EOPNOTSUPP);
    CHECK(write(context->cmd_fd, cut_short, sizeof cut_short) == -1 && errno == EINVAL);
    CHECK(write(context->cmd_fd, cut_short, 3) == -1 && errno == EINVAL);
    CHECK(ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, IBV_QP_STATE) == EINVAL);
}

static void query(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    struct endpoint own = endpoint_of(qp);
    struct ibv_qp_attr attr;
    struct ibv_qp_init_attr init;
    __be16 pkey;
    CHECK(!ibv_query_qp(qp, &attr, 2 * IBV_QP_DEST_QPN - 1, &init) && !ibv_query_pkey(context, 1, 0, &pkey) && pkey == 0xffff);
    CHECK(attr.qp_state == IBV_QPS_RTS && attr.path_mtu == IBV_MTU_1024 && attr.dest_qp_num == qp->qp_num);
    CHECK(attr.max_rd_atomic == 4 && attr.max_dest_rd_atomic == 16 && attr.min_rnr_timer == 12 && attr.port_num == 1);
    CHECK(attr.timeout == 14 && attr.retry_cnt == 6 && attr.rnr_retry == 7 && attr.qp_access_flags == ALL_ACCESS);
    CHECK(attr.ah_attr.is_global && attr.ah_attr.grh.hop_limit == 9 && !memcmp(&attr.ah_attr.grh.dgid, &own.gid, 16));
    CHECK(init.cap.max_recv_wr == 128 && init.cap.max_recv_sge == 2 && !init.sq_sig_all);
}

/* Each request is the first to fail on a connection of its own. */
static void unmapped_region(void) {
    struct ibv_mr *sound = new_region(), *gone = new_region();
    struct ibv_sge here = sge_of(sound, 0, 8), nowhere = sge_of(gone, 0, 8);
    struct ibv_send_wr requests[] = {
        {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .sg_list = &here, .wr.atomic = {nowhere.addr, 1, 0, gone->rkey}},
        {.opcode = IBV_WR_RDMA_WRITE, .sg_list = &here, .wr.rdma = {nowhere.addr, gone->rkey}},
        {.opcode = IBV_WR_RDMA_READ, .sg_list = &here, .wr.rdma = {nowhere.addr, gone->rkey}},
        {.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .sg_list = &nowhere, .wr.atomic = {here.addr, 1, 0, sound->rkey}},
        {.opcode = IBV_WR_RDMA_WRITE, .sg_list = &nowhere, .wr.rdma = {here.addr, sound->rkey}},
        {.opcode = IBV_WR_RDMA_READ, .sg_list = &nowhere, .wr.rdma = {here.addr, sound->rkey}},
    };
    struct ibv_qp *requesters[6];
    for (int index = 0; index < 6; index++) {
        struct ibv_qp *responder = new_qp(cq, NULL);
        requesters[index] = new_qp(cq, NULL);
        connect_to(responder, endpoint_of(requesters[index]));
        connect_to(requesters[index], endpoint_of(responder));
    }
    unmap_unseen(gone->addr, PAGE);
    for (int index = 0; index < 6; index++) {
        requests[index].num_sge = 1;
        post(requesters[index], requests[index]);
        /* As on a card, a store into pages that the program no longer has succeeds. Their old bytes are not to be had. */
        bool stores = index % 2;
        CHECK(next_completion(cq).status == (stores ? IBV_WC_SUCCESS : index < 3 ? IBV_WC_REM_ACCESS_ERR : IBV_WC_LOC_PROT_ERR));
    }
}

/* Long messages move in bursts, which must neither mix those of two QPs, nor show old bytes, nor stop at a hole. */
static void long_messages(void) {
    enum { LENGTH = 50 * PAGE, QPS = 4 };
    char *memory = mmap(NULL, (1 + QPS) * LENGTH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ibv_mr *mr = ibv_reg_mr(pd, memory, (1 + QPS) * LENGTH, ALL_ACCESS);
    struct ibv_qp *qps[QPS];
    struct ibv_sge source = sge_of(mr, 0, LENGTH), sinks[QPS];
    struct ibv_send_wr requests[QPS];
    for (int index = 0; index < QPS; index++) {
        struct ibv_qp *responder = new_qp(cq, NULL);
        bool read = index % 2;
        qps[index] = new_qp(cq, NULL);
        connect_to(responder, endpoint_of(qps[index]));
        connect_to(qps[index], endpoint_of(responder));
        sinks[index] = sge_of(mr, (1 + index) * LENGTH, LENGTH);
        requests[index] = (struct ibv_send_wr){.wr_id = read, .opcode = read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
                                               .sg_list = read ? &sinks[index] : &source, .num_sge = 1,
                                               .wr.rdma = {read ? source.addr : sinks[index].addr, mr->rkey}};
    }
    for (int round = 0; round < 4; round++) {
        bool holes = round == 3;
        for (int at = 0; at < LENGTH; at++) {
            memory[at] = (char)rand();
        }
        for (int index = 0; index < QPS; index++) {
            CHECK(!holes || !unmap_unseen(memory + (1 + index) * LENGTH + (3 + 7 * index) * PAGE, PAGE));
            post(qps[index], requests[index]);
        }
        for (int index = 0; index < QPS; index++) {
            CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
        }
        for (int index = 0; index < QPS; index++) {
            for (int page = 0; page < LENGTH / PAGE; page++) {
                CHECK((holes && page == 3 + 7 * index) || !memcmp(memory + page * PAGE, memory + (1 + index) * LENGTH + page * PAGE, PAGE));
            }
        }
    }
}

static void unmapped_ring(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    struct mlx4dv_cq ring = {0};
    CHECK(!mlx4dv_init_obj(&(struct mlx4dv_obj){.cq = {cq, &ring}}, MLX4DV_OBJ_CQ));
    unmap_unseen(ring.buf.buf, ring.buf.length);
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
    await_event(IBV_EVENT_DEVICE_FATAL);
    CHECK(await_event(IBV_EVENT_QP_FATAL).element.qp == qp);
}

static void flush(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    struct ibv_mr *mr = new_region();
    move(qp, IBV_QPS_ERR);
    for (uint64_t id = 0; id < 300; id++) {
        post_receive(qp, id, sge_of(mr, 0, 8));
        struct ibv_wc wc = next_completion(cq);
        CHECK(wc.wr_id == id && wc.status == IBV_WC_WR_FLUSH_ERR);
    }
}

static void window(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    struct ibv_mr *mr = new_region();
    struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_1);
    struct ibv_sge from = sge_of(mr, 0, 6);
    struct ibv_mw_bind bind = {
        .send_flags = IBV_SEND_SIGNALED, .bind_info = {mr, from.addr + 100, 6, IBV_ACCESS_REMOTE_WRITE}};
    strcpy(mr->addr, "hello");
    CHECK(mw && !ibv_bind_mw(qp, mw, &bind) && next_completion(cq).status == IBV_WC_SUCCESS);
    post(qp, (struct ibv_send_wr){
                 .opcode = IBV_WR_RDMA_WRITE, .sg_list = &from, .num_sge = 1, .wr.rdma = {from.addr + 100, mw->rkey}});
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS && !strcmp((char *)mr->addr + 100, "hello"));
    CHECK(!ibv_dealloc_mw(mw));
}

static void multicast(void) {
    struct ibv_ah_attr group = {.grh.dgid.raw = {[10] = 255, 255, 239, 1, 2, 3}, .is_global = 1, .port_num = 1};
    struct ibv_qp_init_attr init = {.send_cq = new_cq(), .recv_cq = cq, .qp_type = IBV_QPT_UD, .cap = {1, 1, 1, 1, 0}};
    struct ibv_qp *qp = ibv_create_qp(pd, &init);
    struct ibv_mr *mr = new_region();
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qkey = 5};
    CHECK(qp && !ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
    move(qp, IBV_QPS_RTR);
    attr.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN) && !ibv_attach_mcast(qp, &group.grh.dgid, 0));
    post_receive(qp, 0, sge_of(mr, 0, 40));
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND, .wr.ud = {ibv_create_ah(pd, &group), 0xffffff, 5}});
    struct ibv_wc wc = next_completion(cq);
    CHECK(wc.status == IBV_WC_SUCCESS && wc.src_qp == qp->qp_num && wc.wc_flags & IBV_WC_GRH);
    CHECK(ibv_destroy_qp(qp) == EBUSY && !ibv_detach_mcast(qp, &group.grh.dgid, 0) && !ibv_destroy_qp(qp));
}

/* With more events than a socket holds, those of a destroyed CQ vanish, and the others keep their order. */
static void unread_events(void) {
    enum { COUNT = 400 };
    struct ibv_cq *cqs[COUNT], *fired;
    struct ibv_wc wc;
    void *unused;
    for (int index = 0; index < COUNT; index++) {
        struct ibv_qp *qp = new_qp(cqs[index] = new_cq(), NULL);
        CHECK(!ibv_req_notify_cq(cqs[index], 0));
        post_receive(qp, 0, (struct ibv_sge){0});
        move(qp, IBV_QPS_ERR);
        CHECK(ibv_poll_cq(cqs[index], 1, &wc) == 1 && !ibv_destroy_qp(qp));
    }
    CHECK(!ibv_destroy_cq(cqs[1]) && !ibv_destroy_cq(cqs[COUNT - 2]));
    for (int index = 0; index < COUNT; index += index == 0 || index == COUNT - 3 ? 2 : 1) {
        CHECK(!ibv_get_cq_event(channel, &fired, &unused) && fired == cqs[index]);
        ibv_ack_cq_events(fired, 1);
    }
    CHECK(!ibv_destroy_cq(cqs[0]) && !readable(channel->fd, 0));
}

static void async_events(void) {
    struct ibv_srq *srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {.max_wr = 4, .max_sge = 1}});
    struct ibv_srq_attr attr = {.srq_limit = 1};
    struct ibv_recv_wr receive = {0}, *bad;
    CHECK(srq && !ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT) && !ibv_post_srq_recv(srq, &receive, &bad));
    CHECK(!ibv_query_srq(srq, &attr) && attr.max_wr == 7 && attr.srq_limit == 1 && !readable(context->async_fd, 0));
    struct ibv_qp *qp = looped(cq, srq);
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND});
    CHECK(await_event(IBV_EVENT_SRQ_LIMIT_REACHED).element.srq == srq);
    move(qp, IBV_QPS_ERR);
    CHECK(readable(context->async_fd, -1) && !ibv_destroy_qp(qp) && !readable(context->async_fd, 0));
    CHECK(!ibv_destroy_srq(srq));
}

static void other_files(void) {
    struct stat status;
    int ends[2];
    char byte;
    /* A kernel without RDMA would say EPROTONOSUPPORT. */
    CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA) == -1 && errno == EAFNOSUPPORT);
    CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE) >= 0);
    CHECK(stat("/dev/infiniband/uverbs99", &status) == -1 && errno == ENOENT);
    int file = open(getenv("TMPDIR"), O_TMPFILE | O_WRONLY, 0400);
    CHECK(write(file, "ab", 2) == 2 && !fstat(file, &status) && status.st_size == 2 && (status.st_mode & 0777) == 0400);
    CHECK(write(open("/dev/zero", O_WRONLY), "ab", 2) == 2);
    if (!fork()) {
        _exit(!ibv_alloc_pd(context) && errno == EACCES && !close(context->cmd_fd) ? 0 : 1);
    }
    CHECK(wait(&ends[0]) > 0 && ends[0] == 0 && ibv_alloc_pd(context));
    CHECK(!pipe(ends) && dup2(ends[1], context->cmd_fd) >= 0);
    CHECK(write(context->cmd_fd, "x", 1) == 1 && read(ends[0], &byte, 1) == 1 && byte == 'x');
    /* The library's socket comes after the device file. Both numbers go to other files behind its back. */
    CHECK(dup2(ends[1], context->cmd_fd + 1) >= 0 && !close(context->cmd_fd));
    CHECK(write(context->cmd_fd + 1, "y", 1) == 1 && read(ends[0], &byte, 1) == 1 && byte == 'y');
}

/* The second arming replaces the first in the doorbell record, so only the doorbell can tell the card of the first. */
static void arm_doorbell(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    CHECK(!ibv_req_notify_cq(cq, 0) && !ibv_req_notify_cq(cq, 1));
    post(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
    CHECK(readable(channel->fd, 30000));
}

/* Fills a send queue with unsignaled work, and waits to be killed. Its child does not die with it. */
static void stuck(void) {
    struct ibv_qp *qp = looped(cq, NULL);
    struct ibv_send_wr request = {.opcode = IBV_WR_RDMA_WRITE}, *bad;
    int posted = 0;
    post_receive(qp, 0, sge_of(new_region(), 0, 8));
    post(qp, request);
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
    while (!ibv_post_send(qp, &request, &bad)) {
        posted++;
    }
    pid_t child = fork();
    if (child) {
        printf("%u %d %d\n", qp->qp_num, posted, child);
    }
    sleep(120);
}

int main(int count, char **arguments) {
#define CASE(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(refusals), CASE(query), CASE(unmapped_region), CASE(long_messages), CASE(unmapped_ring), CASE(flush),
        CASE(window), CASE(multicast), CASE(unread_events), CASE(async_events), CASE(other_files), CASE(stuck),
        CASE(arm_doorbell),
    };
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; index++) {
        if (!strcmp(arguments[1], cases[index].name)) {
            open_device();
            cq = new_cq();
            cases[index].run();
            return 0;
        }
    }
    return 3;
}
