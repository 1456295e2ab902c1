#include "polls.h"

#include "cancellation.h"
#include "device.h"
#include "trace.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

enum { POLLS_PER_YIELD = 8, POLLS_PER_NAP = 256, WAITS_WITHOUT_SLEEP = 32 };
enum { EAGER_NS = 200000, SLOW_YIELD_NS = 500000, LONGEST_YIELD_NS = 50000000, RESPITE_FACTOR = 20, NS_PER_S = 1000000000 };
enum { TIGHT_LOOP_NS = 50000, LONGEST_SLEEP_NS = 2000000 };

/* A wait is the empty polls that a thread makes in a row. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    unsigned long count;
    int64_t eager_until;
    int64_t crowded_until;
    /* The polls since it last gave up its core, when they began, and what the agent had stored by then. */
    unsigned in_run;
    int64_t run_began;
    unsigned stores;
    /* A wait has at most one long sleep. */
    bool may_sleep;
    bool slept_long;
    int64_t overslept_at;
    unsigned sleepless_waits;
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
        waiting.eager_until = waiting.slept_long ? 0 : before + EAGER_NS;
        waiting.slept_long = false;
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

/* A completion just after a sleep that the agent did not end suggests that the thread had been waiting for something else. */
static void end_wait(void) {
    if (waiting.overslept_at && now_ns() - waiting.overslept_at < EAGER_NS) {
        waiting.sleepless_waits = WAITS_WITHOUT_SLEEP;
    } else if (waiting.sleepless_waits > 0) {
        waiting.sleepless_waits--;
    }
    waiting.may_sleep = waiting.sleepless_waits == 0;
    waiting.overslept_at = 0;
    waiting.count = waiting.in_run = 0;
}

static void rest(struct mailbox *mailbox) {
    int64_t before = now_ns();
    if (waiting.may_sleep && before - waiting.run_began < TIGHT_LOOP_NS && mailbox->stores == waiting.stores) {
        bool woken = mailbox_await_store(mailbox, waiting.stores, LONGEST_SLEEP_NS);
        int64_t after = now_ns();
        waiting.may_sleep = false;
        waiting.slept_long = after - before > EAGER_NS;
        waiting.overslept_at = woken ? 0 : after;
    } else {
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000}, NULL);
    }
}

/*
 * A card needs no CPU, but the agents do. So a loop of empty polls first offers its core to others, which is quicker
 * than any wake-up. Then it sleeps until the agent stores something, and from then on takes short naps, since it may be waiting
 * for other things too. One that does other work between polls takes only the naps, and hardly notices.
 */
bool after_poll(const struct context *context, bool found) {
    if (found) {
        if (waiting.count > 0) {
            end_wait();
        }
        return true;
    }
    waiting.count++;
    bool may_yield = waiting.count == POLLS_PER_YIELD || waiting.eager_until;
    if (may_yield && waiting.count % POLLS_PER_YIELD == 0 && yield_while_eager()) {
        waiting.in_run = 0;
    } else if (++waiting.in_run == 2 * POLLS_PER_YIELD) {
        struct mailbox *mailbox = device_mailbox(context->cmd_fd);
        waiting.run_began = now_ns();
        waiting.stores = mailbox ? mailbox->stores : 0;
    } else if (waiting.in_run >= POLLS_PER_NAP) {
        DEFER_CANCELLATION;
        struct device *device = device_of(context->cmd_fd);
        struct mailbox *mailbox = device_mailbox(context->cmd_fd);
        if (!mailbox || device_is_lost(device)) {
            errno = EIO;
            return false;
        }
        waiting.in_run = 0;
        trace_lull(false);
        rest(mailbox);
    }
    return true;
}
