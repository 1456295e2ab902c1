/*
 * The calls by which a program loses pages. A card would keep those that are registered, so the agent is told first, and
 * keeps a copy.
 *
 * glibc's allocator unmaps without passing through any symbol. So free and realloc save the registered pages of a chunk,
 * and look afterwards whether they have gone. Other allocators call munmap and madvise like any program.
 */
#include "device.h"
#include "next.h"
#include "pins.h"
#include "trace.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DONTNEED_LOCKED = 24, RESIDENCY_BATCH = 256, SYSCALL_ARGUMENTS = 6 };

void __libc_free(void *chunk);

/* The end of the heap. sbrk(0) would say the same, but UCX patches that function to call back into these hooks. */
extern void *__curbrk;

/* The registered pages of a chunk that is about to be freed. */
struct saved {
    struct pages pages;
    char *copy;
    void *heap_end;
};

static void before_losing(const void *address, size_t length) {
    if (pins_exist() && (uintptr_t)address % (uintptr_t)getpagesize() == 0) {
        struct pages pages = devices_pinned_part(pages_around(address, length));
        if (pages.start < pages.end) {
            trace_unmapping();
            devices_lose_pages(pages, pages.start);
        }
    }
}

static void before_mmap(const void *address, size_t length, int flags) {
    if (flags & MAP_FIXED) {
        before_losing(address, length);
    }
}

static void before_mremap(const char *old, size_t old_length, size_t length, int flags, const void *target) {
    struct pages kept = pages_around(old, length);
    struct pages all = pages_around(old, old_length);
    if (length > 0 && kept.end < all.end) {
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

/* Shared pages stay what they are when a process lets go of them, and only a shared mapping can be duplicated. */
static bool is_shared(void *page) {
    size_t length = (size_t)getpagesize();
    void *duplicate = NEXT(mremap)(page, 0, length, MREMAP_MAYMOVE);
    return duplicate != MAP_FAILED && NEXT(munmap)(duplicate, length) == 0;
}

static void before_madvise(void *address, size_t length, int advice) {
    bool drops = advice == MADV_DONTNEED || advice == DONTNEED_LOCKED;
    if (pins_exist() && (drops || advice == MADV_REMOVE)) {
        int error = errno;
        if (advice == MADV_REMOVE || !is_shared(address)) {
            before_losing(address, length);
        }
        errno = error;
    }
}

/* The pages that lie wholly above the new end of the heap. */
static struct pages above(const void *heap_end, const void *old_heap_end) {
    uintptr_t start = pages_around((const char *)heap_end - 1, 1).end;
    uintptr_t end = pages_around((const char *)old_heap_end - 1, 1).end;
    return (struct pages){start, end > start ? end : start};
}

static void before_brk(const void *heap_end) {
    if (heap_end && pins_exist()) {
        struct pages lost = above(heap_end, __curbrk);
        devices_lose_pages(lost, lost.start);
    }
}

/* Only the kernel's list says how long a segment is. mprotect may have split it, but its parts have one inode. */
static void before_shmdt(const void *address) {
    int error = errno;
    FILE *maps = pins_exist() ? NEXT(fopen)("/proc/self/maps", "re") : NULL;
    uintptr_t end = (uintptr_t)address;
    unsigned long segment = 0;
    char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        char *rest = NULL;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t next_end = strtoul(rest + 1, &rest, 16);
        char *device = strchr(rest, ':');
        unsigned long inode = strtoul(strchr(device, ' '), NULL, 10);
        if (start == end && strstr(rest, " /SYSV") && (start == (uintptr_t)address || inode == segment)) {
            segment = inode;
            end = next_end;
        }
    }
    NEXT(free)(line);
    if (maps) {
        (void)fclose(maps);
    }
    if (end > (uintptr_t)address) {
        before_losing(address, end - (uintptr_t)address);
    }
    errno = error;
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
    before_mmap(address, length, flags);
    return NEXT(mmap)(address, length, protection, flags, fd, offset);
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off64_t offset) {
    before_mmap(address, length, flags);
    return NEXT(mmap64)(address, length, protection, flags, fd, offset);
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
        before_mmap(address, (size_t)word[1], (int)word[3]);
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
    }
    return result;
}

