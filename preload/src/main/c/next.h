/* The functions that this library hooks, as the next library has them. Its own calls use these, and so pass no hook. */
#ifndef VERBSIM_NEXT_H
#define VERBSIM_NEXT_H

#include <stdatomic.h>

#define EXPORT __attribute__((visibility("default")))

/* Each use looks its function up once, and remembers it. */
#define NEXT(name)                                                                                                     \
    ({                                                                                                                 \
        static void *_Atomic found;                                                                                    \
        (__typeof__(name) *)(found ? found : (found = look_up_next(#name)));                                           \
    })

/*
 * For a function that a signal handler may be the first to call, where dlsym is not safe. It defines next_NAME(), which
 * returns the function, and has it looked up at load.
 */
#define EARLY_NEXT(name)                                                                                               \
    static __typeof__(name) *next_##name(void) {                                                                       \
        return NEXT(name);                                                                                             \
    }                                                                                                                  \
    __attribute__((constructor)) static void look_up_##name(void) {                                                    \
        next_##name();                                                                                                 \
    }

/* Null for free, if it is dlsym that calls it in the course of looking for free. */
void *look_up_next(const char *name);

#endif
