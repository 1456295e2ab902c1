/* The ibv_wr_* calls and the polls of extended CQs, which go through pointers in each QP and CQ. */
#ifndef VERBSIM_EXTENDED_H
#define VERBSIM_EXTENDED_H

#include "layouts.h"

/* Has the context wrap those pointers in each QP and CQ that it makes. */
void extended_wrap(struct context *context);

/*
 * The checker must hear of a QP's sends in the order in which the driver takes them. So each post holds this lock, and a batch
 * holds it from ibv_wr_start to ibv_wr_complete.
 */
void extended_lock(struct qp *qp);

void extended_unlock(struct qp *qp);

#endif
