/* Connections to the node's agent. Protocol.java, in the package runtime.local, describes their messages. */
#ifndef VERBSIM_AGENT_H
#define VERBSIM_AGENT_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GREETING = 1, DONE, CONNECT, RECALL, POPULATE, COUNT_PINS, UNMAP };
enum { OPEN = 16, JOIN, COMMAND, ANSWER, DOORBELL, RESOLVE, CLOSE, LIST_DOORBELLS, READ_SYSFS, PAGES_GONE, PAGES_MOVED };
enum { OPEN_CM = 27, START_CM, CM_COMMAND, FIND_HOST, CATCH_UP, RECEIVED };
enum { DRIVER_REFUSED = 33, FAILURE_POLLED, DESTROYED, EXITING, COMPLAIN };
enum { FRAME = 38, POSTED, UNPOSTED, POLLED, CHANGED, HEARD, FREED, CALLED, AT_VERB, WAKE, PAGES_KEPT, LOOK_AT_QPS };
enum { MAX_BODY = 4096 };

struct message {
    uint16_t kind;
    uint16_t length;
    int32_t value;
    char body[MAX_BODY];
};

/*
 * Makes a connection and says what it is for. Returns its descriptor, or a negative errno. The value of an OPEN_CM is
 * filled in.
 */
int agent_dial(uint16_t kind, int32_t value, const void *body, size_t length, struct message *answer);

/* This and the next return 0 or EIO. */
int agent_send(int socket, uint16_t kind, int32_t value, const void *body, size_t length);

int agent_receive(int socket, struct message *message);

/*
 * Takes the lock of a connection, for a request and its answer. In Linux they are one system call, so the thread's signals wait
 * until the turn ends, unless the agent stays silent for a second. The caller defers cancellation, and keeps the room for its mask.
 */
void agent_begin_turn(pthread_mutex_t *lock, sigset_t *own_mask);

void agent_end_turn(pthread_mutex_t *lock, const sigset_t *own_mask);

/* Whether the descriptor is a connection that agent_dial made. */
bool agent_is_peer(int fd);

/* Tells the agent why this library has refused a call, for verbsim explain. Only the first of a process is passed on. */
void agent_complain(const char *why);

/* Says so on standard error, once. */
void agent_report_stopped(void);

/* The program has chosen who may trace it, which agent_dial then changes only for a moment. */
void agent_remember_ptracer(unsigned long ptracer);

#endif
