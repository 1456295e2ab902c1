#include "trace.h"

#include "agent.h"
#include "cancellation.h"
#include "device.h"
#include "losses.h"
#include "next.h"
#include "sources.h"
#include "stacks.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* No device takes more SGEs, or a longer chain, so a driver refuses the rest without looking at it. */
enum { MAX_SGES = 128, MAX_CHAIN = 1 << 16, NS_PER_SECOND = 1000000000 };

/* Trace.java reads this and the next. Its SGEs follow it. */
struct post {
    uint64_t serial;
    uint64_t wr_id;
    uint64_t remote_address;
    uint32_t key;
    uint32_t opcode;
    uint32_t flags;
    int32_t stack;
    uint32_t queue;
    uint32_t sge_count;
};

struct polled {
    uint64_t wr_id;
    uint32_t qp;
    uint16_t status;
    uint16_t opcode;
};

/* Entries that go to the agent in as few notes as will hold them. */
struct batch {
    int fd;
    uint16_t kind;
    int32_t value;
    size_t length;
    char body[MAX_BODY];
};

/* The unwinder frees memory, and a signal handler may read a pipe, and neither is to come back in here. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    bool inside;
    int error;
} thread;

static bool enter(void) {
    if (thread.inside) {
        return false;
    }
    thread.inside = true;
    thread.error = errno;
    return true;
}

static void leave(void) {
    errno = thread.error;
    thread.inside = false;
}

/* An initializer would clear the body. */
static void begin(struct batch *batch, int fd, uint16_t kind, int32_t value) {
    batch->fd = fd;
    batch->kind = kind;
    batch->value = value;
    batch->length = 0;
}

static void flush(struct batch *batch) {
    if (batch->length > 0) {
        device_note(batch->fd, batch->kind, batch->value, batch->body, batch->length);
    }
    batch->length = 0;
}

static char *extend(struct batch *batch, size_t length) {
    if (batch->length + length > sizeof batch->body) {
        flush(batch);
    }
    batch->length += length;
    return batch->body + batch->length - length;
}

bool trace_wanted(int fd) {
    const struct wishes *wishes = device_wishes(fd);
    return wishes && wishes->trace;
}

void trace_pause(int fd, bool polled) {
    struct wishes *wishes = device_wishes(fd);
    if (wishes && wishes->pauses && wishes->until_pause[polled]-- <= 0) {
        DEFER_CANCELLATION;
        int error = errno;
        int64_t pause = device_ask_pause(fd, polled);
        struct timespec left = {pause / NS_PER_SECOND, pause % NS_PER_SECOND};
        while (pause > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) {
        }
        errno = error;
    }
}

static uint32_t key_of(const struct request *request) {
    switch (request->opcode) {
    case COMPARE_SWAP:
    case FETCH_ADD:
        return request->atomic_rkey;
    case LOCAL_INV:
        return request->invalidate_rkey;
    case BIND_WINDOW:
        return request->bind_rkey;
    case WRITE:
    case WRITE_WITH_IMM:
    case READ:
        return request->rkey;
    default:
        return 0;
    }
}

static void add_post(struct batch *batch, struct chain chain, const struct request *request, int32_t stack) {
    bool sends = chain.kind == SEND_QUEUE;
    bool has_data = !sends || (request->opcode != LOCAL_INV && request->opcode != BIND_WINDOW);
    int count = has_data && request->sg_list && request->num_sge > 0 && request->num_sge <= MAX_SGES ? request->num_sge : 0;
    struct post post = {.wr_id = request->wr_id, .stack = stack, .queue = chain.kind, .sge_count = (uint32_t)count};
    if (sends) {
        post.serial = sources_add((struct sender){chain.fd, chain.number}, request, count);
        post.key = key_of(request);
        post.remote_address = post.key ? request->remote_address : 0;
        post.opcode = request->opcode;
        post.flags = request->send_flags;
    }
    char *entry = mempcpy(extend(batch, sizeof post + (count * sizeof(struct sge))), &post, sizeof post);
    if (count > 0) {
        memcpy(entry, request->sg_list, count * sizeof(struct sge));
    }
}

void trace_post(struct chain chain) {
    if (trace_wanted(chain.fd) && enter()) {
        struct batch batch;
        begin(&batch, chain.fd, POSTED, (int32_t)chain.number);
        int32_t stack = stack_of_call(chain.fd);
        const struct request *request = chain.first;
        for (int i = 0; request && i < MAX_CHAIN; i++, request = request->next) {
            add_post(&batch, chain, request, stack);
        }
        flush(&batch);
        leave();
    }
}

