#include "reports.h"

#include "agent.h"
#include "device.h"
#include "next.h"
#include "trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSHED = 5, MAX_SGES = 256, REMEMBERED = 8 };

/* DriverRefusal.java says what the values of each call are. */
struct refusal {
    uint32_t call;
    uint32_t object;
    uint64_t wr_id;
    uint32_t values[6];
};

/* Some programs post until the queue is full, again and again, so a thread does not repeat its latest reports. */
static void report(const struct context *context, int error, struct refusal refusal) {
    static _Thread_local struct refusal latest[REMEMBERED];
    static _Thread_local unsigned count;
    struct refusal likeness = refusal;
    likeness.wr_id = (uint64_t)error;
    for (unsigned i = 0; i < REMEMBERED; i++) {
        if (memcmp(&latest[i], &likeness, sizeof likeness) == 0) {
            return;
        }
    }
    latest[count++ % REMEMBERED] = likeness;
    device_note(context->cmd_fd, DRIVER_REFUSED, abs(error), &refusal, sizeof refusal);
}

void report_post(const struct context *context, enum call call, uint32_t object, int error, const struct request *request) {
    struct refusal refusal = {call, object, request ? request->wr_id : 0, {request ? (uint32_t)request->num_sge : 0}};
    if (request && call == POST_SEND) {
        refusal.values[1] = request->opcode;
        refusal.values[2] = request->send_flags;
        bool has_data = (request->send_flags & SEND_INLINE) && request->sg_list && request->num_sge < MAX_SGES;
        for (int i = 0; has_data && i < request->num_sge; i++) {
            refusal.values[3] += request->sg_list[i].length;
        }
    }
    report(context, error, refusal);
}

static void report_unasked(const struct context *context, unsigned requests, int error, struct refusal refusal) {
    if (requests == device_requests()) {
        report(context, error, refusal);
    }
}

void report_qp(const struct context *context, unsigned requests, const struct qp_attributes *asked) {
    struct refusal refusal = {.call = CREATE_QP, .values[5] = asked->qp_type};
    memcpy(refusal.values, asked->capacities, sizeof asked->capacities);
    report_unasked(context, requests, errno, refusal);
}

void report_cq(const struct context *context, unsigned requests, int entries) {
    report_unasked(context, requests, errno, (struct refusal){.call = CREATE_CQ, .values = {(uint32_t)entries}});
}

void report_failures(const struct context *context, const struct completion *completions, int count) {
    for (const struct completion *each = completions; each < completions + count; each++) {
        if (each->status && each->status != FLUSHED) {
            device_note(context->cmd_fd, FAILURE_POLLED, (int32_t)each->qp_num, &each->wr_id, sizeof each->wr_id);
        }
    }
}

EXPORT void *ibv_create_qp(struct context **pd, struct qp_attributes *attributes) {
    unsigned requests = device_requests();
    void *qp = IN_LIBIBVERBS(ibv_create_qp)(pd, attributes);
    if (!qp) {
        report_qp(*pd, requests, attributes);
    }
    return qp;
}

EXPORT void *ibv_create_cq(struct context *context, int entries, void *owner, void *channel, int vector) {
    unsigned requests = device_requests();
    void *cq = IN_LIBIBVERBS(ibv_create_cq)(context, entries, owner, channel, vector);
    if (!cq) {
        report_cq(context, requests, entries);
    }
    return cq;
}

EXPORT int ibv_resize_cq(struct context **cq, int entries) {
    unsigned requests = device_requests();
    int error = IN_LIBIBVERBS(ibv_resize_cq)(cq, entries);
    if (error) {
        report_unasked(*cq, requests, error, (struct refusal){.call = RESIZE_CQ, .values = {(uint32_t)entries}});
    }
    return error;
}

EXPORT void *ibv_create_srq(struct context **pd, struct srq_attributes *attributes) {
    unsigned requests = device_requests();
    struct refusal refusal = {.call = CREATE_SRQ, .values = {attributes->max_wr, attributes->max_sge}};
    void *srq = IN_LIBIBVERBS(ibv_create_srq)(pd, attributes);
    if (!srq) {
        report_unasked(*pd, requests, errno, refusal);
    }
    return srq;
}

/* The driver asks the agent about the port first, whether or not it then refuses. */
EXPORT void *ibv_create_ah(struct context **pd, struct ah_attributes *attributes) {
    void *ah = IN_LIBIBVERBS(ibv_create_ah)(pd, attributes);
    if (!ah && (!attributes->is_global || errno == EOPNOTSUPP)) {
        report(*pd, errno, (struct refusal){.call = CREATE_AH, .values = {attributes->is_global, attributes->port_num}});
    }
    return ah;
}

int report_destroyed(int fd, enum object kind, uint32_t handle, int error) {
    device_note(fd, DESTROYED, (int32_t)handle, &(uint8_t){kind}, 1);
    return error;
}

EXPORT int ibv_cmd_destroy_cq(struct queue *cq) {
    return report_destroyed(cq->context->cmd_fd, CQ_OBJECT, cq->handle, IN_LIBIBVERBS(ibv_cmd_destroy_cq)(cq));
}

/* The attributes start with the state. */
EXPORT int ibv_cmd_modify_qp(struct qp *qp, const int *attributes, int mask, void *command, size_t command_size) {
    enum { QP_STATE = 1, RESET = 0 };
    if ((mask & QP_STATE) && *attributes == RESET) {
        trace_end(qp);
    }
    return IN_LIBIBVERBS(ibv_cmd_modify_qp)(qp, attributes, mask, command, command_size);
}

EXPORT int ibv_cmd_destroy_srq(struct queue *srq) {
    return report_destroyed(srq->context->cmd_fd, SRQ_OBJECT, srq->handle, IN_LIBIBVERBS(ibv_cmd_destroy_srq)(srq));
}
