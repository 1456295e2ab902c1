#include "remaps.h"

#include "cancellation.h"
#include "device.h"
#include "losses.h"
#include "next.h"
#include "unmapping.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

/* A mailbox describes one move at a time. */
static pthread_mutex_t moving = PTHREAD_MUTEX_INITIALIZER;

static void start_afresh(void) {
    pthread_mutex_init(&moving, NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

static void announce(struct pages from, const void *to) {
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        struct move *move = device_move(device);
        if (move) {
            move->from = from.start;
            move->to = (uintptr_t)to;
            move->length = from.end - from.start;
            move->state = AT_OLD_ADDRESS;
        }
    }
}

/* Waits for an agent that is reading or writing at the old address. */
static void change_state(int from, int to) {
    DEFER_CANCELLATION;
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        struct move *move = device_move(device);
        int found = from;
        while (move && !atomic_compare_exchange_strong(&move->state, &found, to) && found == IN_USE_THERE && !device_is_lost(device)) {
            found = from;
            sched_yield();
        }
    }
}

static bool is_aligned(const void *address) {
    return (uintptr_t)address % (uintptr_t)getpagesize() == 0;
}

/* Whether Linux will get past the check of the arguments. */
static bool is_well_formed(struct remap remap) {
    struct pages from = pages_around(remap.old, remap.old_length);
    struct pages to = pages_around(remap.target, remap.length);
    bool placed = remap.flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
    bool apart = is_aligned(remap.target) && (to.end <= from.start || from.end <= to.start);
    return remap.length > 0 && is_aligned(remap.old) && (!placed || ((remap.flags & MREMAP_MAYMOVE) && apart));
}

/* The agent hears first, since another thread may get the old address, and register it, as soon as the pages have left. */
static void *move(struct remap remap, struct pages kept, void *(*call)(struct remap)) {
    bool chosen = remap.flags & MREMAP_FIXED;
    if (!chosen) {
        void *room = NEXT(mmap)(remap.target, remap.length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (unmapping_after_mmap(room, remap.length) == MAP_FAILED) {
            return MAP_FAILED;
        }
        remap.target = room;
        remap.flags |= MREMAP_FIXED;
    }
    pthread_mutex_lock(&moving);
    announce(kept, remap.target);
    devices_move_pages(kept, (uintptr_t)remap.target);
    change_state(AT_OLD_ADDRESS, UNDER_WAY);
    void *moved = call(remap);
    int error = errno;
    change_state(UNDER_WAY, moved == MAP_FAILED ? AT_OLD_ADDRESS : NOT_MOVING);
    if (moved == MAP_FAILED) {
        devices_move_pages(pages_around(remap.target, kept.end - kept.start), kept.start);
        change_state(AT_OLD_ADDRESS, NOT_MOVING);
        if (!chosen) {
            NEXT(munmap)(remap.target, remap.length);
        }
    }
    pthread_mutex_unlock(&moving);
    errno = error;
    return moved;
}

static void *perform(struct remap remap, void *(*call)(struct remap)) {
    struct pages all = pages_around(remap.old, remap.old_length);
    struct pages kept = remap.length < remap.old_length ? pages_around(remap.old, remap.length) : all;
    if (kept.end < all.end) {
        unmapping_before((void *)kept.end, all.end - kept.end);
    }
    if (remap.flags & MREMAP_FIXED) {
        unmapping_before(remap.target, remap.length);
    }
    if (!(remap.flags & MREMAP_MAYMOVE) || !devices_pinned_part(kept).end) {
        return call(remap);
    }
    if (!(remap.flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
        struct remap in_place = {remap.old, remap.old_length, remap.length, remap.flags & ~MREMAP_MAYMOVE, NULL};
        void *grown = call(in_place);
        if (grown != MAP_FAILED || errno != ENOMEM) {
            return grown;
        }
        remap.target = NULL;
    }
    return move(remap, kept, call);
}

/* UCX patches libc's mremap, and then makes the same call again through syscall. */
void *remaps_perform(struct remap remap, void *(*call)(struct remap)) {
    static _Thread_local bool inside;
    if (!pins_exist() || inside || !is_well_formed(remap)) {
        return call(remap);
    }
    inside = true;
    void *result = perform(remap, call);
    inside = false;
    return result;
}
