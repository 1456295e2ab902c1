/* mremap, by which registered pages go, or move and take their regions with them. */
#ifndef VERBSIM_REMAPS_H
#define VERBSIM_REMAPS_H

#include <stddef.h>

struct remap {
    char *old;
    size_t old_length;
    size_t length;
    int flags;
    char *target;
};

/* Does what mremap does. The function makes the call itself. */
void *remaps_perform(struct remap remap, void *(*call)(struct remap));

#endif
