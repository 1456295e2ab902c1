/*
 * The calls of libc by which libibverbs reaches the kernel. Any other file or socket is passed on untouched.
 *
 * The device file opens as /dev/zero, which needs no further hooks: it is a character device, its ioctl fails with
 * ENOTTY, so that libibverbs writes its commands instead, and mapping it gives the driver a page for its doorbells.
 */
#include "device.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DEVICE_FILE "/dev/infiniband/uverbs0"
#define STAND_IN "/dev/zero"

#define HOOKED(each) each(open) each(open64) each(stat) each(stat64) each(write) each(close) each(socket)
#define DECLARE(name) static __typeof__(name) *_Atomic next_##name;
#define LOOK_UP(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
#define NEXT(name) (next_##name ? next_##name : (look_up(), next_##name))

HOOKED(DECLARE)

/* Done at load, since the first write may come from a signal handler. */
__attribute__((constructor)) static void look_up(void) {
    HOOKED(LOOK_UP)
}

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

/* dup2 and close_range replace a descriptor without passing through close. */
static bool is_stand_in(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length) {
    struct device *device = device_of(fd);
    if (!device || !is_stand_in(fd)) {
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
