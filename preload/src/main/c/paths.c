/*
 * The calls of libc that take a path. Those of the node's device and its host name lead into the node's tree,
 * and all others are passed on untouched. libc's functions call each other directly, so each needs a hook of its own.
 */
#include "cm.h"
#include "device.h"
#include "next.h"
#include "sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Defines a hook that only moves its parameter named path. */
#define LOCATED(type, name, parameters, arguments)                                                                     \
    EXPORT type name parameters {                                                                                      \
        struct sysfs_path room;                                                                                        \
        path = sysfs_locate(path, &room);                                                                              \
        return NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                                          \
    }

/*
 * Defines that hook and its twin from before glibc 2.33. The twin must not call the hook: a library that is loaded ahead of this
 * one, such as ThreadSanitizer's, may define stat by calling __xstat.
 */
#define STAT(name, old_name, arguments, ...)                                                                           \
    LOCATED(int, name, (__VA_ARGS__), arguments)                                                                       \
    EXPORT int old_name(int version, __VA_ARGS__) {                                                                    \
        struct sysfs_path room;                                                                                        \
        (void)version;                                                                                                 \
        path = sysfs_locate(path, &room);                                                                              \
        return NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                                          \
    }

static int open_located(int directory, const char *path, int flags, mode_t mode) {
    struct sysfs_path room;
    const char *device = sysfs_device(path);
    if (device && !(flags & (O_PATH | O_DIRECTORY))) {
        return strcmp(device, CM_FILE) == 0 ? cm_open(flags) : device_open(flags);
    }
    path = sysfs_locate(path, &room);
    int fd = NEXT(openat)(directory, path, flags, mode);
    if ((flags & (O_ACCMODE | O_DIRECTORY | O_PATH)) == O_RDONLY) {
        sysfs_refresh(fd, path);
    }
    return fd;
}

static FILE *refreshed(FILE *stream, const char *path) {
    if (stream && path) {
        sysfs_refresh(fileno(stream), path);
    }
    return stream;
}

/* The mode is there only if a file may be made. */
#define MODE_AFTER(flags)                                                                                              \
    ({                                                                                                                 \
        va_list rest;                                                                                                  \
        va_start(rest, flags);                                                                                         \
        mode_t mode = ((flags)&O_CREAT) || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;                \
        va_end(rest);                                                                                                  \
        mode;                                                                                                          \
    })

/*
 * Each of these has a twin whose name has 64 in it. The names with two underscores are what _FORTIFY_SOURCE calls.
 */
