#include "arenas.h"

#include "losses.h"
#include "pins.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* From malloc.c and arena.c of glibc: the flag in a chunk's size, and the alignment and the greatest size of a heap. */
enum { NON_MAIN_ARENA = 4, HEAP_MAX_SIZE = 64 << 20 };

/* That is 256 GiB of heaps. */
enum { MAX_WATCHED = 4096 };

/* How glibc's heap_info begins. */
struct heap {
    const void *arena;
    const struct heap *previous;
    size_t size;
};

/* A heap in which registered memory has been freed, up to an end. An arena's first heap shrinks, but never goes. */
struct watch {
    const struct heap *heap;
    const void *arena;
    bool first;
    uintptr_t end;
};

static struct watch watches[MAX_WATCHED];
static atomic_size_t watched;
static pthread_mutex_t watching = PTHREAD_MUTEX_INITIALIZER;
static bool usual_heaps;

static void start_afresh(void) {
    watched = 0;
    pthread_mutex_init(&watching, NULL);
}

/* With that tunable, heaps have another alignment. */
__attribute__((constructor)) static void start(void) {
    const char *tunables = getenv("GLIBC_TUNABLES"); // NOLINT(concurrency-mt-unsafe)
    usual_heaps = !tunables || !strstr(tunables, "glibc.malloc.hugetlb");
    pthread_atfork(NULL, NULL, start_afresh);
}

const void *arenas_before_free(void *chunk) {
    if (!usual_heaps || !(((const size_t *)chunk)[-1] & NON_MAIN_ARENA)) {
        return NULL;
    }
    const struct heap *heap = (const struct heap *)((uintptr_t)chunk & -(uintptr_t)HEAP_MAX_SIZE);
    uintptr_t end = devices_pinned_part(pages_around(chunk, malloc_usable_size(chunk))).end;
    if (end) {
        pthread_mutex_lock(&watching);
        size_t index = 0;
        while (index < watched && watches[index].heap != heap) {
            index++;
        }
        if (index < MAX_WATCHED) {
            end = index < watched && watches[index].end > end ? watches[index].end : end;
            watches[index] = (struct watch){heap, heap->arena, !heap->previous, end};
            watched += index == watched;
        }
        pthread_mutex_unlock(&watching);
    }
    return heap->arena;
}

static size_t size_now(const struct watch *watch) {
    if (watch->first) {
        return watch->heap->size;
    }
    struct heap copy = {0};
    struct iovec local = {&copy, sizeof copy};
    struct iovec remote = {(void *)watch->heap, sizeof copy};
    if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) < 0) {
        return errno == EFAULT ? 0 : HEAP_MAX_SIZE;
    }
    return copy.arena == watch->arena ? copy.size : 0;
}

/* The pages were freed earlier, so nobody can miss their bytes. */
void arenas_after_free(const void *arena) {
    if (!arena || !watched) {
        return;
    }
    pthread_mutex_lock(&watching);
    for (size_t index = watched; index-- > 0;) {
        struct watch *watch = &watches[index];
        uintptr_t end = watch->arena == arena ? (uintptr_t)watch->heap + size_now(watch) : watch->end;
        if (end < watch->end) {
            devices_lose_absent_pages((struct pages){end, watch->end}, 0);
            watch->end = end;
        }
        if (end == (uintptr_t)watch->heap) {
            *watch = watches[--watched];
        }
    }
    pthread_mutex_unlock(&watching);
}
