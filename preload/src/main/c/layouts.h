/*
 * The parts of infiniband/verbs.h that are needed. Programs have these offsets compiled in, so they never change.
 * A PD, a CQ and an SRQ start with their context.
 */
#ifndef VERBSIM_LAYOUTS_H
#define VERBSIM_LAYOUTS_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

struct context;
struct qp;
struct qp_ex;
struct cq_ex;
typedef int post_fn(struct qp *qp, void *requests, void **bad);
typedef int post_srq_fn(struct context **srq, void *requests, void **bad);
typedef int arm_fn(struct context **cq, int solicited_only);
typedef int poll_fn(struct context **cq, int most, void *completions);
typedef int bind_fn(struct qp *qp, void *window, void *request);
typedef void batch_fn(struct qp *qp);
typedef int complete_fn(struct qp *qp);
typedef int start_poll_fn(struct cq_ex *cq, void *attributes);
typedef int next_poll_fn(struct cq_ex *cq);
typedef struct qp *create_qp_fn(struct context *context, void *attributes);
typedef struct cq_ex *create_cq_fn(struct context *context, void *attributes);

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

struct sge {
    uint64_t address;
    uint32_t length;
    uint32_t lkey;
};

/* An ibv_recv_wr ends before the opcode. */
struct request {
    uint64_t wr_id;
    struct request *next;
    struct sge *sg_list;
    int num_sge;
    uint32_t opcode;
    uint32_t send_flags;
    uint32_t invalidate_rkey;
    uint64_t remote_address;
    uint32_t rkey;
    uint32_t before_atomic_rkey[3];
    uint32_t atomic_rkey;
    uint32_t before_bind_rkey[5];
    uint32_t bind_rkey;
};

enum { WRITE, WRITE_WITH_IMM, SEND, SEND_WITH_IMM, READ, COMPARE_SWAP, FETCH_ADD, LOCAL_INV, BIND_WINDOW, SEND_WITH_INV };
enum { SEND_SIGNALED = 1 << 1, SEND_INLINE = 1 << 3 };
enum { WC_READ = 2, WC_FETCH_ADD = 4, WC_RECV = 1 << 7 };

struct window {
    void *before_rkey[2];
    uint32_t rkey;
};

/* The start of an ibv_mw_bind. */
struct window_request {
    uint64_t wr_id;
    uint32_t send_flags;
};

struct data_buffer {
    void *address;
    size_t length;
};

struct completion {
    uint64_t wr_id;
    uint32_t status;
    uint32_t opcode;
    uint32_t before_qp[3];
    uint32_t qp_num;
    uint32_t after_qp[4];
};

/* An ibv_qp_init_attr_ex starts the same way. The capacities are those of an ibv_qp_cap. */
struct qp_attributes {
    void *before_capacities[4];
    uint32_t capacities[5];
    uint32_t qp_type;
};

struct cq_attributes {
    uint32_t entries;
    void *before_flags[3];
    uint64_t wc_flags;
};

struct srq_attributes {
    void *srq_context;
    uint32_t max_wr;
    uint32_t max_sge;
};

struct ah_attributes {
    uint8_t before_global[29];
    uint8_t is_global;
    uint8_t port_num;
};

/* A CQ and an SRQ have their handles at the same place. */
struct queue {
    struct context *context;
    void *before_handle[2];
    uint32_t handle;
};

/* The end of a verbs_context, which lies right before its context. */
struct extended_context {
    create_cq_fn *create_cq_ex;
    void *before_create_qp[7];
    create_qp_fn *create_qp_ex;
    void *after_create_qp[6];
};

struct qp {
    struct context *context;
    void *before_handle[5];
    uint32_t handle;
    uint32_t qp_num;
    uint32_t state;
    uint32_t type;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t events_completed;
};

/* The ibv_wr_* calls that start a request or give it data. */
struct builders {
    void (*compare_swap)(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t compare, uint64_t swap);
    void (*fetch_add)(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t add);
    void (*bind)(struct qp_ex *qp, void *window, uint32_t rkey, const void *info);
    void (*local_inv)(struct qp_ex *qp, uint32_t rkey);
    void (*read)(struct qp_ex *qp, uint32_t rkey, uint64_t address);
    void (*write)(struct qp_ex *qp, uint32_t rkey, uint64_t address);
    void (*write_imm)(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint32_t immediate);
    void (*send)(struct qp_ex *qp);
    void (*send_imm)(struct qp_ex *qp, uint32_t immediate);
    void (*send_inv)(struct qp_ex *qp, uint32_t rkey);
    void *before_inline[3];
    void (*set_inline)(struct qp_ex *qp, void *address, size_t length);
    void (*set_inline_list)(struct qp_ex *qp, size_t count, const struct data_buffer *list);
    void (*set_sge)(struct qp_ex *qp, uint32_t lkey, uint64_t address, uint32_t length);
    void (*set_sge_list)(struct qp_ex *qp, size_t count, const struct sge *list);
};

struct qp_ex {
    struct qp qp;
    uint64_t comp_mask;
    uint64_t wr_id;
    uint32_t wr_flags;
    struct builders builders;
    batch_fn *wr_start;
    complete_fn *wr_complete;
    batch_fn *wr_abort;
};

struct cq_ex {
    struct context *context;
    void *before_mutex[3];
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t before_status[3];
    uint32_t status;
    uint64_t wr_id;
    start_poll_fn *start_poll;
    next_poll_fn *next_poll;
    void *end_poll;
    uint32_t (*read_opcode)(struct cq_ex *cq);
    void *before_qp_num[3];
    uint32_t (*read_qp_num)(struct cq_ex *cq);
};

#endif
