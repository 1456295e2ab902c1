/* Finds the registered pages in a range, over all devices, and tells their agents when the program loses them. */
#ifndef VERBSIM_LOSSES_H
#define VERBSIM_LOSSES_H

#include "pins.h"

/* The first run of pages at or above the address that some device holds. It is empty if there is none. */
struct pages devices_next_pinned(uintptr_t address);

/* The least range that has all the registered pages of this one. */
struct pages devices_pinned_part(struct pages range);

/*
 * Has the agent keep what is registered of these pages, for the regions that hold them. Their bytes are at the source,
 * which is the range itself if they have yet to go, and 0 if they are not known.
 */
void devices_lose_pages(struct pages range, uintptr_t source);

/*
 * As that, for those of the pages that glibc has just given back. Another thread may already have got some of them anew and
 * registered them. Those are resident, and are left alone.
 */
void devices_lose_absent_pages(struct pages range, uintptr_t source);

/* Maps what is registered of these pages a second time, for the regions that hold them. They are of one shared mapping. */
void devices_keep_pages(struct pages range);

/* The pages are about to be at another address, to which their regions follow them. */
void devices_move_pages(struct pages range, uintptr_t target);

#endif
