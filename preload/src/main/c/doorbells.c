#include "doorbells.h"

#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The page whose lock this thread holds. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct doorbells *held;

/* The page whose lock this thread holds or is taking, for a signal handler to see. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct doorbells *volatile entered;

int doorbells_map(struct doorbells *doorbells, int fd, const void *list, size_t size) {
    struct stat status;
    void *page = MAP_FAILED;
    int on_exec = fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0;
    int file = memfd_create("verbsim-doorbells", MFD_CLOEXEC);
    if (file < 0) {
        return errno;
    }
    if (ftruncate(file, getpagesize()) == 0 && NEXT(fstat)(file, &status) == 0 && dup3(file, fd, on_exec) == fd) {
        page = NEXT(mmap)(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    int error = errno;
    NEXT(close)(file);
    if (page == MAP_FAILED) {
        return error;
    }
    size = size < sizeof doorbells->list ? size : sizeof doorbells->list;
    memcpy(doorbells->list, list, size);
    doorbells->count = size / sizeof(struct doorbell);
    doorbells->inode = status.st_ino;
    doorbells->page = page;
    return 0;
}

bool doorbells_behind(const struct doorbells *doorbells, int fd) {
    struct stat status;
    return NEXT(fstat)(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0 &&
           status.st_ino == doorbells->inode;
}

/* A handler that closes the device on its way to exit may have interrupted a post, and then leaves the page to it. */
void doorbells_unmap(struct doorbells *doorbells) {
    if (entered == doorbells) {
        doorbells->page = NULL;
        return;
    }
    doorbells_lock(doorbells);
    char *page = doorbells->page;
    doorbells->page = NULL;
    doorbells_unlock(doorbells);
    if (page) {
        NEXT(munmap)(page, (size_t)getpagesize());
    }
}

void doorbells_lock(struct doorbells *doorbells) {
    entered = doorbells;
    pthread_mutex_lock(&doorbells->ringing);
    held = doorbells;
}

void doorbells_unlock(struct doorbells *doorbells) {
    held = NULL;
    pthread_mutex_unlock(&doorbells->ringing);
    entered = NULL;
}

/*
 * A post to a full queue takes the lock of its CQ. Another thread may hold that from ibv_start_poll on, and be waiting for the
 * page to post something itself. So a driver gives up the page while it waits. It stores its doorbell only after taking its locks.
 */
EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    struct doorbells *doorbells = held;
    if (!doorbells) {
        return NEXT(pthread_spin_lock)(lock);
    }
    if (NEXT(pthread_spin_trylock)(lock) == 0) {
        return 0;
    }
    doorbells_unlock(doorbells);
    int error = NEXT(pthread_spin_lock)(lock);
    doorbells_lock(doorbells);
    return error;
}

/* No doorbell is all zeros. */
static bool is_rung(const struct doorbells *doorbells, struct doorbell doorbell) {
    static const char silent[sizeof(uint64_t)];
    return memcmp(doorbells->page + doorbell.offset, silent, doorbell.length) != 0;
}

bool doorbells_rung(const struct doorbells *doorbells) {
    for (size_t i = 0; i < doorbells->count; i++) {
        if (is_rung(doorbells, doorbells->list[i])) {
            return true;
        }
    }
    return false;
}

/* They are sent under the lock, so that they arrive in the order in which they were rung. */
int doorbells_ring(struct doorbells *doorbells, ring_fn *ring, void *owner) {
    int error = 0;
    for (size_t i = 0; i < doorbells->count; i++) {
        struct doorbell doorbell = doorbells->list[i];
        char *word = doorbells->page + doorbell.offset;
        if (is_rung(doorbells, doorbell)) {
            error = error ? error : ring(owner, doorbell.offset, word, doorbell.length);
            memset(word, 0, doorbell.length);
        }
    }
    return error;
}
