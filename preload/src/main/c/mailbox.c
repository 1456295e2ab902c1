#include "mailbox.h"

#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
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

static void copy_in(struct mailbox *mailbox, unsigned position, const char *bytes, size_t length) {
    size_t start = position % MAILBOX_BYTES;
    size_t first = length < MAILBOX_BYTES - start ? length : MAILBOX_BYTES - start;
    memcpy(mailbox->notes + start, bytes, first);
    memcpy(mailbox->notes, bytes + first, length - first);
}

bool mailbox_put(struct mailbox *mailbox, uint16_t kind, int32_t value, const void *body, size_t length) {
    struct {
        uint16_t kind;
        uint16_t length;
        int32_t value;
    } header = {kind, (uint16_t)length, value};
    unsigned put = atomic_load_explicit(&mailbox->put, memory_order_relaxed);
    unsigned size = (unsigned)((sizeof header + length + sizeof header - 1) & -sizeof header);
    if (put - mailbox->taken > MAILBOX_BYTES - size) {
        return false;
    }
    copy_in(mailbox, put, (const char *)&header, sizeof header);
    if (length > 0) {
        copy_in(mailbox, put + sizeof header, body, length);
    }
    mailbox->put = put + size;
    return true;
}

/* The agent counts a store and then reads the flag, so one of the two sees the other. */
bool mailbox_await_store(struct mailbox *mailbox, unsigned stores, long most_ns) {
    int error = errno;
    mailbox->sleeping = 1;
    bool timed_out = NEXT(syscall)(SYS_futex, &mailbox->stores, FUTEX_WAIT, stores, &(struct timespec){.tv_nsec = most_ns}) && errno == ETIMEDOUT;
    errno = error;
    return !timed_out;
}
