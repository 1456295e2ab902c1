#include "polls.h"

#include "cancellation.h"
#include "device.h"
#include "trace.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

enum { POLLS_PER_YIELD = 8, POLLS_PER_NAP = 256 };
enum { EAGER_NS = 200000, SLOW_YIELD_NS = 500000, LONGEST_YIELD_NS = 50000000, RESPITE_FACTOR = 20, NS_PER_S = 1000000000 };

/* The empty polls that a thread has made in a row, and since its last nap. */
static _Thread_local struct {
    unsigned long count;
    unsigned since_nap;
    int64_t eager_until;
    int64_t crowded_until;
} waiting;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* A yield to a thread that computes costs that thread's whole time slice. After one, naps are quicker for a while. */
static bool yield_while_eager(void) {
    int64_t before = now_ns();
    if (waiting.count == POLLS_PER_YIELD) {
        waiting.eager_until = before + EAGER_NS;
    }
    if (before >= waiting.eager_until || before < waiting.crowded_until) {
        waiting.eager_until = 0;
        return false;
    }
    sched_yield();
    int64_t lost = now_ns() - before;
    if (lost > SLOW_YIELD_NS) {
        waiting.crowded_until = before + RESPITE_FACTOR * (lost < LONGEST_YIELD_NS ? lost : LONGEST_YIELD_NS);
    }
    return true;
}

/*
 * A card needs no CPU, but the agents do. So a loop of empty polls first offers its core to others, which is quicker
 * than any wake-up, and then spends most of its time asleep. One that does other work between polls hardly notices.
 */
bool after_poll(const struct context *context, bool found) {
    if (found) {
        waiting.count = waiting.since_nap = 0;
        return true;
    }
    waiting.count++;
    bool may_yield = waiting.count == POLLS_PER_YIELD || waiting.eager_until;
    if (may_yield && waiting.count % POLLS_PER_YIELD == 0 && yield_while_eager()) {
        waiting.since_nap = 0;
    } else if (++waiting.since_nap >= POLLS_PER_NAP) {
        DEFER_CANCELLATION;
        struct device *device = device_of(context->cmd_fd);
        if (!device || device_is_lost(device)) {
            errno = EIO;
            return false;
        }
        waiting.since_nap = 0;
        trace_lull(false);
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000}, NULL);
    }
    return true;
}
