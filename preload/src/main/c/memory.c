/* The calls by which a program loses pages. A card would keep those that are registered, so the agent is told first. */
#include "files.h"
#include "losses.h"
#include "mappings.h"
#include "next.h"
#include "pins.h"
#include "remaps.h"
#include "unmapping.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack these values of madvise. */
enum { COLD = 20, DONTNEED_LOCKED = 24, GUARD_INSTALL = 102 };
enum { SYSCALL_ARGUMENTS = 6 };

/* A call that Linux refuses leaves the old pages, so one that would replace registered pages is first tried elsewhere. */
static void before_mmap(const void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    if ((flags & MAP_FIXED) && !(flags & MAP_FIXED_NOREPLACE) && pins_exist() && devices_pinned_part(pages_around(address, length)).end) {
        int error = errno;
        void *trial = NEXT(mmap)(mappings_random_address(), length, protection, flags & ~(MAP_FIXED | MAP_POPULATE | MAP_LOCKED), fd, offset);
        /* The call itself may need no more memory than it frees. */
        if (trial != MAP_FAILED || errno == ENOMEM) {
            unmapping_before(address, length);
        }
        if (trial != MAP_FAILED) {
            NEXT(munmap)(trial, length);
        }
        errno = error;
    }
}

/*
 * Returns the advice to give. Linux reclaims no pinned page after MADV_FREE, so that becomes advice which keeps the pages.
 * MADV_REMOVE works only on shared pages, and the others drop only private ones. Linux stops at a locked page.
 */
static int before_madvise(void *address, size_t length, int advice) {
    if (advice == MADV_FREE && pins_exist() && devices_pinned_part(pages_around(address, length)).end) {
        return COLD;
    }
    bool guard = advice == GUARD_INSTALL && pins_exist() && NEXT(madvise)(address, 0, GUARD_INSTALL) == 0;
    if (advice != MADV_DONTNEED && advice != DONTNEED_LOCKED && advice != MADV_REMOVE && !guard) {
        return advice;
    }
    struct pages pages = unmapping_pinned_part(address, length);
    if (pages.start < pages.end && mappings_is_shared((void *)pages.start) == (advice == MADV_REMOVE)) {
        pages.end = advice == DONTNEED_LOCKED ? pages.end : mappings_first_locked((struct pages){(uintptr_t)address, pages.end});
        devices_lose_pages(pages, pages.start);
    }
    return advice;
}

static void before_brk(const void *heap_end) {
    if (heap_end && pins_exist()) {
        struct pages lost = pages_above(heap_end, __curbrk);
        devices_lose_pages(lost, lost.start);
    }
}

static void before_shmdt(const void *address) {
    if (pins_exist()) {
        unmapping_before(address, mappings_segment_length(address));
    }
}

EXPORT int shmdt(const void *address) {
    before_shmdt(address);
    return NEXT(shmdt)(address);
}

EXPORT int munmap(void *address, size_t length) {
    unmapping_before(address, length);
    return NEXT(munmap)(address, length);
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    before_mmap(address, length, protection, flags, fd, offset);
    return unmapping_after_mmap(NEXT(mmap)(address, length, protection, flags, fd, offset), length);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off64_t offset) {
    before_mmap(address, length, protection, flags, fd, offset);
    return unmapping_after_mmap(NEXT(mmap64)(address, length, protection, flags, fd, offset), length);
}

static void *call_mremap(struct remap remap) {
    return NEXT(mremap)(remap.old, remap.old_length, remap.length, remap.flags, remap.target);
}

static void *call_sys_mremap(struct remap remap) {
    return (void *)NEXT(syscall)(SYS_mremap, remap.old, remap.old_length, remap.length, (long)remap.flags, remap.target);
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return remaps_perform((struct remap){old, old_length, length, flags, target}, call_mremap);
}

EXPORT int madvise(void *address, size_t length, int advice) {
    return NEXT(madvise)(address, length, before_madvise(address, length, advice));
}

EXPORT int brk(void *heap_end) {
    before_brk(heap_end);
    return NEXT(brk)(heap_end);
}

EXPORT void *sbrk(intptr_t change) {
    if (change < 0) {
        before_brk((char *)__curbrk + change);
    }
    return NEXT(sbrk)(change);
}

/* Libraries that hook the calls above for themselves, such as UCX, then make them this way. */
EXPORT long syscall(long number, ...) {
    long word[SYSCALL_ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < SYSCALL_ARGUMENTS; i++) {
        word[i] = va_arg(rest, long);
    }
    va_end(rest);
    void *address = (void *)word[0];
    struct copies *saved = NULL;
    if (number == SYS_munmap) {
        unmapping_before(address, (size_t)word[1]);
    } else if (number == SYS_mmap) {
        before_mmap(address, (size_t)word[1], (int)word[2], (int)word[3], (int)word[4], word[5]);
    } else if (number == SYS_madvise) {
        word[2] = before_madvise(address, (size_t)word[1], (int)word[2]);
    } else if (number == SYS_shmdt) {
        before_shmdt(address);
    } else if (number == SYS_brk) {
        before_brk(address);
    } else if (number == SYS_mremap) {
        return (long)remaps_perform((struct remap){address, (size_t)word[1], (size_t)word[2], (int)word[3], (void *)word[4]},
                                    call_sys_mremap);
    } else if (number == SYS_ftruncate) {
        saved = files_before_ftruncate((int)word[0], word[1]);
    } else if (number == SYS_fallocate) {
        saved = files_before_fallocate((int)word[0], (int)word[1], word[2], word[3]);
    }
    long result = NEXT(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    copies_settle_all(saved);
    if (number == SYS_mmap) {
        unmapping_after_mmap((void *)result, (size_t)word[1]);
    }
    return result;
}
