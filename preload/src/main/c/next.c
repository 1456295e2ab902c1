#include "next.h"

#include <dlfcn.h>

#define DEFINE(name) __typeof__(name) *_Atomic next_##name;
#define LOOK_UP(name) next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);

HOOKED(DEFINE)

/* Done at load, since the first write may come from a signal handler. */
__attribute__((constructor)) void look_up_next(void) {
    HOOKED(LOOK_UP)
}
