#include "cm.h"

#include "agent.h"
#include "cancellation.h"
#include "next.h"
#include "sockaddr.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_user_cm.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

struct request {
    struct rdma_ucm_cmd_hdr header;
    union {
        struct rdma_ucm_destroy_id destroy;
        struct rdma_ucm_migrate_id migrate;
        struct {
            struct rdma_ucm_set_option option;
            char value[sizeof(int)];
        };
        char bytes[512];
    };
};

struct __attribute__((packed)) response {
    bool empties_channel;
    bool empties_former;
    uint64_t address;
};

static atomic_bool in_use;
static pthread_mutex_t exchanging = PTHREAD_MUTEX_INITIALIZER;
static int commands = -1;
static ino_t commands_inode;

/* The program may have closed it, and then the number may be that of one of its own files. */
static bool is_connected(void) {
    return commands >= 0 && socket_inode(commands) == commands_inode;
}

/* A child of fork needs a connection of its own, by which the agent knows its process id. */
static void start_afresh(void) {
    if (is_connected()) {
        NEXT(close)(commands);
    }
    commands = -1;
    pthread_mutex_init(&exchanging, NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

int cm_open(int flags) {
    struct message answer;
    int fd = agent_dial(OPEN_CM, 0, NULL, 0, &answer);
    if (fd < 0) {
        errno = -fd;
        return -1;
    }
    in_use = true;
    fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
    fcntl(fd, F_SETFL, flags & O_NONBLOCK);
    return fd;
}

bool cm_is_channel(int fd) {
    int error = errno;
    bool channel = in_use && agent_is_peer(fd);
    errno = error;
    return channel;
}

/* The bytes are read last, since a program may write to a pipe to learn whether they can be read. */
bool cm_is_command(int fd, const void *bytes, size_t length) {
    struct rdma_ucm_cmd_hdr header;
    if (length < sizeof header || length > sizeof(struct request) || !bytes || !cm_is_channel(fd)) {
        return false;
    }
    memcpy(&header, bytes, sizeof header);
    return header.cmd <= UINT8_MAX && header.in + sizeof header == length;
}

static void take_byte(int fd) {
    (void)NEXT(recv)(fd, &(char){0}, 1, MSG_DONTWAIT);
}

static int exchange(int fd, int former, const struct request *request, size_t length) {
    struct message answer;
    struct response response;
    if (!is_connected()) {
        commands = agent_dial(START_CM, 0, NULL, 0, &answer);
        commands_inode = socket_inode(commands);
    }
    if (commands < 0) {
        return -commands;
    }
    if (agent_send(commands, CM_COMMAND, (int32_t)socket_inode(fd), request, length) || agent_receive(commands, &answer)) {
        agent_report_stopped();
        return EIO;
    }
    if (answer.length >= sizeof response) {
        memcpy(&response, answer.body, sizeof response);
        if (response.empties_channel) {
            take_byte(fd);
        }
        if (response.empties_former) {
            take_byte(former);
        }
        if (answer.length > sizeof response) {
            memcpy((void *)(uintptr_t)response.address, answer.body + sizeof response, answer.length - sizeof response);
        }
    }
    return answer.value;
}

static int exchange_in_turn(int fd, int former, const struct request *request, size_t length) {
    DEFER_CANCELLATION;
    sigset_t mask;
    agent_begin_turn(&exchanging, &mask);
    int error = exchange(fd, former, request, length);
    agent_end_turn(&exchanging, &mask);
    return error;
}

/* The wait is in recv, which heeds O_NONBLOCK, signals and cancellation as the kernel's write does. */
static int get_event(int fd, const struct request *request, size_t length) {
    int error = EAGAIN;
    while (error == EAGAIN) {
        if (NEXT(recv)(fd, &(char){0}, 1, MSG_PEEK) < 0 && errno != ECONNRESET) {
            return errno;
        }
        error = exchange_in_turn(fd, -1, request, length);
    }
    return error;
}

/*
 * Another thread may have seen the descriptor readable and be about to get the event, which would then block for good.
 * Here that takes far longer than in Linux, so such a thread gets time, until it turns out that the program has none.
 */
static int destroy_id(int fd, struct request *request, size_t length) {
    enum { PATIENCE_MS = 250 };
    static atomic_bool leaves_events;
    request->destroy.reserved = 1;
    for (int waited = 0; !__libc_single_threaded && !leaves_events; waited++) {
        int error = exchange_in_turn(fd, -1, request, length);
        if (error != EAGAIN) {
            return error;
        }
        leaves_events = waited == PATIENCE_MS;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    request->destroy.reserved = 0;
    return exchange_in_turn(fd, -1, request, length);
}

int cm_command(int fd, const void *command, size_t length) {
    struct request request = {.bytes = {0}};
    int former = -1;
    memcpy(&request, command, length);
    switch (request.header.cmd) {
    case RDMA_USER_CM_CMD_GET_EVENT:
        return get_event(fd, &request, length);
    case RDMA_USER_CM_CMD_DESTROY_ID:
        return destroy_id(fd, &request, length);
    case RDMA_USER_CM_CMD_MIGRATE_ID:
        former = (int)request.migrate.fd;
        request.migrate.fd = (uint32_t)socket_inode(former);
        break;
    case RDMA_USER_CM_CMD_SET_OPTION:
        if (request.option.optlen <= sizeof request.value && request.option.optval) {
            memcpy(request.value, (void *)(uintptr_t)request.option.optval, request.option.optlen);
            length = offsetof(struct request, value) + request.option.optlen;
        }
        break;
    default:
        break;
    }
    return exchange_in_turn(fd, former, &request, length);
}