/* A page that was written a moment ago is resident, unless it has been unmapped or dropped since. */
static size_t lost_or_not(uintptr_t start, uintptr_t end, bool *lost) {
    unsigned char resident[RESIDENCY_BATCH];
    size_t page = (size_t)getpagesize();
    size_t count = (end - start) / page < RESIDENCY_BATCH ? (end - start) / page : RESIDENCY_BATCH;
    if (mincore((void *)start, count * page, resident) != 0) {
        *lost = mincore((void *)start, page, resident) != 0 || !(resident[0] & 1);
        return page;
    }
    size_t alike = 1;
    while (alike < count && (resident[alike] & 1) == (resident[0] & 1)) {
        alike++;
    }
    *lost = !(resident[0] & 1);
    return alike * page;
}

/* A chunk of less than a page has no mapping of its own, and can go only when the heap shrinks. */
static struct saved save(void *chunk) {
    struct saved saved = {.heap_end = __curbrk};
    size_t length = chunk ? malloc_usable_size(chunk) : 0;
    if (length >= (size_t)getpagesize()) {
        saved.pages = devices_pinned_part(pages_around(chunk, length));
    }
    length = saved.pages.end - saved.pages.start;
    if (length > 0) {
        int error = errno;
        saved.copy = NEXT(mmap)(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        saved.copy = saved.copy == MAP_FAILED ? NULL : memcpy(saved.copy, (void *)saved.pages.start, length);
        errno = error;
    }
    return saved;
}

static void report_losses(struct saved saved) {
    int error = errno;
    struct pages run = {saved.pages.start, saved.pages.start};
    for (uintptr_t page = run.start; saved.copy && run.start < saved.pages.end;) {
        bool lost = false;
        page += page < saved.pages.end ? lost_or_not(page, saved.pages.end, &lost) : 0;
        if (lost) {
            run.end = page;
        } else {
            devices_lose_pages(run, (uintptr_t)saved.copy + (run.start - saved.pages.start));
            run = (struct pages){page, page};
        }
    }
    if (saved.copy) {
        NEXT(munmap)(saved.copy, saved.pages.end - saved.pages.start);
    }
    /* What is left was freed earlier, so nobody can miss its bytes. */
    if (__curbrk < saved.heap_end) {
        devices_lose_pages(above(__curbrk, saved.heap_end), 0);
    }
    errno = error;
}

static bool watches_allocator(void) {
    return pins_exist() && NEXT(free) == __libc_free;
}

EXPORT void free(void *chunk) {
    __typeof__(free) *next = NEXT(free);
    if (chunk && next && watches_allocator()) {
        trace_free(chunk, malloc_usable_size(chunk));
        struct saved saved = save(chunk);
        next(chunk);
        report_losses(saved);
    } else if (next) {
        next(chunk);
    }
}

EXPORT void *realloc(void *chunk, size_t length) {
    if (!chunk || !watches_allocator()) {
        return NEXT(realloc)(chunk, length);
    }
    size_t old_length = malloc_usable_size(chunk);
    struct saved saved = save(chunk);
    void *resized = NEXT(realloc)(chunk, length);
    if (resized != chunk && (resized || length == 0)) {
        trace_free(chunk, old_length);
    }
    report_losses(saved);
    return resized;
}

/* It drops pages in the middle of any heap. They were freed earlier, so nobody can miss their bytes. */
EXPORT int malloc_trim(size_t pad) {
    if (!watches_allocator()) {
        return NEXT(malloc_trim)(pad);
    }
    /* A page that was swapped out would pass for one that has been dropped. */
    for (struct pages run = devices_next_pinned(0); run.end; run = devices_next_pinned(run.end)) {
        pins_populate(run, false);
    }
    int trimmed = NEXT(malloc_trim)(pad);
    for (struct pages run = devices_next_pinned(0); trimmed && run.end; run = devices_next_pinned(run.end)) {
        for (uintptr_t page = run.start, length = 0; page < run.end; page += length) {
            bool lost = false;
            length = lost_or_not(page, run.end, &lost);
            if (lost) {
                devices_lose_pages((struct pages){page, page + length}, 0);
            }
        }
    }
    return trimmed;
}
