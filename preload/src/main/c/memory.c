/* The calls by which a program loses pages. A card would keep those that are registered, so the agent is told first. */
#include "losses.h"
#include "mappings.h"
#include "next.h"
#include "pins.h"
#include "trace.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DONTNEED_LOCKED = 24, SYSCALL_ARGUMENTS = 6 };

static struct pages pinned_part(const void *address, size_t length) {
    bool valid = pins_exist() && (uintptr_t)address % (uintptr_t)getpagesize() == 0;
    struct pages pages = valid ? devices_pinned_part(pages_around(address, length)) : (struct pages){0, 0};
    if (pages.start < pages.end) {
        trace_unmapping();
    }
    return pages;
}

/* Others may go on using shared pages, so the regions get a second mapping of those. Of the rest the agent keeps a copy. */
static void before_losing(const void *address, size_t length) {
    struct pages pages = pinned_part(address, length);
    if (pages.start < pages.end) {
        mappings_visit_shared(pages, devices_keep_pages);
        devices_lose_pages(pages, pages.start);
    }
}

/* A call that Linux refuses leaves the old pages, so one that would replace registered pages is first tried elsewhere. */
static void before_mmap(const void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    if ((flags & MAP_FIXED) && !(flags & MAP_FIXED_NOREPLACE) && pins_exist() && devices_pinned_part(pages_around(address, length)).end) {
        int error = errno;
        void *trial = NEXT(mmap)(mappings_random_address(), length, protection, flags & ~(MAP_FIXED | MAP_POPULATE | MAP_LOCKED), fd, offset);
        /* The call itself may need no more memory than it frees. */
        if (trial != MAP_FAILED || errno == ENOMEM) {
            before_losing(address, length);
        }
        if (trial != MAP_FAILED) {
            NEXT(munmap)(trial, length);
        }
        errno = error;
    }
}

/* Linux has chosen an address that was free, so a region there has lost its pages by a call that passed no hook. */
static void *after_mmap(void *address, size_t length) {
    if (address != MAP_FAILED && pins_exist()) {
        devices_lose_pages(pages_around(address, length), 0);
    }
    return address;
}

static void before_mremap(const char *old, size_t old_length, size_t length, int flags, const void *target) {
    struct pages kept = pages_around(old, length);
    struct pages all = pages_around(old, old_length);
    if (length == 0 || (uintptr_t)old != all.start || ((flags & MREMAP_FIXED) && !(flags & MREMAP_MAYMOVE))) {
        return;
    }
    if (kept.end < all.end) {
        before_losing((void *)kept.end, all.end - kept.end);
    }
    if (flags & MREMAP_FIXED) {
        before_losing(target, length);
    }
}

static void after_mremap(const void *old, size_t old_length, const void *moved) {
    if (moved != MAP_FAILED && moved != old && pins_exist()) {
        devices_move_pages(pages_around(old, old_length), (uintptr_t)moved);
    }
}

/* MADV_REMOVE works only on shared pages, and the others drop only private ones. Linux stops at a locked page. */
static void before_madvise(void *address, size_t length, int advice) {
    if (advice != MADV_DONTNEED && advice != DONTNEED_LOCKED && advice != MADV_REMOVE) {
        return;
    }
    struct pages pages = pinned_part(address, length);
    if (pages.start < pages.end && mappings_is_shared((void *)pages.start) == (advice == MADV_REMOVE)) {
        pages.end = advice == DONTNEED_LOCKED ? pages.end : mappings_first_locked((struct pages){(uintptr_t)address, pages.end});
        devices_lose_pages(pages, pages.start);
    }
}

static void before_brk(const void *heap_end) {
    if (heap_end && pins_exist()) {
        struct pages lost = pages_above(heap_end, __curbrk);
        devices_lose_pages(lost, lost.start);
    }
}

static void before_shmdt(const void *address) {
    if (pins_exist()) {
        before_losing(address, mappings_segment_length(address));
    }
}

EXPORT int shmdt(const void *address) {
    before_shmdt(address);
    return NEXT(shmdt)(address);
}

EXPORT int munmap(void *address, size_t length) {
    before_losing(address, length);
    return NEXT(munmap)(address, length);
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset) {
    before_mmap(address, length, protection, flags, fd, offset);
    return after_mmap(NEXT(mmap)(address, length, protection, flags, fd, offset), length);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off64_t offset) {
    before_mmap(address, length, protection, flags, fd, offset);
    return after_mmap(NEXT(mmap64)(address, length, protection, flags, fd, offset), length);
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    before_mremap(old, old_length, length, flags, target);
    void *moved = NEXT(mremap)(old, old_length, length, flags, target);
    after_mremap(old, old_length, moved);
    return moved;
}

EXPORT int madvise(void *address, size_t length, int advice) {
    before_madvise(address, length, advice);
    return NEXT(madvise)(address, length, advice);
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
    if (number == SYS_munmap) {
        before_losing(address, (size_t)word[1]);
    } else if (number == SYS_mmap) {
        before_mmap(address, (size_t)word[1], (int)word[2], (int)word[3], (int)word[4], word[5]);
    } else if (number == SYS_madvise) {
        before_madvise(address, (size_t)word[1], (int)word[2]);
    } else if (number == SYS_shmdt) {
        before_shmdt(address);
    } else if (number == SYS_brk) {
        before_brk(address);
    } else if (number == SYS_mremap) {
        before_mremap(address, (size_t)word[1], (size_t)word[2], (int)word[3], (void *)word[4]);
    }
    long result = NEXT(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    if (number == SYS_mremap) {
        after_mremap(address, (size_t)word[1], (void *)result);
    } else if (number == SYS_mmap) {
        after_mmap((void *)result, (size_t)word[1]);
    }
    return result;
}
