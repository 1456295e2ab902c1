/* The ibv_wr_* calls and the polls of extended CQs, which go through pointers in each QP and CQ. */
#ifndef VERBSIM_EXTENDED_H
#define VERBSIM_EXTENDED_H

#include "layouts.h"

/* Has the context wrap those pointers in each QP and CQ that it makes. */
void extended_wrap(struct context *context);

/*
 * The driver holds a QP's lock from ibv_wr_start to ibv_wr_complete, which then needs the doorbell page. So a call that
 * takes the two in the other order must first wait here for a batch to end.
 */
void extended_lock(struct qp *qp);

void extended_unlock(struct qp *qp);

#endif
