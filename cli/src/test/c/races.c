/*
 * races CASE bug|fixed: a mistake that a card usually hides, or its correct twin. One process holds both ends of two
 * connections. A comment at the end of a line names the case whose report must point there.
 */
#include "rig.h"

#include <stdbool.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 64, ENOUGH_US = 4000 };

struct link {
    struct ibv_qp *near;
    struct ibv_qp *far;
};

static bool bug;
static struct link links[2];
static struct ibv_mr *own;
static struct ibv_mr *peer;
static char *mine;
static char *theirs;

static struct ibv_mr *map(size_t length) {
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ibv_mr *mr = ibv_reg_mr(pd, memory, length, ALL_ACCESS);
    CHECK(mr);
    return mr;
}

static struct link join(struct ibv_qp *near) {
    struct link link = {near, new_qp(new_cq(), NULL)};
    connect_to(link.near, endpoint_of(link.far));
    connect_to(link.far, endpoint_of(link.near));
    return link;
}

static struct ibv_qp *made_ready(struct ibv_qp *qp) {
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = ALL_ACCESS};
    CHECK(qp && !ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    return qp;
}

static struct ibv_send_wr request(enum ibv_wr_opcode opcode, struct ibv_sge *sge, size_t offset, unsigned flags) {
    return (struct ibv_send_wr){.wr_id = 77, .sg_list = sge, .num_sge = 1, .opcode = opcode, .send_flags = flags,
                                .wr.rdma = {(uintptr_t)theirs + offset, peer->rkey}};
}

static void transfer(int link, enum ibv_wr_opcode opcode, struct ibv_sge sge, size_t offset, unsigned flags) {
    post(links[link].near, request(opcode, &sge, offset, flags));
}

static void complete(struct ibv_qp *qp) {
    CHECK(next_completion(qp->send_cq).status == IBV_WC_SUCCESS);
}

static void expect(const volatile char *at, char value) {
    if (*at != value) {
        printf("found %d, and not %d\n", *at, value);
        exit(1);
    }
}

/* The completion of the second write stands for the first, but that of the first not for the third. */
static void unsignaled_source(void) {
    struct ibv_sge pieces[] = {sge_of(own, 0, 100), sge_of(own, PAGE, 800)};
    struct ibv_send_wr quiet = request(IBV_WR_RDMA_WRITE, pieces, 0, 0);
    struct ibv_send_wr *bad = NULL;
    quiet.num_sge = 2;
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 8), 0, 0);
    CHECK(!ibv_post_send(links[0].near, &quiet, &bad)); /* unsignaled-source */
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 8), 0, 0);
    complete(links[0].near);
    if (!bug) {
        complete(links[0].near);
    }
    mine[PAGE + 750] = 1;
    if (bug) {
        complete(links[0].near);
    }
}

/* Word that a message has arrived makes its source free, but only once it has come. */
static void source_before_answer(void) {
    int line[2];
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, line));
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), 0, 0); /* source-before-answer */
    mine[3] = (char)bug;
    usleep(400000);
    CHECK(write(line[0], "", 1) == 1 && read(line[1], &(char){0}, 1) == 1);
    mine[4] = 1;
    complete(links[0].near);
}

static void source_before_poll(void) {
    int line[2];
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, line));
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), 0, 0); /* source-before-poll */
    usleep(400000);
    CHECK(bug || (write(line[0], "", 1) == 1 && poll(&(struct pollfd){line[1], POLLIN, 0}, 1, -1) == 1));
    mine[4] = 1;
    complete(links[0].near);
}

static void source_never_polled(void) {
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), 0, 0); /* source-never-polled */
    mine[3] = (char)bug;
    usleep(100000);
    _exit(0);
}

static void batch_source(void) {
    struct ibv_cq *cq = new_cq();
    struct ibv_qp_init_attr_ex init = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {8, 8, 1, 1, 0}, .pd = pd,
                                       .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                       .send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE};
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(join(made_ready(ibv_create_qp_ex(context, &init))).near);
    ibv_wr_start(qp);
    qp->wr_id = 77;
    qp->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_rdma_write(qp, peer->rkey, (uintptr_t)theirs);
    ibv_wr_set_sge(qp, own->lkey, (uintptr_t)mine, PAGE);
    mine[0] = 1;
    CHECK(!ibv_wr_complete(qp)); /* batch-source */
    mine[1] = (char)bug;
    complete(&qp->qp_base);
    mine[2] = 1;
}

