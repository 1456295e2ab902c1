/* What follows each poll of a CQ. */
#ifndef VERBSIM_POLLS_H
#define VERBSIM_POLLS_H

#include "layouts.h"

#include <stdbool.h>

/* Yields or naps if many polls have been empty. Returns false and sets errno if no completion will ever come. */
bool after_poll(const struct context *context, bool found);

#endif
