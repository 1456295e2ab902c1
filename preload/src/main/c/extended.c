#include "extended.h"

#include "builders.h"
#include "device.h"
#include "next.h"
#include "polls.h"
#include "reports.h"
#include "trace.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

struct qp_ex *ibv_qp_to_qp_ex(struct qp *qp);

/* Every context that is wrapped has the same driver. It has one way to start a poll with its lock, and one without. */
static create_qp_fn *_Atomic driver_create_qp;
static create_cq_fn *_Atomic driver_create_cq;
static batch_fn *_Atomic driver_wr_start;
static complete_fn *_Atomic driver_wr_complete;
static batch_fn *_Atomic driver_wr_abort;
static start_poll_fn *_Atomic driver_start_poll[2];
static next_poll_fn *_Atomic driver_next_poll;

/* The QP whose lock this thread holds or is taking, for a signal handler to see. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct qp *volatile entered;

void extended_lock(struct qp *qp) {
    entered = qp;
    pthread_mutex_lock(&qp->mutex);
}

void extended_unlock(struct qp *qp) {
    pthread_mutex_unlock(&qp->mutex);
    entered = NULL;
}

/* libibverbs takes the same lock. A signal handler that cleans up may have interrupted a post, to which it will not return. */
EXPORT int ibv_cmd_destroy_qp(struct qp *qp) {
    if (entered == qp) {
        pthread_mutex_init(&qp->mutex, NULL);
    }
    trace_end(qp);
    return report_destroyed(qp->context->cmd_fd, QP_OBJECT, qp->handle, IN_LIBIBVERBS(ibv_cmd_destroy_qp)(qp));
}

static void wr_start(struct qp *qp) {
    trace_pause(qp->context->cmd_fd, false);
    extended_lock(qp);
    driver_wr_start(qp);
}

static void wr_abort(struct qp *qp) {
    driver_wr_abort(qp);
    builders_end(qp);
    extended_unlock(qp);
}

static int wr_complete(struct qp *qp) {
    struct chain chain = {qp->context->cmd_fd, SEND_QUEUE, qp->qp_num, builders_chain(qp)};
    trace_post(chain);
    struct device *device = device_lock(qp->context->cmd_fd);
    if (!device) {
        wr_abort(qp);
        return EIO;
    }
    int refused = driver_wr_complete(qp);
    int lost = device_ring(device);
    if (refused) {
        trace_refusal(chain, chain.first);
    }
    builders_end(qp);
    extended_unlock(qp);
    if (refused) {
        report_post(qp->context, WR_COMPLETE, qp->qp_num, refused, NULL);
    }
    return refused ? refused : lost;
}

static struct qp *create_qp(struct context *context, void *attributes) {
    unsigned requests = device_requests();
    struct qp *qp = driver_create_qp(context, attributes);
    if (!qp) {
        report_qp(context, requests, attributes);
        return NULL;
    }
    __typeof__(ibv_qp_to_qp_ex) *to_extended = IN_LIBIBVERBS(ibv_qp_to_qp_ex);
    struct qp_ex *extended = to_extended ? to_extended(qp) : NULL;
    if (extended && extended->wr_complete) {
        driver_wr_start = extended->wr_start;
        driver_wr_complete = extended->wr_complete;
        driver_wr_abort = extended->wr_abort;
        extended->wr_start = wr_start;
        extended->wr_complete = wr_complete;
        extended->wr_abort = wr_abort;
        if (trace_wanted(context->cmd_fd)) {
            builders_wrap(extended);
        }
    }
    return qp;
}

/* Passes on the result of a poll. */
static int traced(struct cq_ex *cq, int error) {
    int fd = cq->context->cmd_fd;
    if (!error && (cq->status || trace_wanted(fd))) {
        struct completion polled = {.wr_id = cq->wr_id, .status = cq->status, .qp_num = cq->read_qp_num(cq)};
        polled.opcode = cq->status ? 0 : cq->read_opcode(cq);
        trace_polled(fd, &polled, 1);
        report_failures(cq->context, &polled, 1);
    }
    return error;
}

static int next_poll(struct cq_ex *cq) {
    return traced(cq, driver_next_poll(cq));
}

static int start_poll(start_poll_fn *driver, struct cq_ex *cq, void *attributes) {
    int error = traced(cq, driver(cq, attributes));
    if (!error) {
        trace_pause(cq->context->cmd_fd, true);
    }
    return after_poll(cq->context, error == 0) ? error : EIO;
}

static int start_poll_0(struct cq_ex *cq, void *attributes) {
    return start_poll(driver_start_poll[0], cq, attributes);
}

static int start_poll_1(struct cq_ex *cq, void *attributes) {
    return start_poll(driver_start_poll[1], cq, attributes);
}

static struct cq_ex *create_cq(struct context *context, void *attributes) {
    enum { WITH_QP_NUM = 1 << 2 };
    static start_poll_fn *const WRAPPERS[] = {start_poll_0, start_poll_1};
    unsigned requests = device_requests();
    struct cq_attributes *asked = attributes;
    uint64_t flags = asked->wc_flags;
    asked->wc_flags |= WITH_QP_NUM;
    struct cq_ex *cq = driver_create_cq(context, attributes);
    asked->wc_flags = flags;
    if (!cq) {
        report_cq(context, requests, (int)asked->entries);
    } else {
        driver_next_poll = cq->next_poll;
        cq->next_poll = next_poll;
    }
    for (size_t i = 0; cq && i < sizeof WRAPPERS / sizeof *WRAPPERS; i++) {
        start_poll_fn *taken = NULL;
        if (atomic_compare_exchange_strong(&driver_start_poll[i], &taken, cq->start_poll) || taken == cq->start_poll) {
            cq->start_poll = WRAPPERS[i];
            break;
        }
    }
    return cq;
}

void extended_wrap(struct context *context) {
    struct extended_context *extended = (struct extended_context *)context - 1;
    driver_create_qp = extended->create_qp_ex;
    driver_create_cq = extended->create_cq_ex;
    extended->create_qp_ex = create_qp;
    extended->create_cq_ex = create_cq;
}
