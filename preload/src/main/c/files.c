#include "files.h"

#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only whole pages go, and Linux zeroes the rest in place. A length of -1 reaches to the end. */
static struct copies *save(int fd, off64_t offset, off64_t length) {
    struct copies *saved = NULL;
    struct stat64 file;
    int error = errno;
    if (pins_ever_shared() && pins_exist() && !NEXT(fstat64)(fd, &file) && offset >= 0 && offset < file.st_size) {
        uint64_t page = (uint64_t)getpagesize();
        uint64_t end = length < 0 ? UINT64_MAX : (uint64_t)offset + (uint64_t)length;
        mappings_visit_file(file.st_ino, ((uint64_t)offset + page - 1) & -page, end & -page, copies_add, (void *)&saved);
    }
    errno = error;
    return saved;
}

struct copies *files_before_ftruncate(int fd, off64_t length) {
    return save(fd, length, -1);
}

struct copies *files_before_fallocate(int fd, int mode, off64_t offset, off64_t length) {
    return mode & FALLOC_FL_PUNCH_HOLE ? save(fd, offset, length) : NULL;
}

#define FILE_HOOKS(bits)                                                                                               \
    EXPORT int ftruncate##bits(int fd, off##bits##_t length) {                                                         \
        struct copies *saved = files_before_ftruncate(fd, length);                                                     \
        int failed = NEXT(ftruncate##bits)(fd, length);                                                                \
        copies_settle_all(saved);                                                                                      \
        return failed;                                                                                                 \
    }                                                                                                                  \
    EXPORT int fallocate##bits(int fd, int mode, off##bits##_t offset, off##bits##_t length) {                         \
        struct copies *saved = files_before_fallocate(fd, mode, offset, length);                                       \
        int failed = NEXT(fallocate##bits)(fd, mode, offset, length);                                                  \
        copies_settle_all(saved);                                                                                      \
        return failed;                                                                                                 \
    }

FILE_HOOKS()
FILE_HOOKS(64)
