/* For calls inside which glibc may unmap without passing through any symbol: save the pages first, and look afterwards. */
#ifndef VERBSIM_COPIES_H
#define VERBSIM_COPIES_H

#include "pins.h"

/* The bytes are null if the range had no registered page, or there was no memory for them. */
struct copy {
    struct pages pages;
    char *bytes;
};

/* Copies the registered pages of the range. Both calls leave errno alone. */
struct copy copies_make(struct pages range);

/* Has the agent keep those of the pages that have gone since, and frees the copy. */
void copies_settle(struct copy copy);

/* A list of copies. Null is the empty one. */
struct copies;

/* Adds a copy of the range to the list, which is given as a struct copies **. */
void copies_add(struct pages range, void *list);

void copies_settle_all(struct copies *list);

#endif