/* The QP signals every send, and the CQ is polled through the extended calls. */
static void extended_poll(void) {
    struct ibv_cq_ex *cq = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){.cqe = 8});
    CHECK(cq);
    struct ibv_qp_init_attr init = {.send_cq = ibv_cq_ex_to_cq(cq), .recv_cq = ibv_cq_ex_to_cq(cq), .qp_type = IBV_QPT_RC,
                                    .cap = {4, 4, 1, 1, 0}, .sq_sig_all = 1};
    struct ibv_qp *qp = join(made_ready(ibv_create_qp(pd, &init))).near;
    struct ibv_sge sge = sge_of(own, 0, 64);
    struct ibv_send_wr write = request(IBV_WR_RDMA_WRITE, &sge, 0, 0);
    struct ibv_send_wr *bad = NULL;
    for (int round = 1; round <= 3; round++) {
        mine[0] = (char)round;
        CHECK(!ibv_post_send(qp, &write, &bad)); /* extended-poll */
        mine[0] = (char)(bug ? 0 : round);
        while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0})) {
        }
        ibv_end_poll(cq);
    }
}

static void write_over_read(void) {
    transfer(0, IBV_WR_RDMA_READ, sge_of(own, 0, 64), 0, 0);
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, PAGE, 64), 32, bug ? 0 : IBV_SEND_FENCE); /* write-over-read */
    complete(links[0].near);
    complete(links[0].near);
}

static void fence_on_another_qp(void) {
    transfer(0, IBV_WR_RDMA_READ, sge_of(own, 0, 64), 0, 0);
    transfer(bug, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), PAGE, IBV_SEND_FENCE); /* fence-on-another-qp */
    complete(links[0].near);
    complete(links[bug].near);
}

static void inline_result(void) {
    transfer(0, IBV_WR_RDMA_READ, sge_of(own, 0, 64), 0, 0);
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), PAGE, IBV_SEND_FENCE | (bug ? IBV_SEND_INLINE : 0)); /* inline-result */
    complete(links[0].near);
    complete(links[0].near);
}

static void freed_source(void) {
    char *chunk = calloc(1, 200);
    struct ibv_mr *mr = ibv_reg_mr(pd, chunk, 200, 0);
    CHECK(mr);
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(mr, 0, 200), 0, 0);
    if (!bug) {
        complete(links[0].near);
    }
    free(chunk); /* freed-source */
}

static void unmapped_target(void) {
    struct ibv_mr *mr = map(PAGE);
    transfer(0, IBV_WR_RDMA_READ, sge_of(mr, 0, 64), 0, 0);
    if (!bug) {
        complete(links[0].near);
    }
    CHECK(!munmap(mr->addr, PAGE)); /* unmapped-target */
}

/* A receive may be left posted, as long as nothing comes for it. */
static void freed_receive(void) {
    char *chunk = malloc(200);
    struct ibv_mr *mr = ibv_reg_mr(pd, chunk, 200, ALL_ACCESS);
    CHECK(mr);
    post_receive(links[0].far, 77, sge_of(mr, 64, 64)); /* freed-receive */
    free(chunk);
    transfer(0, bug ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, sge_of(own, 0, 8), 0, 0);
    complete(links[0].near);
}

static void stale_target(void) {
    peer = map(PAGE); /* stale-target */
    theirs = peer->addr;
    CHECK(!bug || !madvise(theirs, PAGE, MADV_DONTNEED));
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), 0, 0);
    complete(links[0].near);
}

static void swapped_keys(void) {
    struct ibv_sge sge = {(uintptr_t)mine, 64, bug ? own->rkey : own->lkey};
    struct ibv_send_wr write = request(IBV_WR_RDMA_WRITE, &sge, 0, 0);
    write.wr.rdma.rkey = bug ? peer->lkey : peer->rkey;
    post(links[0].near, write); /* swapped-keys */
    complete(links[0].near);
}

