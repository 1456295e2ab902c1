#include "next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

void *look_up_next(const char *name) {
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile bool finding_free;
    bool is_free = strcmp(name, "free") == 0;
    if (is_free && finding_free) {
        return NULL;
    }
    int error = errno;
    finding_free = finding_free || is_free;
    void *function = dlsym(RTLD_NEXT, name);
    finding_free = finding_free && !is_free;
    errno = error;
    return function;
}
