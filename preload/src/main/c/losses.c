#include "losses.h"

#include "agent.h"
#include "cancellation.h"
#include "device.h"
#include "mappings.h"

#include <errno.h>

/* Moves on to the device's next run of pinned pages before the end. A child of fork has none. */
static bool next_run(struct device *device, struct pages *run, uintptr_t end) {
    struct pins *pins = device_pins(device);
    if (!pins) {
        return false;
    }
    *run = pins_first_run(pins, (struct pages){run->end, end});
    return run->start < run->end;
}

struct pages devices_next_pinned(uintptr_t address) {
    struct pages first = {0, 0};
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        struct pages run = {0, address};
        if (next_run(device, &run, PINS_END) && (first.end == 0 || run.start < first.start)) {
            first = run;
        }
    }
    return first;
}

struct pages devices_pinned_part(struct pages range) {
    struct pages part = {range.end, range.start};
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        for (struct pages run = {0, range.start}; next_run(device, &run, range.end);) {
            part.start = run.start < part.start ? run.start : part.start;
            part.end = run.end > part.end ? run.end : part.end;
        }
    }
    return part.start < part.end ? part : (struct pages){0, 0};
}

/* Tells each device of each run of its pages in the range. The address goes with the start of the range. */
static void tell_of_pages(uint16_t kind, struct pages range, uintptr_t address) {
    int error = errno;
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        for (struct pages run = {0, range.start}; next_run(device, &run, range.end);) {
            uintptr_t other = address ? address + (run.start - range.start) : 0;
            if (kind == PAGES_KEPT) {
                other = (uintptr_t)mappings_duplicate(run);
            }
            if (other || kind != PAGES_KEPT) {
                device_tell_of_pages(device, kind, run, other);
            }
        }
    }
    errno = error;
}

void devices_lose_pages(struct pages range, uintptr_t source) {
    tell_of_pages(PAGES_GONE, range, source);
}

/* Returns where the pages stop being absent. No region is registered between the look and the news. */
static uintptr_t tell_while_absent(struct device *device, struct pages pages, uintptr_t source) {
    DEFER_CANCELLATION;
    sigset_t mask;
    struct pages run = {pages.start, pages.start};
    device_begin_turn(device, &mask);
    for (bool absent = true; absent && run.end < pages.end;) {
        size_t length = mappings_absent_or_not(run.end, pages.end, &absent);
        run.end += absent ? length : 0;
    }
    if (run.start < run.end) {
        device_tell_of_pages(device, PAGES_GONE, run, source);
    }
    device_end_turn(device, &mask);
    return run.end;
}

void devices_lose_absent_pages(struct pages range, uintptr_t source) {
    int error = errno;
    for (struct device *device = device_after(NULL); device; device = device_after(device)) {
        for (struct pages run = {0, range.start}; next_run(device, &run, range.end);) {
            for (uintptr_t page = run.start; page < run.end;) {
                bool absent = false;
                size_t length = mappings_absent_or_not(page, run.end, &absent);
                page = absent ? tell_while_absent(device, (struct pages){page, run.end}, source ? source + (page - range.start) : 0)
                              : page + length;
            }
        }
    }
    errno = error;
}

void devices_keep_pages(struct pages range) {
    tell_of_pages(PAGES_KEPT, range, 0);
}

void devices_move_pages(struct pages range, uintptr_t target) {
    tell_of_pages(PAGES_MOVED, range, target);
}
