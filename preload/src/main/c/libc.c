/* The calls of libc by which libibverbs and librdmacm use their descriptors. Any other is passed on untouched. */
#include "agent.h"
#include "cm.h"
#include "device.h"
#include "netlink.h"
#include "next.h"
#include "node.h"
#include "sockaddr.h"
#include "trace.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMPLETION_EVENT = 8, ASYNC_EVENT = 16, DEVICE_FATAL = 8, MAX_TOLD = 64 };

/* Whether this is the first time that the channel is found to have ended. */
static bool is_news(int fd) {
    static _Atomic ino_t told[MAX_TOLD];
    static atomic_uint count;
    ino_t inode = socket_inode(fd);
    for (int i = 0; i < MAX_TOLD; i++) {
        if (told[i] == inode) {
            return false;
        }
    }
    told[count++ % MAX_TOLD] = inode;
    return true;
}

/* An event channel ends when the agent does. Linux tells of a device that has gone by DEVICE_FATAL, and then by EIO. */
EXPORT ssize_t read(int fd, void *into, size_t length) {
    if (netlink_has_answer(fd)) {
        return netlink_read(fd, &(struct iovec){into, length}, 1, 0);
    }
    ssize_t got = trace_input(fd, NEXT(read)(fd, into, length));
    int error = errno;
    bool ended = got == 0 || (got < 0 && error == ECONNRESET);
    if (!ended || (length != COMPLETION_EVENT && length != ASYNC_EVENT) || !agent_is_peer(fd)) {
        errno = error;
        return got;
    }
    if (length == ASYNC_EVENT && is_news(fd)) {
        devices_notice_loss();
        memcpy(into, (uint64_t[]){0, DEVICE_FATAL}, ASYNC_EVENT);
        return ASYNC_EVENT;
    }
    errno = EIO;
    return -1;
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length) {
    struct device *device = device_of(fd);
    bool verbs = device && device_is_open(device);
    if (!verbs && !cm_is_command(fd, bytes, length)) {
        return NEXT(write)(fd, bytes, length);
    }
    trace_command(fd);
    int error = verbs ? device_command(device, bytes, length) : cm_command(fd, bytes, length);
    if (!verbs && !error) {
        trace_news();
    }
    if (error) {
        errno = error;
        return -1;
    }
    return (ssize_t)length;
}

/* librdmacm insists that its channel is a character device. */
static int with_file_type(int failed, int fd, mode_t *mode) {
    if (!failed && S_ISSOCK(*mode) && cm_is_channel(fd)) {
        *mode ^= S_IFSOCK ^ S_IFCHR;
    }
    return failed;
}

/* The names with underscores are those of glibc before 2.33. They must not call fstat, which ThreadSanitizer defines by them. */
#define FSTAT(bits)                                                                                                    \
    EXPORT int fstat##bits(int fd, struct stat##bits *status) {                                                        \
        return with_file_type(NEXT(fstat##bits)(fd, status), fd, &status->st_mode);                                    \
    }                                                                                                                  \
    EXPORT int __fxstat##bits(int version, int fd, struct stat##bits *status) {                                        \
        (void)version;                                                                                                 \
        return with_file_type(NEXT(fstat##bits)(fd, status), fd, &status->st_mode);                                    \
    }

FSTAT()
FSTAT(64)

EXPORT int close(int fd) {
    struct device *device = device_of(fd);
    if (device) {
        device_detach(device);
    }
    return NEXT(close)(fd);
}

/* libibverbs asks netlink for the kernel's devices, and reads sysfs only if that fails. */
EXPORT int socket(int domain, int type, int protocol) {
    if (domain == AF_NETLINK && protocol == NETLINK_RDMA && this_node()) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    return NEXT(socket)(domain, type, protocol);
}

EXPORT int prctl(int option, ...) {
    unsigned long word[4];
    va_list rest;
    va_start(rest, option);
    for (int i = 0; i < 4; i++) {
        word[i] = va_arg(rest, unsigned long);
    }
    va_end(rest);
    if (option == PR_SET_PTRACER) {
        agent_remember_ptracer(word[0]);
    }
    return NEXT(prctl)(option, word[0], word[1], word[2], word[3]);
}
