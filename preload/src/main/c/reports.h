/* Tells the agent what only the program sees, so that verbsim explain can say it. */
#ifndef VERBSIM_REPORTS_H
#define VERBSIM_REPORTS_H

#include "layouts.h"

enum call { POST_SEND, POST_RECV, POST_SRQ_RECV, BIND_MW, WR_COMPLETE, CREATE_QP, CREATE_CQ, CREATE_SRQ, CREATE_AH, RESIZE_CQ };

/* The driver has refused a post. The object is the QP's number or the SRQ's handle, and the request may be null. */
void report_post(const struct context *context, enum call call, uint32_t object, int error, const struct request *request);

/* Each of these reports a failure with errno, unless this thread has asked the agent since it had made so many requests. */
void report_qp(const struct context *context, unsigned requests, const struct qp_attributes *asked);

void report_cq(const struct context *context, unsigned requests, int entries);

void report_failures(const struct context *context, const struct completion *completions, int count);

enum object { CQ_OBJECT, QP_OBJECT, SRQ_OBJECT };

/* After the agent has destroyed an object, libibverbs waits until its events have been acknowledged. Returns the error. */
int report_destroyed(int fd, enum object kind, uint32_t handle, int error);

#endif
