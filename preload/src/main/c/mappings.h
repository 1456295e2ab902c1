/* What only the kernel knows of this process's mappings. These calls leave errno alone. */
#ifndef VERBSIM_MAPPINGS_H
#define VERBSIM_MAPPINGS_H

#include "pins.h"

#include <stdbool.h>
#include <stddef.h>

bool mappings_is_shared(void *page);

/* Visits each shared mapping's part of the range, if the range begins or ends in one. */
void mappings_visit_shared(struct pages range, void (*visit)(struct pages part));

/* The length of the System V segment that is attached at the address, or 0. */
size_t mappings_segment_length(const void *address);

#endif
