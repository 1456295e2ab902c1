#include "device.h"

#include "agent.h"
#include "cancellation.h"
#include "doorbells.h"
#include "next.h"
#include "sockaddr.h"
#include "sysfs.h"
#include "trace.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { FREE = -1, RESERVED = -2, ROUTE_LENGTH = 21 };

/* An entry is used again but never freed, so that the list can be searched without a lock. */
struct device {
    struct device *next;
    atomic_int fd;
    int socket;
    ino_t socket_inode;
    pid_t owner;
    pthread_mutex_t exchanging;
    pthread_mutex_t queueing;
    struct doorbells doorbells;
    struct pins pins;
    struct mailbox *mailbox;
};

static _Atomic(struct device *) devices;
static _Thread_local unsigned requests;
static _Thread_local bool rang;
static _Thread_local struct device *turn;

/* After close_range or dup2, the socket's number may be that of one of the program's own files. */
static bool has_socket(const struct device *device) {
    return device->socket >= 0 && socket_inode(device->socket) == device->socket_inode;
}

/*
 * A child must not keep its parent's contexts alive, and cannot use them: they lead into the parent's memory. It also lacks
 * the threads that held their locks.
 */
static void disown_devices(void) {
    DEFER_CANCELLATION;
    for (struct device *device = devices; device; device = device->next) {
        pthread_mutex_init(&device->exchanging, NULL);
        pthread_mutex_init(&device->queueing, NULL);
        pthread_mutex_init(&device->doorbells.ringing, NULL);
        if (device->fd >= 0) {
            if (has_socket(device)) {
                NEXT(close)(device->socket);
            }
            device->socket = -1;
        }
    }
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, disown_devices);
}

/* Does for the agent what only this process can: make a descriptor, take back the events in one, or watch pages. */
static int serve(struct device *device, struct message *request) {
    struct pages pages;
    switch (request->kind) {
    case CONNECT:
        return agent_send(device->socket, ANSWER, agent_dial(JOIN, request->value, NULL, 0, request), NULL, 0);
    case POPULATE:
        memcpy(&pages, request->body, sizeof pages);
        pages = pages_around((void *)pages.start, pages.end - pages.start);
        return agent_send(device->socket, ANSWER, pins_populate(pages, request->value), NULL, 0);
    case COUNT_PINS:
        memcpy(&pages, request->body, sizeof pages);
        pins_count(&device->pins, pages_around((void *)pages.start, pages.end - pages.start), request->value);
        return 0;
    case UNMAP:
        memcpy(&pages, request->body, sizeof pages);
        NEXT(munmap)((void *)pages.start, pages.end - pages.start);
        return 0;
    default: {
        ssize_t unread = NEXT(recv)(request->value, request->body, MAX_BODY, MSG_DONTWAIT);
        return agent_send(device->socket, ANSWER, 0, request->body, unread > 0 ? (size_t)unread : 0);
    }
    }
}

static void complain(const struct device *device) {
    agent_complain(device->owner == getpid() ? "the program has closed a descriptor of verbsim's library, so its context is gone"
                                             : "a child of fork cannot use its parent's context, and must open the device itself");
}

void device_begin_turn(struct device *device, sigset_t *own_mask) {
    agent_begin_turn(&device->exchanging, own_mask);
    turn = device;
}

void device_end_turn(struct device *device, const sigset_t *own_mask) {
    turn = NULL;
    agent_end_turn(&device->exchanging, own_mask);
}

static int exchange(struct device *device, uint16_t kind, const void *body, size_t length, struct message *answer) {
    DEFER_CANCELLATION;
    sigset_t mask;
    requests++;
    if (device->owner != getpid() || !has_socket(device)) {
        complain(device);
        return device->owner == getpid() ? EBADF : EACCES;
    }
    bool own_turn = turn != device;
    if (own_turn) {
        agent_begin_turn(&device->exchanging, &mask);
    }
    int error = agent_send(device->socket, kind, 0, body, length);
    while (!error && !(error = agent_receive(device->socket, answer)) && answer->kind != DONE) {
        error = serve(device, answer);
    }
    if (kind == PAGES_GONE || kind == PAGES_MOVED || kind == PAGES_KEPT) {
        pins_forget(&device->pins, *(const struct pages *)body);
    } else if (kind == CLOSE) {
        pins_forget_all(&device->pins);
    }
    if (own_turn) {
        agent_end_turn(&device->exchanging, &mask);
    }
    if (error) {
        device->mailbox->awake = 0;
        agent_report_stopped();
    }
    return error ? error : answer->value;
}

static struct device *reserve(void) {
    struct device *device;
    for (device = devices; device; device = device->next) {
        if (atomic_compare_exchange_strong(&device->fd, &(int){FREE}, RESERVED)) {
            return device;
        }
    }
    device = calloc(1, sizeof *device);
    if (device) {
        device->fd = RESERVED;
        while (!atomic_compare_exchange_weak(&devices, &device->next, device)) {
        }
    }
    return device;
}

