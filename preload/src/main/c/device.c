/* The conversation with the agent. Protocol.java, in the agent's package uverbs, describes its messages. */
#include "device.h"

#include "doorbells.h"
#include "next.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

enum { GREETING = 1, DONE, CONNECT, RECALL, OPEN = 16, JOIN, COMMAND, ANSWER, DOORBELL, RESOLVE, CLOSE, LIST_DOORBELLS };
enum { MAX_BODY = 4096, FREE = -1, RESERVED = -2, RECEIVES_POSTED = 0xff8 };

struct message {
    uint16_t kind;
    uint16_t length;
    int32_t value;
    char body[MAX_BODY];
};

/* An entry is used again but never freed, so that the list can be searched without a lock. */
struct device {
    struct device *next;
    atomic_int fd;
    int socket;
    ino_t socket_inode;
    pid_t owner;
    pthread_mutex_t exchanging;
    struct doorbells doorbells;
    /* The agent stores here. */
    atomic_int wants_receives;
};

static _Atomic(struct device *) devices;
static char socket_name[64];

static ino_t inode_of(int socket) {
    struct stat status;
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

/* After close_range or dup2, the socket's number may be that of one of the program's own files. */
static bool has_socket(const struct device *device) {
    return device->socket >= 0 && inode_of(device->socket) == device->socket_inode;
}

/* A child must not keep its parent's contexts alive, and cannot use them: they lead into the parent's memory. */
static void disown_devices(void) {
    for (struct device *device = devices; device; device = device->next) {
        if (device->fd >= 0) {
            if (has_socket(device)) {
                NEXT(close)(device->socket);
            }
            device->socket = -1;
        }
    }
}

/* The name is copied at once, since a program may clear its environment. */
__attribute__((constructor)) static void configure(void) {
    const char *name = getenv("VERBSIM_LOCAL_SOCKET");
    if (name && !socket_name[0]) {
        snprintf(socket_name, sizeof socket_name, "%s", name);
        pthread_atfork(NULL, NULL, disown_devices);
    }
}

bool device_configured(void) {
    /* Another library's constructor may come here before ours has run. */
    if (!socket_name[0]) {
        configure();
    }
    return socket_name[0];
}

/* A message this small is queued whole or not at all, so those of different threads do not mix. */
static int transmit(int socket, uint16_t kind, int32_t value, const void *body, size_t length) {
    struct message message;
    size_t size = offsetof(struct message, body) + length;
    ssize_t sent;
    message.kind = kind;
    message.length = (uint16_t)length;
    message.value = value;
    if (length > 0) {
        memcpy(message.body, body, length);
    }
    do {
        sent = send(socket, &message, size, MSG_NOSIGNAL);
    } while (sent < 0 && errno == EINTR);
    return sent == (ssize_t)size ? 0 : EIO;
}

static int receive_bytes(int socket, void *into, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = recv(socket, (char *)into + done, length - done, 0);
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0 || errno != EINTR) {
            return EIO;
        }
    }
    return 0;
}

static int receive(int socket, struct message *message) {
    if (receive_bytes(socket, message, offsetof(struct message, body)) || message->length > MAX_BODY) {
        return EIO;
    }
    return receive_bytes(socket, message->body, message->length);
}

/* Waits for an answer whose body, if it is a refusal, says why. */
static int expect_consent(int socket) {
    struct message answer;
    if (receive(socket, &answer)) {
        return EIO;
    }
    if (answer.value && answer.length) {
        fprintf(stderr, "verbsim: %.*s\n", (int)answer.length, answer.body);
    }
    return answer.value;
}

static int greet(int socket, const struct sockaddr_un *address, socklen_t length) {
    struct ucred agent;
    socklen_t size = sizeof agent;
    int failed;
    do {
        failed = connect(socket, (const struct sockaddr *)address, length);
    } while (failed && errno == EINTR);
    if (failed || getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &agent, &size)) {
        fputs("verbsim: the node's agent has stopped\n", stderr);
        return ENODEV;
    }
    int error = expect_consent(socket);
    if (error || agent.uid != geteuid()) {
        return error ? error : EACCES;
    }
    /* Under Yama only an ancestor may open this process's memory without leave. Elsewhere this just fails. */
    prctl(PR_SET_PTRACER, (unsigned long)agent.pid, 0UL, 0UL, 0UL);
    return 0;
}

