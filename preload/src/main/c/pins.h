/*
 * How many regions of one context hold each page. The agent says what to count, and the hooks of munmap and free read it
 * without a lock, so that they trouble the agent only about registered memory.
 */
#ifndef VERBSIM_PINS_H
#define VERBSIM_PINS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { PINS_ADDRESS_BITS = 48 };

#define PINS_END ((uintptr_t)1 << PINS_ADDRESS_BITS)

/* From start up to end. Both are at the borders of pages. */
struct pages {
    uintptr_t start;
    uintptr_t end;
};

/* It starts out zeroed. One thread at a time may change it, and its memory is never unmapped. */
struct pins {
    atomic_uint *_Atomic *_Atomic leaves;
};

/* The pages that have any byte of the range. */
struct pages pages_around(const void *address, uintptr_t length);

/* The pages that lie wholly above the new end of a heap. */
struct pages pages_above(const void *heap_end, const void *old_heap_end);

/* Whether any context of the process holds any page. */
bool pins_exist(void);

/* Whether the process has ever registered memory that begins in a shared mapping. */
bool pins_ever_shared(void);

/* Adds 1 or -1 to the count of each page. */
void pins_count(struct pins *pins, struct pages range, int change);

/* The first run of pinned pages in the range, which is at most 1 GiB long. It is empty if there is none. */
struct pages pins_first_run(struct pins *pins, struct pages range);

void pins_forget(struct pins *pins, struct pages range);

void pins_forget_all(struct pins *pins);

/* Does what Linux does before it pins: checks the rights, and faults the pages in. Returns 0 or EFAULT. */
int pins_populate(struct pages range, bool write);

#endif
