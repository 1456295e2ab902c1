#include "polls.h"

#include "device.h"
#include "trace.h"

#include <errno.h>
#include <time.h>

enum { EMPTY_POLLS_PER_NAP = 256 };

/*
 * A card needs no CPU, but the agents do. With these naps a tight loop of polls spends most of its time asleep, while
 * one that does other work between them hardly notices.
 */
bool after_poll(const struct context *context, bool found) {
    static _Thread_local unsigned empty_polls;
    empty_polls = found ? 0 : empty_polls + 1;
    if (empty_polls == EMPTY_POLLS_PER_NAP) {
        struct device *device = device_of(context->cmd_fd);
        empty_polls = 0;
        if (!device || device_is_lost(device)) {
            /* Each further poll is to say so too. */
            empty_polls = EMPTY_POLLS_PER_NAP - 1;
            errno = EIO;
            return false;
        }
        trace_lull(false);
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000}, NULL);
    }
    return true;
}
