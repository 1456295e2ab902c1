/*
 * The two things that a card does unasked, and that an agent must be asked for: noticing a doorbell, and knowing the
 * MAC address of a GID. Both hooks are calls from the driver into libibverbs, so they also work where a program loads
 * that library with dlopen.
 */
#include "device.h"
#include "next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <time.h>

enum { EMPTY_POLLS_PER_NAP = 256 };

/*
 * The parts of infiniband/verbs.h that are needed. Programs have these offsets compiled in, so they never change.
 * A CQ and an SRQ start with their context.
 */
struct context;
struct qp;
typedef int post_fn(struct qp *qp, void *requests, void **bad);
typedef int post_srq_fn(struct context **srq, void *requests, void **bad);
typedef int arm_fn(struct context **cq, int solicited_only);
typedef int poll_fn(struct context **cq, int most, void *completions);
typedef int bind_fn(struct qp *qp, void *window, void *request);

struct context {
    void *before_bind[9];
    bind_fn *bind_mw;
    void *before_poll[2];
    poll_fn *poll_cq;
    arm_fn *req_notify_cq;
    void *before_post_srq[7];
    post_srq_fn *post_srq_recv;
    void *before_post[4];
    post_fn *post_send;
    post_fn *post_recv;
    void *after_post[5];
    int cmd_fd;
};

struct qp {
    struct context *context;
    void *before_handle[5];
    uint32_t handle;
    uint32_t qp_num;
};

/* Every context that is wrapped has the same driver. */
static bind_fn *_Atomic driver_bind_mw;
static poll_fn *_Atomic driver_poll_cq;
static arm_fn *_Atomic driver_req_notify_cq;
static post_srq_fn *_Atomic driver_post_srq_recv;
static post_fn *_Atomic driver_post_send;
static post_fn *_Atomic driver_post_recv;

static void *in_libibverbs(const char *name) {
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = dlsym(library, name);
    dlclose(library);
    return symbol;
}

/* Ends a call of the driver that may have rung doorbells. Its own error comes before that of reaching the agent. */
static int ring(struct device *device, int refused) {
    int lost = device_ring(device);
    return refused ? refused : lost;
}

static int bind_mw(struct qp *qp, void *window, void *request) {
    struct device *device = device_lock(qp->context->cmd_fd);
    return device ? ring(device, driver_bind_mw(qp, window, request)) : EIO;
}

static int req_notify_cq(struct context **cq, int solicited_only) {
    struct device *device = device_lock((*cq)->cmd_fd);
    return device ? ring(device, driver_req_notify_cq(cq, solicited_only)) : EIO;
}

static int post_srq_recv(struct context **srq, void *requests, void **bad) {
    struct device *device = device_lock((*srq)->cmd_fd);
    void *refused = requests;
    int error = device ? ring(device, driver_post_srq_recv(srq, requests, &refused)) : EIO;
    if (error) {
        *bad = refused;
    }
    return error;
}

static int post_send(struct qp *qp, void *requests, void **bad) {
    struct device *device = device_lock(qp->context->cmd_fd);
    void *refused = requests;
    int error = device ? ring(device, driver_post_send(qp, requests, &refused)) : EIO;
    if (error) {
        *bad = refused;
    }
    return error;
}

static int post_recv(struct qp *qp, void *requests, void **bad) {
    int refused = driver_post_recv(qp, requests, bad);
    struct device *device = device_of(qp->context->cmd_fd);
    if (device) {
        device_received(device, qp->qp_num);
    }
    return refused;
}

/*
 * A card needs no CPU, but the agents do. With these naps a tight loop of polls spends most of its time asleep, while
 * one that does other work between them hardly notices.
 */
static int poll_cq(struct context **cq, int most, void *completions) {
    static _Thread_local unsigned empty_polls;
    int found = driver_poll_cq(cq, most, completions);
    empty_polls = found ? 0 : empty_polls + 1;
    if (empty_polls == EMPTY_POLLS_PER_NAP) {
        struct device *device = device_of((*cq)->cmd_fd);
        empty_polls = 0;
        if (!device || device_is_lost(device)) {
            /* No completion will ever come, and each further poll is to say so. */
            empty_polls = EMPTY_POLLS_PER_NAP - 1;
            errno = EIO;
            return -EIO;
        }
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000}, NULL);
    }
    return found;
}

/* No QP exists before a PD does, so this is early enough to wrap the calls that post to one. */
EXPORT int ibv_cmd_alloc_pd(
        struct context *context, void *pd, void *command, size_t command_size, void *response, size_t response_size) {
    __typeof__(ibv_cmd_alloc_pd) *next = (__typeof__(ibv_cmd_alloc_pd) *)in_libibverbs("ibv_cmd_alloc_pd");
    static atomic_flag wrapping = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&wrapping)) {
    }
    if (device_of(context->cmd_fd) && context->post_send != post_send) {
        driver_bind_mw = context->bind_mw;
        driver_poll_cq = context->poll_cq;
        driver_req_notify_cq = context->req_notify_cq;
        driver_post_srq_recv = context->post_srq_recv;
        driver_post_send = context->post_send;
        driver_post_recv = context->post_recv;
        context->bind_mw = bind_mw;
        context->poll_cq = poll_cq;
        context->req_notify_cq = req_notify_cq;
        context->post_srq_recv = post_srq_recv;
        context->post_send = post_send;
        context->post_recv = post_recv;
    }
    atomic_flag_clear(&wrapping);
    return next(context, pd, command, command_size, response, response_size);
}

/* libibverbs would ask this machine's neighbour table. The attributes of an address start with its route. */
EXPORT int ibv_resolve_eth_l2_from_gid(struct context *context, void *attributes, uint8_t mac[6], uint16_t *vlan) {
    struct device *device = device_of(context->cmd_fd);
    uint16_t unwanted;
    if (!device) {
        return ((__typeof__(ibv_resolve_eth_l2_from_gid) *)in_libibverbs("ibv_resolve_eth_l2_from_gid"))(
                context, attributes, mac, vlan);
    }
    int error = device_resolve(device, attributes, mac, vlan ? vlan : &unwanted);
    if (error) {
        errno = error;
    }
    return -error;
}
