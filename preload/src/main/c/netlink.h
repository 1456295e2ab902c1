/* The node's interface, for programs such as ip that ask the kernel by rtnetlink. */
#ifndef VERBSIM_NETLINK_H
#define VERBSIM_NETLINK_H

#include <stdbool.h>
#include <sys/socket.h>

/*
 * Takes any bytes that are about to be sent. If they ask for links or addresses, this thread's next read of the socket
 * gets those of the node's interface. Returns true if they ask for no others, and so must not reach the kernel.
 */
bool netlink_ask(int fd, const void *bytes, size_t length);

bool netlink_has_answer(int fd);

/* As recvmsg. */
ssize_t netlink_answer(struct msghdr *message, int flags);

#endif
