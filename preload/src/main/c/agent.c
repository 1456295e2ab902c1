#include "agent.h"

#include "next.h"

#include <errno.h>
#include <fcntl.h>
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

/* An abstract address, so its first byte is zero. Its name ends in the inode of the agent's network namespace. */
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static socklen_t address_length;
static atomic_ulong own_ptracer;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

/* A child of fork inherits no choice of a tracer, and no thread that is opening the device. */
static void start_afresh(void) {
    own_ptracer = 0;
    pthread_mutex_init(&opening, NULL);
}

/* The name is copied at once, since a program may clear its environment. */
__attribute__((constructor)) static void configure(void) {
    const char *name = getenv("VERBSIM_LOCAL_SOCKET");
    if (name && !address_length && strlen(name) < sizeof address.sun_path - 1) {
        (void)snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
        address_length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name));
        pthread_atfork(NULL, NULL, start_afresh);
    }
}

bool agent_configured(void) {
    /* Another library's constructor may come here before ours has run. */
    if (!address_length) {
        configure();
    }
    return address_length != 0;
}

/* A message this small is queued whole or not at all, so those of different threads do not mix. */
int agent_send(int socket, uint16_t kind, int32_t value, const void *body, size_t length) {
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

/* Only the greeting is longer than a body, and this library has no use for what it says. */
int agent_receive(int socket, struct message *message) {
    int error = receive_bytes(socket, message, offsetof(struct message, body));
    for (; !error && message->length > MAX_BODY; message->length -= MAX_BODY) {
        error = receive_bytes(socket, message->body, MAX_BODY);
    }
    return error ? error : receive_bytes(socket, message->body, message->length);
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

static void report_unreachable(void) {
    struct stat namespace;
    const char *last_dash = strrchr(address.sun_path + 1, '-');
    if (last_dash && NEXT(stat)("/proc/thread-self/ns/net", &namespace) == 0 &&
        namespace.st_ino != strtoull(last_dash + 1, NULL, 10)) {
        (void)fputs("verbsim: this process is in another network namespace than the node's agent\n", stderr);
    } else {
        agent_report_stopped();
    }
}

static int greet(int socket, struct ucred *agent, struct message *greeting) {
    socklen_t size = sizeof *agent;
    int failed = 0;
    do {
        failed = connect(socket, (const struct sockaddr *)&address, address_length);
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
    struct ucred agent = {0};
    int fd = NEXT(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    int error = greet(fd, &agent, answer);
    bool opens_memory = !error && kind == OPEN;
    if (opens_memory) {
        pthread_mutex_lock(&opening);
        allow_tracer((unsigned long)agent.pid);
    }
    error = error ? error : agent_send(fd, kind, value, body, length);
    error = error ? error : expect_consent(fd, answer);
    if (opens_memory) {
        allow_tracer(own_ptracer);
        pthread_mutex_unlock(&opening);
    }
    if (error) {
        NEXT(close)(fd);
    }
    return error ? -error : fd;
}

bool agent_is_peer(int fd) {
    struct sockaddr_un peer;
    socklen_t length = sizeof peer;
    return address_length && getpeername(fd, (struct sockaddr *)&peer, &length) == 0 && length == address_length &&
           memcmp(&peer, &address, length) == 0;
}

void agent_remember_ptracer(unsigned long ptracer) {
    own_ptracer = ptracer;
}