/* The twin posts until the driver refuses, into a CQ that is just large enough. */
static void small_cq(void) {
    struct ibv_cq *cq = ibv_create_cq(context, bug ? 7 : 255, NULL, channel, 0);
    struct ibv_qp *qp = join(new_qp(cq, NULL)).near;
    struct ibv_sge sge = sge_of(own, 0, 8);
    struct ibv_send_wr write = request(IBV_WR_RDMA_WRITE, &sge, 0, IBV_SEND_SIGNALED);
    struct ibv_send_wr *bad = NULL;
    int posted = 0;
    for (int i = 0; i < (bug ? cq->cqe + 1 : 600); i++) {
        posted += !ibv_post_send(qp, &write, &bad); /* small-cq */
    }
    for (int i = 0; !bug && i < posted; i++) {
        complete(qp);
    }
    mine[0] = (char)!bug;
}

static void locked_memory(void) {
    rlim_t limit = (rlim_t)PAGE * ((2 * PAGES) + (bug ? 3 : 4));
    CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}));
    CHECK(ibv_reg_mr(pd, mine + 1, 3 * (size_t)PAGE, 0)); /* locked-memory */
    transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 8), 0, 0);
    complete(links[0].near);
}

/* The first rounds warm the servers up, so that only awkward timing makes the pause too short. */
static void result_after_a_pause(void) {
    for (char round = 1; round <= 30; round++) {
        theirs[0] = round;
        transfer(0, IBV_WR_RDMA_READ, sge_of(own, 0, 8), 0, 0);
        bool early = bug && round > 3;
        if (early) {
            usleep(ENOUGH_US);
            expect(mine, round);
        }
        complete(links[0].near);
        expect(mine, round);
    }
}

static void flag_on_another_qp(void) {
    for (char round = 1; round <= 10; round++) {
        mine[0] = round;
        post_receive(links[bug].far, 0, sge_of(peer, PAGE, 8));
        transfer(0, IBV_WR_RDMA_WRITE, sge_of(own, 0, 64), 0, 0);
        usleep(ENOUGH_US);
        transfer(bug, IBV_WR_SEND, sge_of(own, PAGE, 8), 0, 0);
        complete(links[bug].far);
        expect(theirs, round);
        complete(links[0].near);
        complete(links[bug].near);
    }
}

/* The sender's completion does not mean that the receiver's is there. */
static void single_poll(void) {
    struct ibv_wc wc;
    for (int round = 0; round < 5; round++) {
        post_receive(links[0].far, 0, sge_of(peer, 0, 8));
        transfer(0, IBV_WR_SEND, sge_of(own, 0, 8), 0, 0);
        complete(links[0].near);
        if (bug) {
            CHECK(ibv_poll_cq(links[0].far->recv_cq, 1, &wc) == 1);
        } else {
            complete(links[0].far);
        }
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    {"unsignaled-source", unsignaled_source},
    {"source-before-answer", source_before_answer},
    {"source-before-poll", source_before_poll},
    {"source-never-polled", source_never_polled},
    {"batch-source", batch_source},
    {"extended-poll", extended_poll},
    {"write-over-read", write_over_read},
    {"fence-on-another-qp", fence_on_another_qp},
    {"inline-result", inline_result},
    {"freed-source", freed_source},
    {"unmapped-target", unmapped_target},
    {"freed-receive", freed_receive},
    {"stale-target", stale_target},
    {"swapped-keys", swapped_keys},
    {"small-cq", small_cq},
    {"locked-memory", locked_memory},
    {"result-after-a-pause", result_after_a_pause},
    {"flag-on-another-qp", flag_on_another_qp},
    {"single-poll", single_poll},
};

int main(int count, char **words) {
    CHECK(count == 3);
    bug = strcmp(words[2], "bug") == 0;
    open_device();
    own = map((size_t)PAGES * PAGE);
    peer = map((size_t)PAGES * PAGE);
    mine = own->addr;
    theirs = peer->addr;
    links[0] = join(new_qp(new_cq(), NULL));
    links[1] = join(new_qp(new_cq(), NULL));
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (strcmp(CASES[i].name, words[1]) == 0) {
            CASES[i].run();
            return 0;
        }
    }
    return 2;
}
