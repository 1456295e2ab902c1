/* What only the kernel knows of this process's mappings.  */
#ifndef VERBSIM_MAPPINGS_H
#define VERBSIM_MAPPINGS_H

#include "pins.h"

#include <stdbool.h>
#include <stddef.h>

/* A hint for mmap, far from every hole that the program has made and may fill again. Linux's own choice may not be random. */
void *mappings_random_address(void);

/* Zeroed memory at such an address, backed on first use. Null if there is none. */
void *mappings_allocate(size_t length);

/* Maps part of a shared mapping a second time, at such an address. Null if that fails. */
void *mappings_duplicate(struct pages part);

/*
 * Says whether the first page is absent, and returns the length of a run of pages that are alike in that. A page that was
 * written a moment ago is resident, unless it has been unmapped or dropped since.
 */
size_t mappings_absent_or_not(uintptr_t start, uintptr_t end, bool *lost);

/* This and the calls after it leave errno alone. */
bool mappings_is_shared(void *page);

/* Where the first page of the range is that mlock holds, or else its end. */
uintptr_t mappings_first_locked(struct pages range);

/* Visits each shared mapping's part of the range, if the range begins or ends in one. */
void mappings_visit_shared(struct pages range, void (*visit)(struct pages part));

/* Visits the pages at which files with this inode number are mapped, from one offset up to another. */
void mappings_visit_file(uint64_t inode, uint64_t from, uint64_t to, void (*visit)(struct pages part, void *argument), void *argument);

/* The length of the System V segment that is attached at the address, or 0. */
size_t mappings_segment_length(const void *address);

#endif