void trace_refusal(struct chain chain, const struct request *refused) {
    if (trace_wanted(chain.fd) && enter()) {
        uint32_t count = 0;
        const struct request *request = chain.first;
        for (int i = 0; request && i < MAX_CHAIN; i++, request = request->next) {
            count += count > 0 || request == refused;
        }
        if (chain.kind == SEND_QUEUE) {
            sources_take_back((struct sender){chain.fd, chain.number}, count);
        }
        device_note(chain.fd, UNPOSTED, (int32_t)chain.number, (uint32_t[]){chain.kind, count}, 2 * sizeof count);
        leave();
    }
}

/* The argument is the device that needs no telling, if there is one. */
static void tell_of_news(int fd, const void *informed) {
    if (!informed || fd != *(const int *)informed) {
        device_note(fd, HEARD, 0, NULL, 0);
    }
}

/* A source that has changed by now has done so before the program could know that its message had arrived. */
static void on_news(const int *informed) {
    if (sources_exist()) {
        sources_check_recent();
        devices_traced(tell_of_news, informed);
    }
}

void trace_polled(int fd, const struct completion *completions, int count) {
    if (count <= 0 || !trace_wanted(fd) || !enter()) {
        return;
    }
    struct batch batch;
    begin(&batch, fd, POLLED, 0);
    bool news = false;
    for (const struct completion *each = completions; each < completions + count; each++) {
        struct sender sender = {fd, each->qp_num};
        if (each->status) {
            sources_end(sender);
        } else if (!(each->opcode & WC_RECV)) {
            sources_complete(sender, each->wr_id);
        }
        news = news || (!each->status && ((each->opcode & WC_RECV) || (each->opcode >= WC_READ && each->opcode <= WC_FETCH_ADD)));
    }
    if (news) {
        on_news(&fd);
    }
    for (const struct completion *each = completions; each < completions + count; each++) {
        struct polled polled = {each->wr_id, each->qp_num, (uint16_t)each->status, each->status ? 0 : (uint16_t)each->opcode};
        memcpy(extend(&batch, sizeof polled), &polled, sizeof polled);
    }
    flush(&batch);
    leave();
}

void trace_end(const struct qp *qp) {
    if (trace_wanted(qp->context->cmd_fd) && enter()) {
        sources_end((struct sender){qp->context->cmd_fd, qp->qp_num});
        leave();
    }
}

static void tell_of_call(int fd, const void *unused) {
    (void)unused;
    device_note(fd, CALLED, stack_of_call(fd), NULL, 0);
}

void trace_command(int fd) {
    if (trace_wanted(fd) && enter()) {
        tell_of_call(fd, NULL);
        leave();
    }
}

void trace_unmapping(void) {
    if (enter()) {
        devices_traced(tell_of_call, NULL);
        leave();
    }
}

static void tell_of_free(int fd, const void *argument) {
    const uint64_t *range = argument;
    struct pages pinned = devices_pinned_part(pages_around((void *)(uintptr_t)range[0], range[1] - range[0]));
    if (pinned.start < pinned.end) {
        device_note(fd, FREED, stack_of_call(fd), range, 2 * sizeof *range);
    }
}

void trace_free(const void *chunk, size_t length) {
    if (enter()) {
        devices_traced(tell_of_free, (uint64_t[]){(uintptr_t)chunk, (uintptr_t)chunk + length});
        leave();
    }
}

void trace_news(void) {
    if (sources_exist() && enter()) {
        on_news(NULL);
        leave();
    }
}

/* A look reads every source, so a waiting program gets only a few in a second. */
void trace_lull(bool ending) {
    enum { LOOKS_PER_SECOND = 4 };
    static atomic_long latest;
    struct timespec now;
    if (sources_exist() && enter()) {
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        long tick = (now.tv_sec * LOOKS_PER_SECOND) + (now.tv_nsec / (NS_PER_SECOND / LOOKS_PER_SECOND));
        if (atomic_exchange(&latest, tick) != tick || ending) {
            sources_look_at_recent();
        }
        leave();
    }
}

ssize_t trace_input(int fd, ssize_t got) {
    struct stat status;
    if (got >= 0 && sources_exist() && enter()) {
        if (NEXT(fstat)(fd, &status) == 0 &&
            (S_ISFIFO(status.st_mode) || (S_ISSOCK(status.st_mode) && !agent_is_peer(fd)))) {
            on_news(NULL);
        }
        leave();
    }
    return got;
}
