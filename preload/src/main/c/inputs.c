/* The ways of reading a socket that need a hook only because the checker must hear of them. */
#include "next.h"
#include "trace.h"

#include <sys/types.h>
#include <sys/uio.h>

ssize_t __read_chk(int fd, void *into, size_t length, size_t room);
ssize_t __recv_chk(int fd, void *into, size_t length, size_t room, int flags);

EXPORT ssize_t readv(int fd, const struct iovec *pieces, int count) {
    return trace_input(fd, NEXT(readv)(fd, pieces, count));
}

EXPORT ssize_t __read_chk(int fd, void *into, size_t length, size_t room) {
    return trace_input(fd, NEXT(__read_chk)(fd, into, length, room));
}

EXPORT ssize_t __recv_chk(int fd, void *into, size_t length, size_t room, int flags) {
    return trace_input(fd, NEXT(__recv_chk)(fd, into, length, room, flags));
}
