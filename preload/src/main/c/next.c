#include "next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

extern struct next __start_verbsim_next[] __attribute__((visibility("hidden")));
extern struct next __stop_verbsim_next[] __attribute__((visibility("hidden")));

/* Another library's constructor may call a hook before ours has run. */
void *look_up_next(struct next *use) {
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool finding_free;
    void *function = use->function;
    bool is_free = !function && strcmp(use->name, "free") == 0;
    if (function || (is_free && finding_free)) {
        return function;
    }
    int error = errno;
    finding_free = finding_free || is_free;
    function = dlsym(RTLD_NEXT, use->name);
    finding_free = finding_free && !is_free;
    use->function = function;
    errno = error;
    return function;
}

/* Later, dlsym would not be safe in a signal handler, and would wipe what the program is about to ask dlerror. */
__attribute__((constructor)) static void look_up_all(void) {
    for (struct next *use = __start_verbsim_next; use < __stop_verbsim_next; use++) {
        look_up_next(use);
    }
}

void *in_library(const char *file, const char *name) {
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) {
        /* A package such as a Python wheel has its own copy, under another name. */
        return dlsym(RTLD_NEXT, name);
    }
    void *symbol = dlsym(library, name);
    NEXT(dlclose)(library);
    return symbol;
}
