/*
 * glibc's allocator unmaps without passing through any symbol. So free and realloc save the registered pages of a chunk,
 * and look afterwards whether they have gone. Other allocators call munmap and madvise like any program.
 */
#include "arenas.h"
#include "copies.h"
#include "losses.h"
#include "next.h"
#include "pins.h"
#include "trace.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

void __libc_free(void *chunk);

/* The registered pages of a chunk that is about to be freed. */
struct saved {
    struct copy copy;
    void *heap_end;
    const void *arena;
};

/* A chunk of less than a page has no mapping of its own, and can go only when the heap shrinks. */
static struct saved save(void *chunk) {
    struct saved saved = {.heap_end = __curbrk, .arena = arenas_before_free(chunk)};
    size_t length = malloc_usable_size(chunk);
    if (length >= (size_t)getpagesize()) {
        saved.copy = copies_make(pages_around(chunk, length));
    }
    return saved;
}

static void report_losses(struct saved saved) {
    int error = errno;
    copies_settle(saved.copy);
    /* What is left was freed earlier, so nobody can miss its bytes. */
    if (__curbrk < saved.heap_end) {
        devices_lose_absent_pages(pages_above(__curbrk, saved.heap_end), 0);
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
        devices_lose_absent_pages(run, 0);
    }
    return trimmed;
}
