#include "agent.h"

#include "cancellation.h"
#include "next.h"
#include "node.h"
#include "sockaddr.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* The signal mask of a thread from before its turn, while that lasts. */
static _Thread_local const sigset_t *mask_before_turn;

static atomic_ulong own_ptracer;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

/* A child of fork inherits no choice of a tracer, and no thread that is opening the device. */
static void start_afresh(void) {
    own_ptracer = 0;
    pthread_mutex_init(&opening, NULL);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, start_afresh);
}

/* An abstract address, so its first byte is zero. Returns its length. */
static socklen_t locate_agent(struct sockaddr_un *address) {
    const char *name = this_node()->socket;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, strlen(name) + 1);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
}

/* A message this small is queued whole or not at all, so those of different threads do not mix. */
int agent_send(int socket, uint16_t kind, int32_t value, const void *body, size_t length) {
    DEFER_CANCELLATION;
    struct message message;
    size_t size = offsetof(struct message, body) + length;
    ssize_t sent = 0;
    message.kind = kind;
    message.length = (uint16_t)length;
    message.value = value;
    if (length > 0) {
        memcpy(message.body, body, length);
    }
    do {
        sent = NEXT(send)(socket, &message, size, MSG_NOSIGNAL);
    } while (sent < 0 && errno == EINTR);
    return sent == (ssize_t)size ? 0 : EIO;
}

static int receive_bytes(int socket, void *into, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t got = NEXT(recv)(socket, (char *)into + done, length - done, 0);
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0 || (errno != EINTR && errno != EAGAIN)) {
            return EIO;
        } else if (errno == EAGAIN && mask_before_turn) {
            pthread_sigmask(SIG_SETMASK, mask_before_turn, NULL);
        }
    }
    return 0;
}

/* Only the greeting is longer than a body, and this library has no use for what it says. */
int agent_receive(int socket, struct message *message) {
    int error = receive_bytes(socket, message, offsetof(struct message, body));
    for (; !error && message->length > MAX_BODY; message->length -= MAX_BODY) {
        error = receive_bytes(socket, message->body, MAX_BODY);
    }
    return error ? error : receive_bytes(socket, message->body, message->length);
}

/* The kernel kills a thread that has blocked the signal of its own fault. */
void agent_begin_turn(pthread_mutex_t *lock, sigset_t *own_mask) {
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t deferred;
    sigfillset(&deferred);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
        sigdelset(&deferred, FAULTS[i]);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, own_mask);
    pthread_mutex_lock(lock);
    mask_before_turn = own_mask;
}

void agent_end_turn(pthread_mutex_t *lock, const sigset_t *own_mask) {
    mask_before_turn = NULL;
    pthread_mutex_unlock(lock);
    pthread_sigmask(SIG_SETMASK, own_mask, NULL);
}

/* Waits for an answer whose body, if it is a refusal, says why. */
static int expect_consent(int socket, struct message *answer) {
    if (agent_receive(socket, answer)) {
        return EIO;
    }
    if (answer->value && answer->length) {
        (void)fprintf(stderr, "verbsim: %.*s\n", (int)answer->length, answer->body);
    }
    return answer->value;
}

void agent_report_stopped(void) {
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&reported)) {
        (void)fputs("verbsim: the node's agent has stopped\n", stderr);
    }
}

/* The socket's name ends in the inode of the agent's network namespace. */
static void report_unreachable(void) {
    struct stat namespace;
    const char *last_dash = strrchr(this_node()->socket, '-');
    if (last_dash && NEXT(stat)("/proc/thread-self/ns/net", &namespace) == 0 &&
        namespace.st_ino != NEXT(strtoull)(last_dash + 1, NULL, 10)) {
        (void)fputs("verbsim: this process is in another network namespace than the node's agent\n", stderr);
    } else {
        agent_report_stopped();
    }
}

static int greet(int socket, struct ucred *agent, struct message *greeting) {
    struct sockaddr_un address;
    socklen_t address_length = locate_agent(&address);
    socklen_t size = sizeof *agent;
    int failed = 0;
    do {
        failed = NEXT(connect)(socket, (const struct sockaddr *)&address, address_length);
    } while (failed && errno == EINTR);
    if (failed || getsockopt(socket, SOL_SOCKET, SO_PEERCRED, agent, &size)) {
        report_unreachable();
        return ENODEV;
    }
    int error = expect_consent(socket, greeting);
    return error || agent->uid == geteuid() ? error : EACCES;
}

/* Under Yama only an ancestor may open this process's memory without leave. Elsewhere this just fails. */
static void allow_tracer(unsigned long ptracer) {
    NEXT(prctl)(PR_SET_PTRACER, ptracer, 0UL, 0UL, 0UL);
}

int agent_dial(uint16_t kind, int32_t value, const void *body, size_t length, struct message *answer) {
    DEFER_CANCELLATION;
    struct ucred agent = {0};
    int fd = NEXT(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    int error = greet(fd, &agent, answer);
    if (kind == OPEN_CM) {
        value = (int32_t)socket_inode(fd);
    }
    bool opens_memory = !error && kind == OPEN;
    if (opens_memory) {
        pthread_mutex_lock(&opening);
        allow_tracer((unsigned long)agent.pid);
    }
    error = error ? error : agent_send(fd, kind, value, body, length);
    error = error ? error : expect_consent(fd, answer);
    if (opens_memory) {
        /* Without leave the agent still has /proc/PID/mem open, which is slower. */
        allow_tracer(own_ptracer ? own_ptracer : (unsigned long)agent.pid);
        pthread_mutex_unlock(&opening);
    }
    if (error) {
        NEXT(close)(fd);
    } else if (kind == OPEN || kind == START_CM) {
        /* Turns are taken on these two. Ctrl-C must still end a program whose agent hangs. */
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
    }
    return error ? -error : fd;
}

void agent_complain(const char *why) {
    static _Atomic pid_t complained;
    DEFER_CANCELLATION;
    struct message answer;
    int error = errno;
    if (atomic_exchange(&complained, getpid()) != getpid()) {
        NEXT(close)(agent_dial(COMPLAIN, 0, why, strlen(why), &answer));
    }
    errno = error;
}

bool agent_is_peer(int fd) {
    struct sockaddr_un peer;
    struct sockaddr_un agent;
    socklen_t length = sizeof peer;
    return this_node() && NEXT(getpeername)(fd, (struct sockaddr *)&peer, &length) == 0 &&
           length == locate_agent(&agent) && memcmp(&peer, &agent, length) == 0;
}

void agent_remember_ptracer(unsigned long ptracer) {
    own_ptracer = ptracer;
}
