#include "sources.h"

#include "agent.h"
#include "device.h"
#include "mappings.h"
#include "next.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A source has a digest for each of so many slices, so that a report can say where it has changed. */
enum { SLICES = 8, BUCKETS = 4096, CHUNK = 1 << 16, LANES = 4, BLOCK_ENTRIES = 1024, SMALLEST_PAGE = 4096 };

/* One SGE of a send, or a send that has no source. */
struct source {
    TAILQ_ENTRY(source) in_bucket;
    LIST_ENTRY(source) in_list;
    struct sender sender;
    uint64_t serial;
    uint64_t wr_id;
    uint64_t address;
    uint32_t length;
    bool signaled;
    bool recent;
    uint64_t digests[SLICES];
};

/* The sends of the QPs whose numbers fall here, oldest first. */
static struct bucket {
    TAILQ_HEAD(sources, source) sources;
    long signaled;
} buckets[BUCKETS];

static LIST_HEAD(, source) recent, spare;
static uint64_t serial;
static atomic_long outstanding;

/* Nothing under this lock allocates, or it could wait for an allocator that is itself waiting in the hook of munmap. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Known once the thread has posted. The process's own id would lead to no memory once its first thread has ended. */
static _Thread_local __attribute__((tls_model("initial-exec"))) pid_t own_thread;

static void start_afresh(void) {
    own_thread = 0;
    pthread_mutex_init(&lock, NULL);
    if (outstanding) {
        memset(buckets, 0, sizeof buckets);
    }
    LIST_INIT(&recent);
    LIST_INIT(&spare);
    outstanding = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    return state ^ (state >> 32);
}

static uint64_t digest(uint64_t state, const char *bytes, size_t length) {
    uint64_t lanes[LANES] = {state};
    uint64_t words[LANES];
    for (size_t done = 0; done < length; done += sizeof words) {
        if (length - done >= sizeof words) {
            memcpy(words, bytes + done, sizeof words);
        } else {
            memset(words, 0, sizeof words);
            memcpy(words, bytes + done, length - done);
        }
        for (int i = 0; i < LANES; i++) {
            lanes[i] = mix(lanes[i], words[i]);
        }
    }
    return mix(mix(mix(lanes[0], lanes[1] + 1), lanes[2] + 2), lanes[3] + 3);
}

static size_t least(size_t one, size_t other) {
    return one < other ? one : other;
}

static size_t slice_length(const struct source *source) {
    return ((size_t)source->length + SLICES - 1) / SLICES;
}

/* The latest bytes that were read. They serve only until the lock is let go. */
static struct {
    uintptr_t start;
    size_t length;
    char bytes[CHUNK];
} window;

static void unlock(void) {
    window.length = 0;
    pthread_mutex_unlock(&lock);
}

/*
 * The kernel does the reading, since a faulty program may have posted any address. Short sources often lie side by side, so a
 * read goes on to the end of its page if more are to follow. Null if the bytes cannot be read.
 */
static const char *bytes_at(uintptr_t address, size_t length, bool more_follow) {
    static bool warned;
    if (address < window.start || length > window.length || address - window.start > window.length - length) {
        size_t rest_of_page = SMALLEST_PAGE - (address % SMALLEST_PAGE);
        struct iovec from = {(void *)address, more_follow && length < rest_of_page ? rest_of_page : length};
        long thread = own_thread ? own_thread : gettid();
        long got = NEXT(syscall)(SYS_process_vm_readv, thread, &(struct iovec){window.bytes, from.iov_len}, 1L, &from, 1L, 0L);
        if (got < 0 && errno != EFAULT && !warned) {
            warned = true;
            perror("verbsim: the checker cannot watch the sources of sends: process_vm_readv");
        }
        window.start = address;
        window.length = got < 0 ? 0 : (size_t)got;
    }
    return length <= window.length ? window.bytes + (address - window.start) : NULL;
}

static bool take_digests(const struct source *source, uint64_t digests[SLICES], bool more_follow) {
    size_t slice = slice_length(source);
    memset(digests, 0, SLICES * sizeof *digests);
    for (size_t done = 0; done < source->length; done += CHUNK) {
        size_t length = least(CHUNK, source->length - done);
        const char *bytes = bytes_at(source->address + done, length, more_follow);
        if (!bytes) {
            return false;
        }
        for (size_t at = 0, step = 0; at < length; at += step) {
            step = least(length - at, slice - ((done + at) % slice));
            digests[(done + at) / slice] = digest(digests[(done + at) / slice], bytes + at, step);
        }
    }
    return true;
}

/* A source is reported once. */
static void check(struct source *source) {
    uint64_t now[SLICES];
    if (!take_digests(source, now, true) || source->length == 0 || memcmp(now, source->digests, sizeof now) == 0) {
        return;
    }
    size_t first = 0;
    size_t last = SLICES - 1;
    while (now[first] == source->digests[first]) {
        first++;
    }
    while (now[last] == source->digests[last]) {
        last--;
    }
    uint64_t changed[] = {source->serial, source->address + (first * slice_length(source)),
                          source->address + least(source->length, (last + 1) * slice_length(source))};
    device_note(source->sender.fd, CHANGED, 0, changed, sizeof changed);
    source->length = 0;
}

