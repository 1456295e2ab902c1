/* Follows the ibv_wr_* calls that build a batch, so that the checker hears of it as of any other chain of requests. */
#ifndef VERBSIM_BUILDERS_H
#define VERBSIM_BUILDERS_H

#include "layouts.h"

/* Wraps the calls of a new QP. */
void builders_wrap(struct qp_ex *qp);

/* The requests that this thread has built for the QP, or null. They last until builders_end. */
const struct request *builders_chain(const struct qp *qp);

void builders_end(const struct qp *qp);

#endif
