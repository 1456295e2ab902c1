#include "mappings.h"

#include "cancellation.h"
#include "next.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RESIDENCY_BATCH = 256 };

/* Linux, the loader and the sanitizers' allocators put nothing in these 32 TiB of their own accord. */
#define QUIET_RANGE ((uintptr_t)1 << 45)

/* ThreadSanitizer drops a hint outside its own ranges. The one with the libraries goes on for 512 GiB below them. */
#define NEAR_RANGE ((uintptr_t)1 << 37)

__attribute__((weak, visibility("default"))) void __tsan_init(void);

void *mappings_random_address(void) {
    uintptr_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != (ssize_t)sizeof random) {
        return NULL;
    }
    uintptr_t address = __tsan_init ? (uintptr_t)mappings_random_address - NEAR_RANGE - (random % NEAR_RANGE) : QUIET_RANGE + (random % QUIET_RANGE);
    return (void *)(address & -(uintptr_t)getpagesize());
}

void *mappings_allocate(size_t length) {
    void *memory = NEXT(mmap)(mappings_random_address(), length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *mappings_duplicate(struct pages part) {
    size_t length = part.end - part.start;
    void *room = NEXT(mmap)(mappings_random_address(), length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) {
        return NULL;
    }
    if (NEXT(mremap)((void *)part.start, 0, length, MREMAP_MAYMOVE | MREMAP_FIXED, room) == MAP_FAILED) {
        NEXT(munmap)(room, length);
        return NULL;
    }
    return room;
}

size_t mappings_absent_or_not(uintptr_t start, uintptr_t end, bool *lost) {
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

/* A walk over /proc/self/maps, and the line that it has come to. */
struct walk {
    FILE *maps;
    char *line;
    size_t room;
    int error;
    struct pages pages;
    bool shared;
    bool system_v;
    uint64_t offset;
    unsigned long inode;
};

static struct walk begin(void) {
    struct walk walk = {.error = errno};
    walk.maps = NEXT(fopen)("/proc/self/maps", "re");
    return walk;
}

/* A line is START-END rwxs OFFSET MAJOR:MINOR INODE NAME. */
static bool step(struct walk *walk) {
    if (!walk->maps || getline(&walk->line, &walk->room, walk->maps) <= 0) {
        return false;
    }
    char *rest = NULL;
    walk->pages.start = NEXT(strtoul)(walk->line, &rest, 16);
    walk->pages.end = NEXT(strtoul)(rest + 1, &rest, 16);
    walk->shared = rest[strlen(" rwx")] == 's';
    walk->offset = NEXT(strtoul)(rest + strlen(" rwxs"), NULL, 16);
    walk->system_v = strstr(rest, " /SYSV");
    walk->inode = NEXT(strtoul)(strchr(strchr(rest, ':'), ' '), NULL, 10);
    return true;
}

static void end(struct walk *walk) {
    free(walk->line);
    if (walk->maps) {
        (void)fclose(walk->maps);
    }
    errno = walk->error;
}

/* Only a shared mapping can be duplicated. UCX patches libc's mremap and munmap, and is not to hear of this. */
bool mappings_is_shared(void *page) {
    int error = errno;
    size_t length = (size_t)getpagesize();
    long duplicate = NEXT(syscall)(SYS_mremap, page, 0L, length, (long)MREMAP_MAYMOVE);
    bool shared = duplicate != -1 && NEXT(syscall)(SYS_munmap, duplicate, length) == 0;
    errno = error;
    return shared;
}

static bool has_locked(uintptr_t start, uintptr_t end) {
    return msync((void *)start, end - start, MS_INVALIDATE) != 0 && errno == EBUSY;
}

uintptr_t mappings_first_locked(struct pages range) {
    DEFER_CANCELLATION;
    int error = errno;
    uintptr_t page = has_locked(range.start, range.end) ? range.start : range.end;
    while (page < range.end && !has_locked(page, page + getpagesize())) {
        page += getpagesize();
    }
    errno = error;
    return page;
}

void mappings_visit_shared(struct pages range, void (*visit)(struct pages part)) {
    DEFER_CANCELLATION;
    if (!mappings_is_shared((void *)range.start) && !mappings_is_shared((char *)range.end - getpagesize())) {
        return;
    }
    struct walk walk = begin();
    while (step(&walk) && walk.pages.start < range.end) {
        if (walk.shared && walk.pages.end > range.start) {
            visit((struct pages){walk.pages.start > range.start ? walk.pages.start : range.start,
                                 walk.pages.end < range.end ? walk.pages.end : range.end});
        }
    }
    end(&walk);
}

void mappings_visit_file(uint64_t inode, uint64_t from, uint64_t to, void (*visit)(struct pages part, void *argument), void *argument) {
    DEFER_CANCELLATION;
    struct walk walk = begin();
    while (step(&walk)) {
        uint64_t mapped_end = walk.offset + (walk.pages.end - walk.pages.start);
        uint64_t first = from > walk.offset ? from : walk.offset;
        uint64_t last = to < mapped_end ? to : mapped_end;
        if (walk.inode == inode && first < last) {
            visit((struct pages){walk.pages.start + (first - walk.offset), walk.pages.start + (last - walk.offset)}, argument);
        }
    }
    end(&walk);
}

/* mprotect may have split the segment, but its parts have one inode. */
size_t mappings_segment_length(const void *address) {
    DEFER_CANCELLATION;
    struct pages segment = {(uintptr_t)address, (uintptr_t)address};
    unsigned long inode = 0;
    struct walk walk = begin();
    while (step(&walk)) {
        if (walk.system_v && walk.pages.start == segment.end && (segment.end == segment.start || walk.inode == inode)) {
            inode = walk.inode;
            segment.end = walk.pages.end;
        }
    }
    end(&walk);
    return segment.end - segment.start;
}
