/*
 * A region may cover a thread's stack. When the thread ends, glibc drops all of the stack but its top. It keeps that in a
 * cache for a later thread, and unmaps it once the cache is full. Neither step passes through a symbol.
 */
#include "losses.h"
#include "next.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

enum { MAX_CACHED = 4096, GLIBC_FRAMES_BYTES = 1024 };

/* What advise_stack_range of glibc leaves below its own frame: its PTHREAD_STACK_MIN, which is no constant outside it. */
#ifdef __aarch64__
enum { SPARED_BYTES = 128 << 10 };
#else
enum { SPARED_BYTES = 16 << 10 };
#endif

struct start {
    void *(*run)(void *);
    thrd_start_t run_c11;
    void *argument;
};

static pthread_key_t ending;
static bool has_key;

/* The registered tops of stacks whose threads have ended. */
static struct pages tops[MAX_CACHED];
static atomic_size_t cached;
static pthread_mutex_t caching = PTHREAD_MUTEX_INITIALIZER;

static void watch(struct pages top) {
    pthread_mutex_lock(&caching);
    size_t index = 0;
    while (index < cached && (tops[index].start != top.start || tops[index].end != top.end)) {
        index++;
    }
    if (index == cached && index < MAX_CACHED) {
        tops[cached++] = top;
    }
    pthread_mutex_unlock(&caching);
}

/* Those threads have ended, so nobody can miss the bytes. */
static void look_for_unmapped_tops(void) {
    if (!cached) {
        return;
    }
    int error = errno;
    unsigned char resident = 0;
    pthread_mutex_lock(&caching);
    for (size_t index = cached; index-- > 0;) {
        if (mincore((void *)tops[index].start, 1, &resident) != 0 && errno == ENOMEM) {
            devices_lose_absent_pages(tops[index], 0);
        }
        if (!devices_pinned_part(tops[index]).end) {
            tops[index] = tops[--cached];
        }
    }
    pthread_mutex_unlock(&caching);
    errno = error;
}

/* This drops the registered pages itself, from a little above glibc's frame, so that glibc drops none unseen. */
static void end_thread(void *unused) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    (void)unused;
    if (!pins_exist() || pthread_getattr_np(pthread_self(), &attributes)) {
        return;
    }
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    struct pages stack = pages_around(bottom, size);
    uintptr_t border = pages_around((char *)__builtin_frame_address(0) + GLIBC_FRAMES_BYTES - SPARED_BYTES, 1).start;
    border = border > stack.start ? border : stack.start;
    struct pages dropped = devices_pinned_part((struct pages){stack.start, border});
    if (dropped.end) {
        devices_lose_pages(dropped, dropped.start);
        NEXT(madvise)((void *)dropped.start, dropped.end - dropped.start, MADV_DONTNEED);
    }
    struct pages top = devices_pinned_part((struct pages){border, stack.end});
    if (top.end) {
        watch(top);
    }
}

static void start_afresh(void) {
    cached = 0;
    pthread_mutex_init(&caching, NULL);
}

__attribute__((constructor)) static void make_key(void) {
    has_key = !pthread_key_create(&ending, end_thread);
    pthread_atfork(NULL, NULL, start_afresh);
}

static struct start begin_thread(struct start *given) {
    struct start start = *given;
    free(given);
    pthread_setspecific(ending, &ending);
    return start;
}

static void *start_thread(void *given) {
    struct start start = begin_thread(given);
    return start.run(start.argument);
}

static int start_c11_thread(void *given) {
    struct start start = begin_thread(given);
    return start.run_c11(start.argument);
}

/* glibc gives the end of the stack less its size, and the end is null unless the program has set one. */
static bool has_own_stack(const pthread_attr_t *attributes) {
    void *bottom = NULL;
    size_t size = 0;
    return attributes && !pthread_attr_getstack(attributes, &bottom, &size) && (uintptr_t)bottom + size != 0;
}

/* The new stack may take the address of one that a detached thread has left. */
EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    look_for_unmapped_tops();
    if (!has_key || has_own_stack(attributes)) {
        return NEXT(pthread_create)(thread, attributes, run, argument);
    }
    struct start *start = malloc(sizeof *start);
    if (!start) {
        return EAGAIN;
    }
    *start = (struct start){.run = run, .argument = argument};
    int error = NEXT(pthread_create)(thread, attributes, start_thread, start);
    if (error) {
        free(start);
    }
    return error;
}

EXPORT int pthread_join(pthread_t thread, void **result) {
    int error = NEXT(pthread_join)(thread, result);
    look_for_unmapped_tops();
    return error;
}

/* glibc's C11 threads do not pass through the two hooks above. */
EXPORT int thrd_create(thrd_t *thread, thrd_start_t run, void *argument) {
    look_for_unmapped_tops();
    if (!has_key) {
        return NEXT(thrd_create)(thread, run, argument);
    }
    struct start *start = malloc(sizeof *start);
    if (!start) {
        return thrd_nomem;
    }
    *start = (struct start){.run_c11 = run, .argument = argument};
    int status = NEXT(thrd_create)(thread, start_c11_thread, start);
    if (status != thrd_success) {
        free(start);
    }
    return status;
}

EXPORT int thrd_join(thrd_t thread, int *result) {
    int status = NEXT(thrd_join)(thread, result);
    look_for_unmapped_tops();
    return status;
}