#define WITH_SUFFIX(bits)                                                                                              \
    EXPORT int open##bits(const char *path, int flags, ...) {                                                          \
        return open_located(AT_FDCWD, path, flags, MODE_AFTER(flags));                                                 \
    }                                                                                                                  \
    EXPORT int openat##bits(int directory, const char *path, int flags, ...) {                                         \
        return open_located(directory, path, flags, MODE_AFTER(flags));                                                \
    }                                                                                                                  \
    EXPORT int __open##bits##_2(const char *path, int flags) {                                                         \
        return open_located(AT_FDCWD, path, flags, 0);                                                                 \
    }                                                                                                                  \
    EXPORT int __openat##bits##_2(int directory, const char *path, int flags) {                                        \
        return open_located(directory, path, flags, 0);                                                                \
    }                                                                                                                  \
    EXPORT FILE *fopen##bits(const char *path, const char *mode) {                                                     \
        struct sysfs_path room;                                                                                        \
        path = sysfs_locate(path, &room);                                                                              \
        return refreshed(NEXT(fopen##bits)(path, mode), path);                                                         \
    }                                                                                                                  \
    EXPORT FILE *freopen##bits(const char *path, const char *mode, FILE *stream) {                                     \
        struct sysfs_path room;                                                                                        \
        path = sysfs_locate(path, &room);                                                                              \
        return refreshed(NEXT(freopen##bits)(path, mode, stream), path);                                               \
    }                                                                                                                  \
    STAT(stat##bits, __xstat##bits, (path, status), const char *path, struct stat##bits *status)                       \
    STAT(lstat##bits, __lxstat##bits, (path, status), const char *path, struct stat##bits *status)                     \
    STAT(fstatat##bits, __fxstatat##bits, (at, path, status, flags), int at, const char *path,                         \
         struct stat##bits *status, int flags)                                                                         \
    LOCATED(int, statfs##bits, (const char *path, struct statfs##bits *status), (path, status))                        \
    LOCATED(int, scandir##bits,                                                                                        \
            (const char *path, struct dirent##bits ***list, int (*keep)(const struct dirent##bits *),                  \
             int (*order)(const struct dirent##bits **, const struct dirent##bits **)),                                \
            (path, list, keep, order))                                                                                 \
    LOCATED(int, scandirat##bits,                                                                                      \
            (int at, const char *path, struct dirent##bits ***list, int (*keep)(const struct dirent##bits *),          \
             int (*order)(const struct dirent##bits **, const struct dirent##bits **)),                                \
            (at, path, list, keep, order))                                                                             \
    LOCATED(int, ftw##bits, (const char *path, __ftw##bits##_func_t visit, int open), (path, visit, open))             \
    LOCATED(int, nftw##bits, (const char *path, __nftw##bits##_func_t visit, int open, int flags),                     \
            (path, visit, open, flags))                                                                                \
    static struct dirent##bits *read_directory##bits(void *directory) {                                                \
        return readdir##bits(directory);                                                                               \
    }                                                                                                                  \
    EXPORT int glob##bits(const char *pattern, int flags, int (*on_error)(const char *, int), glob##bits##_t *found) { \
        struct sysfs_path room;                                                                                        \
        if (!(flags & GLOB_ALTDIRFUNC) && sysfs_locate(pattern, &room) != pattern) {                                   \
            flags |= GLOB_ALTDIRFUNC;                                                                                  \
            found->gl_opendir = open_directory;                                                                        \
            found->gl_readdir = read_directory##bits;                                                                  \
            found->gl_closedir = close_directory;                                                                      \
            found->gl_stat = stat##bits;                                                                               \
            found->gl_lstat = lstat##bits;                                                                             \
        }                                                                                                              \
        return NEXT(glob##bits)(pattern, flags, on_error, found);                                                      \
    }                                                                                                                  \
    EXPORT FTS##bits *fts##bits##_open(char *const *paths, int options,                                                \
                                       int (*order)(const FTSENT##bits **, const FTSENT##bits **)) {                   \
        struct sysfs_path room;                                                                                        \
        char *only[] = {(char *)sysfs_locate(paths[0], &room), NULL};                                                  \
        return NEXT(fts##bits##_open)(paths[0] && !paths[1] ? only : paths, options, order);                           \
    }

static void *open_directory(const char *path) {
    return opendir(path);
}

static void close_directory(void *directory) {
    closedir(directory);
}

WITH_SUFFIX()
WITH_SUFFIX(64)

LOCATED(DIR *, opendir, (const char *path), (path))
LOCATED(int, chdir, (const char *path), (path))
LOCATED(int, access, (const char *path, int mode), (path, mode))
LOCATED(int, eaccess, (const char *path, int mode), (path, mode))
LOCATED(int, euidaccess, (const char *path, int mode), (path, mode))
LOCATED(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
LOCATED(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *status),
        (at, path, flags, mask, status))
LOCATED(ssize_t, readlink, (const char *path, char *into, size_t size), (path, into, size))
LOCATED(ssize_t, readlinkat, (int at, const char *path, char *into, size_t size), (at, path, into, size))
LOCATED(ssize_t, getxattr, (const char *path, const char *name, void *into, size_t size), (path, name, into, size))
LOCATED(ssize_t, lgetxattr, (const char *path, const char *name, void *into, size_t size), (path, name, into, size))
LOCATED(ssize_t, listxattr, (const char *path, char *into, size_t size), (path, into, size))
LOCATED(ssize_t, llistxattr, (const char *path, char *into, size_t size), (path, into, size))

ssize_t __readlink_chk(const char *path, char *into, size_t size, size_t space);
ssize_t __readlinkat_chk(int at, const char *path, char *into, size_t size, size_t space);
char *__realpath_chk(const char *path, char *into, size_t space);

LOCATED(ssize_t, __readlink_chk, (const char *path, char *into, size_t size, size_t space), (path, into, size, space))
LOCATED(ssize_t, __readlinkat_chk, (int at, const char *path, char *into, size_t size, size_t space),
        (at, path, into, size, space))

/* The __realpath_chk of libc has one version, while dlsym may find a realpath from before it took a null buffer. */
static char *resolve(const char *path, char *into, size_t space) {
    struct sysfs_path room;
    const char *device = sysfs_device(path);
    const char *located = sysfs_locate(path, &room);
    char *resolved = NEXT(__realpath_chk)(located, into, space);
    if (resolved && device) {
        resolved = into ? into : realloc(resolved, strlen(device) + 1);
        return resolved ? memcpy(resolved, device, strlen(device) + 1) : NULL;
    }
    if (resolved && located != path) {
        sysfs_unlocate(resolved);
    }
    return resolved;
}

EXPORT char *realpath(const char *path, char *into) {
    return resolve(path, into, PATH_MAX);
}

EXPORT char *__realpath_chk(const char *path, char *into, size_t space) {
    return resolve(path, into, space);
}

EXPORT char *canonicalize_file_name(const char *path) {
    return resolve(path, NULL, PATH_MAX);
}
