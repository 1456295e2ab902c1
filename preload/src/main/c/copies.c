#include "copies.h"

#include "cancellation.h"
#include "losses.h"
#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct copies {
    struct copies *next;
    struct copy copy;
};

/* memcpy would fault on a page that the program has protected. What cannot be read stays zero. */
static void fill(struct copy copy) {
    DEFER_CANCELLATION;
    int memory = NEXT(open)("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    for (uintptr_t at = copy.pages.start; memory >= 0 && at < copy.pages.end;) {
        ssize_t length = pread(memory, copy.bytes + (at - copy.pages.start), copy.pages.end - at, (off_t)at);
        at += length > 0 ? (uintptr_t)length : (uintptr_t)getpagesize();
    }
    if (memory >= 0) {
        NEXT(close)(memory);
    }
}

struct copy copies_make(struct pages range) {
    struct copy copy = {devices_pinned_part(range), NULL};
    size_t length = copy.pages.end - copy.pages.start;
    if (length > 0) {
        int error = errno;
        copy.bytes = mappings_allocate(length);
        if (copy.bytes) {
            fill(copy);
        }
        errno = error;
    }
    return copy;
}

void copies_settle(struct copy copy) {
    if (!copy.bytes) {
        return;
    }
    int error = errno;
    devices_lose_absent_pages(copy.pages, (uintptr_t)copy.bytes);
    NEXT(munmap)(copy.bytes, copy.pages.end - copy.pages.start);
    errno = error;
}

void copies_add(struct pages range, void *list) {
    struct copies **first = list;
    struct copy copy = copies_make(range);
    struct copies *added = copy.bytes ? malloc(sizeof *added) : NULL;
    if (added) {
        *added = (struct copies){*first, copy};
        *first = added;
    } else {
        copies_settle(copy);
    }
}

void copies_settle_all(struct copies *list) {
    while (list) {
        struct copies *next = list->next;
        copies_settle(list->copy);
        free(list);
        list = next;
    }
}
