/* The other ways of getting news from a socket, and of ending. The checker must hear of them. */
#include "netlink.h"
#include "next.h"
#include "trace.h"

#include <poll.h>
#include <sys/select.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t __read_chk(int fd, void *into, size_t length, size_t room);
ssize_t __recv_chk(int fd, void *into, size_t length, size_t room, int flags);
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room);

EXPORT ssize_t readv(int fd, const struct iovec *pieces, int count) {
    return count > 0 && netlink_has_answer(fd) ? netlink_read(fd, pieces, (size_t)count, 0)
                                               : trace_input(fd, NEXT(readv)(fd, pieces, count));
}

EXPORT ssize_t __read_chk(int fd, void *into, size_t length, size_t room) {
    return length > room ? NEXT(__read_chk)(fd, into, length, room) : read(fd, into, length);
}

EXPORT ssize_t __recv_chk(int fd, void *into, size_t length, size_t room, int flags) {
    return length > room ? NEXT(__recv_chk)(fd, into, length, room, flags) : recv(fd, into, length, flags);
}

static int after_waiting(const struct pollfd *fds, nfds_t count, int ready) {
    for (nfds_t i = 0; ready > 0 && i < count; i++) {
        if (fds[i].revents & (POLLIN | POLLHUP)) {
            trace_input(fds[i].fd, 0);
        }
    }
    return ready;
}

EXPORT int poll(struct pollfd *fds, nfds_t count, int timeout) {
    return after_waiting(fds, count, NEXT(poll)(fds, count, timeout));
}

EXPORT int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room) {
    return after_waiting(fds, count, NEXT(__poll_chk)(fds, count, timeout, room));
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask) {
    return after_waiting(fds, count, NEXT(ppoll)(fds, count, timeout, mask));
}

EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
    int ready = NEXT(select)(count, readable, writable, failed, timeout);
    for (int fd = 0; ready > 0 && readable && fd < count && fd < FD_SETSIZE; fd++) {
        if (FD_ISSET(fd, readable)) {
            trace_input(fd, 0);
        }
    }
    return ready;
}

EXPORT void _exit(int status) {
    trace_lull(true);
    NEXT(_exit)(status);
    __builtin_unreachable();
}
