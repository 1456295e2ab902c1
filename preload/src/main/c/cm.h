/*
 * The stand-in for /dev/infiniband/rdma_cm. Each open descriptor is a connection to the agent, which is readable while
 * events wait. The commands for all of them go over one more connection.
 */
#ifndef VERBSIM_CM_H
#define VERBSIM_CM_H

#include <stdbool.h>
#include <stddef.h>

/* Returns the descriptor, or -1 and sets errno. */
int cm_open(int flags);

bool cm_is_channel(int fd);

/* Whether the descriptor is a channel, and the bytes have the form of one of librdmacm's commands. */
bool cm_is_command(int fd, const void *bytes, size_t length);

/* Carries out a command, and waits if it asks for an event and the descriptor blocks. Returns 0 or an errno. */
int cm_command(int fd, const void *command, size_t length);

#endif