/* Makes a connection and says what it is for. Returns its descriptor, or a negative errno. */
static int dial(uint16_t kind, int32_t value, const void *body, size_t length) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t name_length = strlen(socket_name);
    int fd = NEXT(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    memcpy(address.sun_path + 1, socket_name, name_length);
    int error = greet(fd, &address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + name_length));
    error = error ? error : transmit(fd, kind, value, body, length);
    error = error ? error : expect_consent(fd);
    if (error) {
        NEXT(close)(fd);
    }
    return error ? -error : fd;
}

/* Does for the agent what only this process can: make a descriptor, or take back the events that wait in one. */
static int serve(int socket, struct message *request) {
    if (request->kind == CONNECT) {
        return transmit(socket, ANSWER, dial(JOIN, request->value, NULL, 0), NULL, 0);
    }
    ssize_t unread = recv(request->value, request->body, MAX_BODY, MSG_DONTWAIT);
    return transmit(socket, ANSWER, 0, request->body, unread > 0 ? (size_t)unread : 0);
}

static int exchange(struct device *device, uint16_t kind, const void *body, size_t length, struct message *answer) {
    int cancellable;
    if (device->owner != getpid()) {
        return EACCES;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    pthread_mutex_lock(&device->exchanging);
    int error = transmit(device->socket, kind, 0, body, length);
    while (!error && !(error = receive(device->socket, answer)) && answer->kind != DONE) {
        error = serve(device->socket, answer);
    }
    pthread_mutex_unlock(&device->exchanging);
    pthread_setcancelstate(cancellable, NULL);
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

int device_attach(int fd) {
    struct device *device = reserve();
    if (!device) {
        return ENOMEM;
    }
    uint64_t flag = (uintptr_t)&device->wants_receives;
    device->wants_receives = 0;
    device->owner = getpid();
    pthread_mutex_init(&device->exchanging, NULL);
    int socket = dial(OPEN, 0, &flag, sizeof flag);
    device->socket = socket;
    device->socket_inode = inode_of(socket);
    device->fd = socket < 0 ? FREE : fd;
    return socket < 0 ? -socket : 0;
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
    return fstat(device->fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

void device_detach(struct device *device) {
    struct message answer;
    int socket = device->socket;
    /* A child of vfork shares this memory with the owner, whose device stays open. */
    if (device->owner != getpid() && socket >= 0) {
        return;
    }
    if (has_socket(device)) {
        exchange(device, CLOSE, NULL, 0, &answer);
        NEXT(close)(socket);
    }
    doorbells_unmap(&device->doorbells);
    device->fd = FREE;
}

/* libibverbs checks that it has opened a character device, then writes its first command, and then maps the page. */
static int map_doorbells(struct device *device) {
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

static int ring(int socket, int32_t offset, const void *word, size_t length) {
    return transmit(socket, DOORBELL, offset, word, length);
}

/* A child of fork shares the page, where its stores would overwrite its parent's. */
struct device *device_lock(int fd) {
    struct device *device = device_of(fd);
    if (!device || device->socket < 0 || !device->doorbells.page) {
        return NULL;
    }
    doorbells_lock(&device->doorbells);
    return device;
}

int device_ring(struct device *device) {
    return doorbells_ring(&device->doorbells, ring, device->socket);
}

void device_received(struct device *device, uint32_t qp_number) {
    uint32_t word = htobe32(qp_number);
    /* The agent sets the flag and then reads the rings, so one of the two sees the other. */
    atomic_thread_fence(memory_order_seq_cst);
    if (device->wants_receives) {
        ring(device->socket, RECEIVES_POSTED, &word, sizeof word);
    }
}

int device_resolve(struct device *device, const uint8_t gid[16], uint8_t mac[6], uint16_t *vlan) {
    struct message answer;
    int error = exchange(device, RESOLVE, gid, 16, &answer);
    if (!error) {
        memcpy(mac, answer.body, 6);
        memcpy(vlan, answer.body + 6, sizeof *vlan);
    }
    return error;
}
