/* What the calls that unmap or replace a range of pages have in common. */
#ifndef VERBSIM_UNMAPPING_H
#define VERBSIM_UNMAPPING_H

#include "pins.h"

#include <stddef.h>

/* The least range that has the registered pages of this one. If there are any, the checker hears of the call. */
struct pages unmapping_pinned_part(const void *address, size_t length);

/* Others may go on using shared pages, so the regions get a second mapping of those. Of the rest the agent keeps a copy. */
void unmapping_before(const void *address, size_t length);

/* Linux has chosen an address that was free, so a region there has lost its pages by a call that passed no hook. */
void *unmapping_after_mmap(void *address, size_t length);

#endif
