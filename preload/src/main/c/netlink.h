/* The node's interface, for programs such as ip that ask the kernel by rtnetlink. */
#ifndef VERBSIM_NETLINK_H
#define VERBSIM_NETLINK_H

#include <stdbool.h>
#include <sys/socket.h>

/*
 * Takes any bytes that are about to be sent. If they ask for links, addresses or routes, this thread's next read of the socket
 * gets those of the node's interface. Returns their length if they ask for no others, and so must not reach the kernel,
 * and else 0.
 */
size_t netlink_ask(int fd, const struct iovec *parts, size_t count);

bool netlink_has_answer(int fd);

/* As recvmsg. */
ssize_t netlink_answer(int fd, struct msghdr *message, int flags);

/* As that, for a call that gives no address. */
ssize_t netlink_read(int fd, const struct iovec *parts, size_t count, int flags);

#endif
