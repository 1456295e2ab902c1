/*
 * The two things that a card does unasked, and that an agent must be asked for: noticing a doorbell, and knowing the
 * MAC address of a GID. The hooks for them are calls from the driver into libibverbs, so they also work where a program loads
 * that library with dlopen.
 */
#include "device.h"
#include "extended.h"
#include "next.h"
#include "polls.h"
#include "reports.h"
#include "trace.h"

#include <errno.h>
#include <stdatomic.h>

/* Every context that is wrapped has the same driver. */
static bind_fn *_Atomic driver_bind_mw;
static poll_fn *_Atomic driver_poll_cq;
static arm_fn *_Atomic driver_req_notify_cq;
static post_srq_fn *_Atomic driver_post_srq_recv;
static post_fn *_Atomic driver_post_send;
static post_fn *_Atomic driver_post_recv;

/* Ends a call of the driver that may have rung doorbells. Its own error comes before that of reaching the agent. */
static int ring(struct device *device, int refused) {
    int lost = device_ring(device);
    return refused ? refused : lost;
}

/* As post_send does, for a request that the driver makes by itself. Its key has the next tag. */
static int bind_mw(struct qp *qp, void *window, void *request) {
    const struct window_request *asked = request;
    uint32_t rkey = ((struct window *)window)->rkey;
    struct request traced = {.wr_id = asked->wr_id, .opcode = BIND_WINDOW, .send_flags = asked->send_flags,
                             .bind_rkey = (rkey & ~0xffU) | ((rkey + 1) & 0xffU)};
    struct chain chain = {qp->context->cmd_fd, SEND_QUEUE, qp->qp_num, &traced};
    trace_pause(chain.fd, false);
    extended_lock(qp);
    trace_post(chain);
    struct device *device = device_lock(qp->context->cmd_fd);
    int error = device ? ring(device, driver_bind_mw(qp, window, request)) : EIO;
    if (error) {
        trace_refusal(chain, &traced);
    }
    extended_unlock(qp);
    if (error) {
        report_post(qp->context, BIND_MW, qp->qp_num, error, NULL);
    }
    return error;
}

static int req_notify_cq(struct context **cq, int solicited_only) {
    struct device *device = device_lock((*cq)->cmd_fd);
    return device ? ring(device, driver_req_notify_cq(cq, solicited_only)) : EIO;
}

/* A message that a peer sends after this call must find the receives, even if only a doorbell tells of them. */
static int post_srq_recv(struct context **srq, void *requests, void **bad) {
    struct chain chain = {(*srq)->cmd_fd, SHARED_QUEUE, ((struct queue *)srq)->handle, requests};
    trace_pause(chain.fd, false);
    trace_post(chain);
    struct device *device = device_lock((*srq)->cmd_fd);
    void *refused = requests;
    int error = device ? driver_post_srq_recv(srq, requests, &refused) : EIO;
    int lost = device ? device_ring_and_wait(device) : 0;
    error = error ? error : lost;
    if (error) {
        *bad = refused;
        trace_refusal(chain, refused);
        report_post(*srq, POST_SRQ_RECV, chain.number, error, refused);
    }
    return error;
}

static int post_send(struct qp *qp, void *requests, void **bad) {
    struct chain chain = {qp->context->cmd_fd, SEND_QUEUE, qp->qp_num, requests};
    trace_pause(chain.fd, false);
    extended_lock(qp);
    trace_post(chain);
    struct device *device = device_lock(qp->context->cmd_fd);
    void *refused = requests;
    int error = device ? ring(device, driver_post_send(qp, requests, &refused)) : EIO;
    if (error) {
        trace_refusal(chain, refused);
    }
    extended_unlock(qp);
    if (error) {
        *bad = refused;
        report_post(qp->context, POST_SEND, qp->qp_num, error, refused);
    }
    return error;
}

static int post_recv(struct qp *qp, void *requests, void **bad) {
    struct chain chain = {qp->context->cmd_fd, RECEIVE_QUEUE, qp->qp_num, requests};
    struct device *device = device_for_posting(chain.fd);
    if (!device) {
        *bad = requests;
        return EIO;
    }
    trace_pause(chain.fd, false);
    trace_post(chain);
    int refused = driver_post_recv(qp, requests, bad);
    device_received(device, qp->qp_num);
    if (refused) {
        trace_refusal(chain, *bad);
        report_post(qp->context, POST_RECV, qp->qp_num, refused, *bad);
    }
    return refused;
}

/* A completion stands for the sends before it, so the checker must hear of the completions of two threads in their order. */
static int traced_poll(struct context **cq, int most, void *completions) {
    pthread_mutex_t *order = &((struct cq_ex *)cq)->mutex;
    pthread_mutex_lock(order);
    int found = driver_poll_cq(cq, most, completions);
    trace_polled((*cq)->cmd_fd, completions, found);
    pthread_mutex_unlock(order);
    return found;
}

static int poll_cq(struct context **cq, int most, void *completions) {
    int found = (trace_wanted((*cq)->cmd_fd) ? traced_poll : driver_poll_cq)(cq, most, completions);
    if (found > 0) {
        trace_pause((*cq)->cmd_fd, true);
    }
    report_failures(*cq, completions, found);
    return after_poll(*cq, found != 0) ? found : -EIO;
}

static void wrap(struct context *context) {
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
        extended_wrap(context);
    }
    atomic_flag_clear(&wrapping);
}

/* No QP exists before a PD does, so this is early enough to wrap the calls that post to one. */
EXPORT int ibv_cmd_alloc_pd(
        struct context *context, void *pd, void *command, size_t command_size, void *response, size_t response_size) {
    wrap(context);
    return IN_LIBIBVERBS(ibv_cmd_alloc_pd)(context, pd, command, command_size, response, response_size);
}

/* An extended CQ may be made before any PD. A program that uses dlsym passes this by, and then its polls take no naps. */
EXPORT struct context *ibv_open_device(void *device) {
    struct context *context = IN_LIBIBVERBS(ibv_open_device)(device);
    if (context) {
        wrap(context);
    }
    return context;
}

/* libibverbs would ask this machine's neighbour table. The attributes of an address start with its route. */
EXPORT int ibv_resolve_eth_l2_from_gid(struct context *context, void *attributes, uint8_t mac[6], uint16_t *vlan) {
    struct device *device = device_of(context->cmd_fd);
    uint16_t unwanted;
    if (!device) {
        return IN_LIBIBVERBS(ibv_resolve_eth_l2_from_gid)(context, attributes, mac, vlan);
    }
    int error = device_resolve(device, attributes, mac, vlan ? vlan : &unwanted);
    if (error) {
        errno = error;
    }
    return -error;
}