static int attach(int fd) {
    struct message answer;
    struct device *device = reserve();
    if (!device) {
        return ENOMEM;
    }
    int file = mailbox_map(&device->mailbox);
    if (file < 0) {
        device->fd = FREE;
        return -file;
    }
    uint64_t address = (uintptr_t)device->mailbox;
    device->owner = getpid();
    pins_forget_all(&device->pins);
    int socket = agent_dial(OPEN, file, &address, sizeof address, &answer);
    NEXT(close)(file);
    device->socket = socket;
    device->socket_inode = socket_inode(socket);
    device->fd = socket < 0 ? FREE : fd;
    return socket < 0 ? -socket : 0;
}

int device_open(int flags) {
    DEFER_CANCELLATION;
    int fd = NEXT(open)(DEVICE_STAND_IN, O_RDWR | (flags & O_CLOEXEC));
    struct device *stale = device_of(fd);
    if (stale) {
        device_detach(stale);
    }
    int error = fd < 0 ? errno : attach(fd);
    if (!error) {
        return fd;
    }
    if (fd >= 0) {
        NEXT(close)(fd);
    }
    errno = error;
    return -1;
}

struct device *device_of(int fd) {
    struct device *device = fd < 0 ? NULL : devices;
    while (device && device->fd != fd) {
        device = device->next;
    }
    return device;
}

