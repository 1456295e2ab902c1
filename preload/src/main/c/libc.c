/*
 * The calls of libc by which libibverbs reaches the kernel. Any other file or socket is passed on untouched.
 *
 * The device file opens as /dev/zero, which needs no further hooks: it is a character device, and its ioctl fails with
 * ENOTTY, so that libibverbs writes its commands instead.
 */
#include "device.h"
#include "next.h"

#include <errno.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <string.h>

#define DEVICE_FILE "/dev/infiniband/uverbs0"
#define STAND_IN "/dev/zero"

static bool is_device(const char *path) {
    return path && strcmp(path, DEVICE_FILE) == 0 && device_configured();
}

static int open_device(int flags) {
    int fd = NEXT(open)(STAND_IN, O_RDWR | (flags & O_CLOEXEC));
    struct device *stale = device_of(fd);
    if (stale) {
        device_detach(stale);
    }
    int error = fd < 0 ? errno : device_attach(fd);
    if (!error) {
        return fd;
    }
    if (fd >= 0) {
        NEXT(close)(fd);
    }
    errno = error;
    return -1;
}

static int open_with(__typeof__(open) *next, const char *path, int flags, va_list rest) {
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    return is_device(path) ? open_device(flags) : next(path, flags, creates ? va_arg(rest, mode_t) : 0);
}

EXPORT int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = open_with(NEXT(open), path, flags, rest);
    va_end(rest);
    return fd;
}

EXPORT int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = open_with(NEXT(open64), path, flags, rest);
    va_end(rest);
    return fd;
}

EXPORT int stat(const char *path, struct stat *status) {
    return NEXT(stat)(is_device(path) ? STAND_IN : path, status);
}

EXPORT int stat64(const char *path, struct stat64 *status) {
    return NEXT(stat64)(is_device(path) ? STAND_IN : path, status);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length) {
    struct device *device = device_of(fd);
    if (!device || !device_is_open(device)) {
        return NEXT(write)(fd, bytes, length);
    }
    int error = device_command(device, bytes, length);
    if (error) {
        errno = error;
        return -1;
    }
    return (ssize_t)length;
}

EXPORT int close(int fd) {
    struct device *device = device_of(fd);
    if (device) {
        device_detach(device);
    }
    return NEXT(close)(fd);
}

/* libibverbs asks netlink for the kernel's devices, and reads SYSFS_PATH only if that fails. */
EXPORT int socket(int domain, int type, int protocol) {
    if (domain == AF_NETLINK && protocol == NETLINK_RDMA && device_configured()) {
        errno = EAFNOSUPPORT;
        return -1;
    }
    return NEXT(socket)(domain, type, protocol);
}
