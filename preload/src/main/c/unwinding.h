/* The return addresses of a call, at a small part of the cost of backtrace if the same call was made before. */
#ifndef VERBSIM_UNWINDING_H
#define VERBSIM_UNWINDING_H

/* It has room for the frames of this library and of libibverbs. */
enum { MAX_DEPTH = 24 };

/* Returns how many it has found, the innermost first. */
int unwind(void *returns[MAX_DEPTH]);

#endif
