/*
 * Tells an agent that runs the checker what the program does, in the program's own order, and pauses where the agent's
 * awkward timing says so. Each call does nothing unless the agent has asked for it, and leaves errno alone.
 */
#ifndef VERBSIM_TRACE_H
#define VERBSIM_TRACE_H

#include "layouts.h"

#include <stdbool.h>
#include <sys/types.h>

enum queue_kind { SEND_QUEUE, RECEIVE_QUEUE, SHARED_QUEUE };

/* A chain of requests for the QP with this number, or the SRQ with this handle. */
struct chain {
    int fd;
    enum queue_kind kind;
    uint32_t number;
    const struct request *first;
};

bool trace_wanted(int fd);

/* The program is about to post, or has just polled something. */
void trace_pause(int fd, bool polled);

/* Called before the driver, since another thread may poll a completion as soon as the driver has the request. */
void trace_post(struct chain chain);

/* The driver has refused the chain from this request on. */
void trace_refusal(struct chain chain, const struct request *refused);

void trace_polled(int fd, const struct completion *completions, int count);

/* The QP is about to be reset or destroyed. */
void trace_end(const struct qp *qp);

/* The program is about to make a command of the device. */
void trace_command(int fd);

/* The program is about to lose registered pages. */
void trace_unmapping(void);

/* The program frees a chunk. */
void trace_free(const void *chunk, size_t length);

/* The program has had news that may be from a peer. */
void trace_news(void);

/* The program is waiting, or ending, and may never poll what it has posted. */
void trace_lull(bool ending);

/* Passes on the result of a read. Bytes or an end are news if they come from a socket or a pipe of the program's own. */
ssize_t trace_input(int fd, ssize_t got);

#endif
