#include "builders.h"

#include <stdlib.h>

enum { QP_TYPES = 8 };

struct draft {
    /* First, so that its next is the next draft. */
    struct request request;
    const struct qp *qp;
    /* Of the first draft of a batch: its last one, and the thread's next batch. */
    struct draft *last;
    struct draft *other;
};

/* Every context that is wrapped has the same driver, which has calls of its own for RC, UC and UD. */
static struct builders drivers[QP_TYPES];

/* A thread may be building for several QPs. */
static _Thread_local struct draft *batches;

static struct builders *driver(const struct qp_ex *qp) {
    return &drivers[qp->qp.type % QP_TYPES];
}

static struct draft **batch_of(const struct qp *qp) {
    struct draft **batch = &batches;
    while (*batch && (*batch)->qp != qp) {
        batch = &(*batch)->other;
    }
    return batch;
}

static void begin(struct qp_ex *qp, uint32_t opcode, uint32_t key, uint64_t address) {
    struct draft **batch = batch_of(&qp->qp);
    struct draft *draft = malloc(sizeof *draft);
    if (!draft) {
        return;
    }
    *draft = (struct draft){.qp = &qp->qp};
    draft->request = (struct request){.wr_id = qp->wr_id, .opcode = opcode, .send_flags = qp->wr_flags & ~SEND_INLINE, .remote_address = address};
    draft->request.invalidate_rkey = draft->request.rkey = draft->request.atomic_rkey = draft->request.bind_rkey = key;
    if (*batch) {
        (*batch)->last->request.next = &draft->request;
    } else {
        *batch = draft;
    }
    (*batch)->last = draft;
}

static void add(struct qp_ex *qp, struct sge sge, uint32_t flags) {
    struct draft *batch = *batch_of(&qp->qp);
    struct request *request = batch ? &batch->last->request : NULL;
    struct sge *longer = request ? reallocarray(request->sg_list, (size_t)request->num_sge + 1, sizeof sge) : NULL;
    if (longer) {
        longer[request->num_sge++] = sge;
        request->sg_list = longer;
        request->send_flags |= flags;
    }
}

static void traced_compare_swap(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t compare, uint64_t swap) {
    begin(qp, COMPARE_SWAP, rkey, address);
    driver(qp)->compare_swap(qp, rkey, address, compare, swap);
}

static void traced_fetch_add(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t addend) {
    begin(qp, FETCH_ADD, rkey, address);
    driver(qp)->fetch_add(qp, rkey, address, addend);
}

static void traced_bind(struct qp_ex *qp, void *window, uint32_t rkey, const void *info) {
    begin(qp, BIND_WINDOW, rkey, 0);
    driver(qp)->bind(qp, window, rkey, info);
}

static void traced_local_inv(struct qp_ex *qp, uint32_t rkey) {
    begin(qp, LOCAL_INV, rkey, 0);
    driver(qp)->local_inv(qp, rkey);
}

static void traced_read(struct qp_ex *qp, uint32_t rkey, uint64_t address) {
    begin(qp, READ, rkey, address);
    driver(qp)->read(qp, rkey, address);
}

static void traced_write(struct qp_ex *qp, uint32_t rkey, uint64_t address) {
    begin(qp, WRITE, rkey, address);
    driver(qp)->write(qp, rkey, address);
}

static void traced_write_imm(struct qp_ex *qp, uint32_t rkey, uint64_t address, uint32_t immediate) {
    begin(qp, WRITE_WITH_IMM, rkey, address);
    driver(qp)->write_imm(qp, rkey, address, immediate);
}

static void traced_send(struct qp_ex *qp) {
    begin(qp, SEND, 0, 0);
    driver(qp)->send(qp);
}

static void traced_send_imm(struct qp_ex *qp, uint32_t immediate) {
    begin(qp, SEND_WITH_IMM, 0, 0);
    driver(qp)->send_imm(qp, immediate);
}

static void traced_send_inv(struct qp_ex *qp, uint32_t rkey) {
    begin(qp, SEND_WITH_INV, rkey, 0);
    driver(qp)->send_inv(qp, rkey);
}

static void traced_set_inline(struct qp_ex *qp, void *address, size_t length) {
    add(qp, (struct sge){(uintptr_t)address, (uint32_t)length, 0}, SEND_INLINE);
    driver(qp)->set_inline(qp, address, length);
}

static void traced_set_inline_list(struct qp_ex *qp, size_t count, const struct data_buffer *list) {
    for (size_t i = 0; i < count; i++) {
        add(qp, (struct sge){(uintptr_t)list[i].address, (uint32_t)list[i].length, 0}, SEND_INLINE);
    }
    driver(qp)->set_inline_list(qp, count, list);
}

static void traced_set_sge(struct qp_ex *qp, uint32_t lkey, uint64_t address, uint32_t length) {
    add(qp, (struct sge){address, length, lkey}, 0);
    driver(qp)->set_sge(qp, lkey, address, length);
}

static void traced_set_sge_list(struct qp_ex *qp, size_t count, const struct sge *list) {
    for (size_t i = 0; i < count; i++) {
        add(qp, list[i], 0);
    }
    driver(qp)->set_sge_list(qp, count, list);
}

#define WRAP(call)                                                                                                     \
    if (qp->builders.call) {                                                                                           \
        driver(qp)->call = qp->builders.call;                                                                          \
        qp->builders.call = traced_##call;                                                                             \
    }

void builders_wrap(struct qp_ex *qp) {
    WRAP(compare_swap)
    WRAP(fetch_add)
    WRAP(bind)
    WRAP(local_inv)
    WRAP(read)
    WRAP(write)
    WRAP(write_imm)
    WRAP(send)
    WRAP(send_imm)
    WRAP(send_inv)
    WRAP(set_inline)
    WRAP(set_inline_list)
    WRAP(set_sge)
    WRAP(set_sge_list)
}

const struct request *builders_chain(const struct qp *qp) {
    struct draft *batch = *batch_of(qp);
    return batch ? &batch->request : NULL;
}

void builders_end(const struct qp *qp) {
    struct draft **batch = batch_of(qp);
    struct request *request = *batch ? &(*batch)->request : NULL;
    *batch = *batch ? (*batch)->other : NULL;
    while (request) {
        struct request *next = request->next;
        free(request->sg_list);
        free(request);
        request = next;
    }
}