bool device_is_open(struct device *device) {
    struct stat status;
    if (device->doorbells.page) {
        return doorbells_behind(&device->doorbells, device->fd);
    }
    return NEXT(fstat)(device->fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

void device_detach(struct device *device) {
    DEFER_CANCELLATION;
    struct message answer;
    int socket = device->socket;
    /* A child of vfork shares this memory with the owner, whose device stays open. */
    if (device->owner != getpid() && socket >= 0) {
        return;
    }
    doorbells_unmap(&device->doorbells);
    if (has_socket(device)) {
        exchange(device, CLOSE, NULL, 0, &answer);
        NEXT(close)(socket);
    }
    device->fd = FREE;
}

/* libibverbs checks that it has opened a character device, then writes its first command, and then maps the page. */
static int map_doorbells(struct device *device) {
    DEFER_CANCELLATION;
    struct message answer;
    int error = exchange(device, LIST_DOORBELLS, NULL, 0, &answer);
    return error ? error : doorbells_map(&device->doorbells, device->fd, answer.body, answer.length);
}

int device_command(struct device *device, const void *command, size_t length) {
    struct message answer;
    uint64_t response;
    if (length > MAX_BODY) {
        return EINVAL;
    }
    int error = device->doorbells.page ? 0 : map_doorbells(device);
    error = error ? error : exchange(device, COMMAND, command, length, &answer);
    if (!error && answer.length > 0) {
        /* Every command that has a response gives its address right after the 8-byte header. */
        memcpy(&response, (const char *)command + 8, sizeof response);
        memcpy((void *)(uintptr_t)response, answer.body, answer.length);
    }
    return error;
}

static int send_note(struct device *device, uint16_t kind, int32_t value, const void *body, size_t length) {
    if (!has_socket(device)) {
        complain(device);
        return EIO;
    }
    return agent_send(device->socket, kind, value, body, length);
}

static int queue_note(struct device *device, uint16_t kind, int32_t value, const void *body, size_t length) {
    struct mailbox *mailbox = device->mailbox;
    while (!mailbox_put(mailbox, kind, value, body, length)) {
        struct message answer;
        if (exchange(device, CATCH_UP, NULL, 0, &answer)) {
            return EIO;
        }
    }
    /* The agent clears the flag and then looks once more, so one of the two sees the other. */
    if (mailbox->awake) {
        return 0;
    }
    mailbox->awake = 1;
    int error = send_note(device, WAKE, 0, NULL, 0);
    if (error) {
        mailbox->awake = 0;
    }
    return error;
}

/* A signal handler that has interrupted a note sends its own by the socket. */
static int note(struct device *device, uint16_t kind, int32_t value, const void *body, size_t length) {
    static _Thread_local volatile bool noting;
    if (noting) {
        return send_note(device, kind, value, body, length);
    }
    noting = true;
    pthread_mutex_lock(&device->queueing);
    int error = queue_note(device, kind, value, body, length);
    pthread_mutex_unlock(&device->queueing);
    noting = false;
    return error;
}

static int ring(void *device, int32_t offset, const void *word, size_t length) {
    rang = true;
    return note(device, DOORBELL, offset, word, length);
}

/* A child of fork shares the page, where its stores would overwrite its parent's. */
struct device *device_for_posting(int fd) {
    struct device *device = device_of(fd);
    if (!device || !device->doorbells.page) {
        return NULL;
    }
    if (device->socket < 0) {
        complain(device);
        return NULL;
    }
    return device;
}

struct device *device_lock(int fd) {
    struct device *device = device_for_posting(fd);
    if (device) {
        doorbells_lock(&device->doorbells);
    }
    return device;
}

/* A word that has been taken may have overwritten one that the program stored by itself. */
int device_ring(struct device *device) {
    rang = false;
    int error = doorbells_ring(&device->doorbells, ring, device);
    if (!error && rang && device->mailbox->wishes.watched) {
        error = send_note(device, LOOK_AT_QPS, 0, NULL, 0);
    }
    doorbells_unlock(&device->doorbells);
    return error;
}

/* The lock keeps the page mapped, and the device the same. */
bool device_pass_on_stores(int fd, uint64_t identity) {
    struct device *device = device_of(fd);
    if (!device) {
        return false;
    }
    doorbells_lock(&device->doorbells);
    if (!device->doorbells.page || device->socket_inode != identity) {
        doorbells_unlock(&device->doorbells);
        return false;
    }
    return !device_ring(device);
}

int device_ring_and_wait(struct device *device) {
    struct message answer;
    bool rung = doorbells_rung(&device->doorbells);
    int error = device_ring(device);
    return error || !rung ? error : exchange(device, CATCH_UP, NULL, 0, &answer);
}

void device_received(struct device *device, uint32_t qp_number) {
    /* The agent sets the flag and then reads the rings, so one of the two sees the other. */
    atomic_thread_fence(memory_order_seq_cst);
    if (device->mailbox->wishes.receives && has_socket(device)) {
        agent_send(device->socket, RECEIVED, (int32_t)qp_number, NULL, 0);
    }
}

void device_note(int fd, uint16_t kind, int32_t value, const void *body, size_t length) {
    struct device *device = device_of(fd);
    int error = errno;
    if (device && device->socket >= 0) {
        note(device, kind, value, body, length);
    }
    errno = error;
}

struct mailbox *device_mailbox(int fd) {
    struct device *device = device_of(fd);
    return device && device->socket >= 0 ? device->mailbox : NULL;
}

struct wishes *device_wishes(int fd) {
    struct mailbox *mailbox = device_mailbox(fd);
    return mailbox ? &mailbox->wishes : NULL;
}

uint64_t device_identity(int fd) {
    struct device *device = device_of(fd);
    return device ? device->socket_inode : 0;
}

int64_t device_ask_pause(int fd, bool polled) {
    struct device *device = device_of(fd);
    struct message answer;
    int64_t pause_and_skip[2];
    if (!device || exchange(device, AT_VERB, &polled, 1, &answer)) {
        return 0;
    }
    memcpy(pause_and_skip, answer.body, sizeof pause_and_skip);
    device->mailbox->wishes.until_pause[polled] = pause_and_skip[1];
    return pause_and_skip[0];
}

void devices_traced(void (*visit)(int fd, const void *argument), const void *argument) {
    for (struct device *device = devices; device; device = device->next) {
        int fd = device->fd;
        if (fd >= 0 && device->socket >= 0 && device->mailbox->wishes.trace) {
            visit(fd, argument);
        }
    }
}

unsigned device_requests(void) {
    return requests;
}

/* Without this the agent takes the end of the process for a kill. */
__attribute__((destructor)) static void announce_exit(void) {
    trace_lull(true);
    for (struct device *device = devices; device; device = device->next) {
        if (device->fd >= 0 && has_socket(device)) {
            agent_send(device->socket, EXITING, 0, NULL, 0);
        }
    }
}

bool device_is_lost(struct device *device) {
    struct pollfd socket = {.fd = device->socket, .events = POLLRDHUP};
    if (!has_socket(device)) {
        return true;
    }
    bool stopped = NEXT(poll)(&socket, 1, 0) == 1;
    if (stopped) {
        device->mailbox->awake = 0;
        agent_report_stopped();
    }
    return stopped;
}

void devices_notice_loss(void) {
    for (struct device *device = devices; device; device = device->next) {
        if (device->fd >= 0) {
            device_is_lost(device);
        }
    }
}

int device_resolve(struct device *device, const void *route, uint8_t mac[6], uint16_t *vlan) {
    struct message answer;
    int error = exchange(device, RESOLVE, route, ROUTE_LENGTH, &answer);
    if (!error) {
        memcpy(mac, answer.body, 6);
        memcpy(vlan, answer.body + 6, sizeof *vlan);
    }
    return error;
}

struct device *device_after(struct device *device) {
    return device ? device->next : devices;
}

struct pins *device_pins(struct device *device) {
    return device->fd < 0 || device->socket < 0 ? NULL : &device->pins;
}

struct move *device_move(struct device *device) {
    return device_pins(device) ? &device->mailbox->move : NULL;
}

void device_tell_of_pages(struct device *device, uint16_t kind, struct pages run, uintptr_t address) {
    struct message answer;
    struct {
        struct pages run;
        uintptr_t address;
    } news = {run, address};
    exchange(device, kind, &news, sizeof news, &answer);
}
