/*
 * glibc's allocator unmaps without passing through any symbol. So free and realloc save the registered pages of a chunk,
 * and look afterwards whether they have gone. Other allocators call munmap and madvise like any program.
 */
#include "arenas.h"
#include "losses.h"
#include "mappings.h"
#include "next.h"
#include "pins.h"
#include "trace.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void __libc_free(void *chunk);

/* The registered pages of a chunk that is about to be freed. */
struct saved {
    struct pages pages;
    char *copy;
    void *heap_end;
    const void *arena;
};

/* A chunk of less than a page has no mapping of its own, and can go only when the heap shrinks. */
static struct saved save(void *chunk) {
    struct saved saved = {.heap_end = __curbrk, .arena = arenas_before_free(chunk)};
    size_t length = malloc_usable_size(chunk);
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
        page += page < saved.pages.end ? mappings_absent_or_not(page, saved.pages.end, &lost) : 0;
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
        devices_lose_absent_pages(pages_above(__curbrk, saved.heap_end));
    }
    arenas_after_free(saved.arena);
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
        devices_lose_absent_pages(run);
    }
    return trimmed;
}
