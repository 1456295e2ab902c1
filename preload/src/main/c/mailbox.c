#include "mailbox.h"

#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The seal keeps the agent from faulting on a file that has been cut short. */
int mailbox_map(struct mailbox **mailbox) {
    void *mapped = MAP_FAILED;
    int file = memfd_create("verbsim-mailbox", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) {
        return -errno;
    }
    if (ftruncate(file, sizeof **mailbox) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0) {
        mapped = NEXT(mmap)(*mailbox ? *mailbox : mappings_random_address(), sizeof **mailbox, PROT_READ | PROT_WRITE,
                            MAP_SHARED | (*mailbox ? MAP_FIXED : 0), file, 0);
    }
    if (mapped == MAP_FAILED) {
        int error = errno;
        NEXT(close)(file);
        return -error;
    }
    *mailbox = mapped;
    return file;
}

bool mailbox_put(struct mailbox *mailbox, int32_t offset, const void *word, size_t length) {
    unsigned put = atomic_load_explicit(&mailbox->put, memory_order_relaxed);
    if (put - mailbox->taken >= MAILBOX_DOORBELLS) {
        return false;
    }
    struct rung *rung = &mailbox->doorbells[put % MAILBOX_DOORBELLS];
    rung->offset = (uint32_t)offset;
    rung->length = (uint32_t)length;
    memcpy(rung->word, word, length);
    mailbox->put = put + 1;
    return true;
}