static struct bucket *bucket_of(struct sender sender) {
    struct bucket *bucket = &buckets[sender.qp % BUCKETS];
    if (TAILQ_EMPTY(&bucket->sources)) {
        TAILQ_INIT(&bucket->sources);
    }
    return bucket;
}

static bool belongs(const struct source *source, struct sender sender) {
    return source->sender.fd == sender.fd && source->sender.qp == sender.qp;
}

static void add(struct source entry) {
    if (LIST_EMPTY(&spare)) {
        struct source *block = mappings_allocate(BLOCK_ENTRIES * sizeof *block);
        for (int i = 0; block && i < BLOCK_ENTRIES; i++) {
            LIST_INSERT_HEAD(&spare, &block[i], in_list);
        }
    }
    struct source *source = LIST_FIRST(&spare);
    if (!source) {
        return;
    }
    LIST_REMOVE(source, in_list);
    *source = entry;
    source->length = take_digests(source, source->digests, false) ? source->length : 0;
    source->recent = true;
    LIST_INSERT_HEAD(&recent, source, in_list);
    struct bucket *bucket = bucket_of(entry.sender);
    TAILQ_INSERT_TAIL(&bucket->sources, source, in_bucket);
    bucket->signaled += source->signaled;
    outstanding++;
}

static void forget(struct bucket *bucket, struct source *source) {
    TAILQ_REMOVE(&bucket->sources, source, in_bucket);
    bucket->signaled -= source->signaled;
    if (source->recent) {
        LIST_REMOVE(source, in_list);
    }
    LIST_INSERT_HEAD(&spare, source, in_list);
    outstanding--;
}

static void finish_through(struct sender sender, uint64_t last) {
    struct bucket *bucket = bucket_of(sender);
    for (struct source *source = TAILQ_FIRST(&bucket->sources), *next = NULL; source && source->serial <= last; source = next) {
        next = TAILQ_NEXT(source, in_bucket);
        if (belongs(source, sender)) {
            check(source);
            forget(bucket, source);
        }
    }
}

bool sources_exist(void) {
    return outstanding > 0;
}

uint64_t sources_add(struct sender sender, const struct request *request, int sge_count) {
    bool sends_data = request->opcode <= SEND_WITH_IMM || request->opcode == SEND_WITH_INV;
    int count = sends_data && !(request->send_flags & SEND_INLINE) ? sge_count : 0;
    own_thread = own_thread ? own_thread : gettid();
    pthread_mutex_lock(&lock);
    struct source entry = {.sender = sender, .serial = ++serial, .wr_id = request->wr_id, .signaled = request->send_flags & SEND_SIGNALED};
    for (int i = 0; i == 0 || i < count; i++) {
        entry.address = count ? request->sg_list[i].address : 0;
        entry.length = count ? request->sg_list[i].length : 0;
        add(entry);
    }
    unlock();
    return entry.serial;
}

void sources_take_back(struct sender sender, uint32_t count) {
    pthread_mutex_lock(&lock);
    struct bucket *bucket = bucket_of(sender);
    uint64_t latest = 0;
    for (struct source *source = TAILQ_LAST(&bucket->sources, sources), *before = NULL; source; source = before) {
        before = TAILQ_PREV(source, sources, in_bucket);
        if (belongs(source, sender)) {
            if (source->serial != latest && count-- == 0) {
                break;
            }
            latest = source->serial;
            forget(bucket, source);
        }
    }
    unlock();
}

/* If no send with the wr_id has asked for a completion, the QP signals them all. */
void sources_complete(struct sender sender, uint64_t wr_id) {
    pthread_mutex_lock(&lock);
    struct bucket *bucket = bucket_of(sender);
    uint64_t last = 0;
    for (struct source *source = TAILQ_FIRST(&bucket->sources); source; source = TAILQ_NEXT(source, in_bucket)) {
        if (belongs(source, sender) && source->wr_id == wr_id) {
            last = source->signaled || !last ? source->serial : last;
            if (source->signaled || !bucket->signaled) {
                break;
            }
        }
    }
    finish_through(sender, last);
    unlock();
}

void sources_end(struct sender sender) {
    pthread_mutex_lock(&lock);
    finish_through(sender, serial);
    unlock();
}

void sources_check_recent(void) {
    pthread_mutex_lock(&lock);
    for (struct source *source = LIST_FIRST(&recent); source; source = LIST_NEXT(source, in_list)) {
        source->recent = false;
        check(source);
    }
    LIST_INIT(&recent);
    unlock();
}

void sources_look_at_recent(void) {
    pthread_mutex_lock(&lock);
    for (struct source *source = LIST_FIRST(&recent); source; source = LIST_NEXT(source, in_list)) {
        check(source);
    }
    unlock();
}
