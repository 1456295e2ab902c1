/*
 * Finds out whether the source of a send has changed between its post and the poll of its completion. Only the program
 * can look at those two moments, so it keeps digests here, and tells the agent when one differs.
 */
#ifndef VERBSIM_SOURCES_H
#define VERBSIM_SOURCES_H

#include "layouts.h"

#include <stdbool.h>

/* A send queue: the descriptor of its device, and the number of its QP. */
struct sender {
    int fd;
    uint32_t qp;
};

/* Whether any send of the process is outstanding. */
bool sources_exist(void);

/* Every send is added, with a source or not. Returns its serial number, which is never 0. */
uint64_t sources_add(struct sender sender, const struct request *request, int sge_count);

/* Forgets the sends that were added last. */
void sources_take_back(struct sender sender, uint32_t count);

/* Checks and forgets the sends that a completion stands for. */
void sources_complete(struct sender sender, uint64_t wr_id);

/* Checks and forgets all the sends of a QP. */
void sources_end(struct sender sender);

/* Checks the sends that have been posted since this was last called. */
void sources_check_recent(void);

/* Checks the same sends, which stay recent. */
void sources_look_at_recent(void);

#endif
