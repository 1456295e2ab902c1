#include "pins.h"

#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

/* A leaf has the counts of 1 GiB. The values of madvise are Linux 5.14's, which older headers lack. */
enum { LEAF_SHIFT = 30, POPULATE_READ = 22, POPULATE_WRITE = 23 };

#define LEAF_BYTES ((uintptr_t)1 << LEAF_SHIFT)

static atomic_long pinned_pages;
static atomic_bool ever_shared;

static uintptr_t page_size(void) {
    return (uintptr_t)getpagesize();
}

struct pages pages_around(const void *address, uintptr_t length) {
    uintptr_t start = (uintptr_t)address;
    if (length == 0 || start >= PINS_END || length > PINS_END - start) {
        return (struct pages){0, 0};
    }
    return (struct pages){start & -page_size(), (start + length + page_size() - 1) & -page_size()};
}

bool pins_exist(void) {
    return atomic_load_explicit(&pinned_pages, memory_order_relaxed) != 0;
}

bool pins_ever_shared(void) {
    return ever_shared;
}

/* Null if no page near this one has ever been pinned. */
static atomic_uint *count_of(struct pins *pins, uintptr_t page) {
    atomic_uint *leaf = pins->leaves ? pins->leaves[page >> LEAF_SHIFT] : NULL;
    return leaf ? leaf + (page & (LEAF_BYTES - 1)) / page_size() : NULL;
}

static atomic_uint *new_count_of(struct pins *pins, uintptr_t page) {
    if (!pins->leaves) {
        pins->leaves = mappings_allocate((PINS_END >> LEAF_SHIFT) * sizeof(void *));
    }
    if (pins->leaves && !pins->leaves[page >> LEAF_SHIFT]) {
        pins->leaves[page >> LEAF_SHIFT] = mappings_allocate(LEAF_BYTES / page_size() * sizeof(atomic_uint));
    }
    return count_of(pins, page);
}

void pins_count(struct pins *pins, struct pages range, int change) {
    long newly_pinned = 0;
    for (uintptr_t page = range.start; page < range.end; page += page_size()) {
        atomic_uint *count = new_count_of(pins, page);
        unsigned before = count ? *count : 0;
        if (count && (change > 0 || before > 0)) {
            atomic_store_explicit(count, before + (unsigned)change, memory_order_relaxed);
            newly_pinned += (before == 0) - (*count == 0);
        }
    }
    pinned_pages += newly_pinned;
}

struct pages pins_first_run(struct pins *pins, struct pages range) {
    for (uintptr_t page = range.start; pins->leaves && page < range.end;) {
        uintptr_t leaf_end = (page | (LEAF_BYTES - 1)) + 1;
        uintptr_t end = leaf_end < range.end ? leaf_end : range.end;
        atomic_uint *count = count_of(pins, page);
        for (; count && page < end && *count == 0; count++) {
            page += page_size();
        }
        struct pages run = {page, page};
        for (; count && run.end < end && *count != 0; count++) {
            run.end += page_size();
        }
        if (run.end > run.start) {
            return run;
        }
        page = end;
    }
    return (struct pages){range.end, range.end};
}

void pins_forget(struct pins *pins, struct pages range) {
    for (struct pages run = pins_first_run(pins, range); run.start < run.end; run = pins_first_run(pins, range)) {
        atomic_uint *count = count_of(pins, run.start);
        for (uintptr_t page = run.start; count && page < run.end; page += page_size()) {
            atomic_store_explicit(count++, 0, memory_order_relaxed);
        }
        pinned_pages -= (long)((run.end - run.start) / page_size());
        range.start = run.end;
    }
}

void pins_forget_all(struct pins *pins) {
    if (pins_exist()) {
        pins_forget(pins, (struct pages){0, PINS_END});
    }
}

int pins_populate(struct pages range, bool write) {
    void *start = (void *)range.start;
    size_t length = range.end - range.start;
    if (length == 0) {
        return EFAULT;
    }
    if (!ever_shared && mappings_is_shared(start)) {
        ever_shared = true;
    }
    if (NEXT(madvise)(start, length, write ? POPULATE_WRITE : POPULATE_READ) == 0) {
        return 0;
    }
    /* An older kernel refuses the advice itself, and can only say whether the range is mapped. */
    bool older_kernel = NEXT(madvise)(start, 0, POPULATE_READ) != 0;
    return older_kernel && msync(start, length, MS_ASYNC) == 0 ? 0 : EFAULT;
}

struct pages pages_above(const void *heap_end, const void *old_heap_end) {
    uintptr_t start = pages_around((const char *)heap_end - 1, 1).end;
    uintptr_t end = pages_around((const char *)old_heap_end - 1, 1).end;
    return (struct pages){start, end > start ? end : start};
}
