/*
 * A program that asks mlx4dv for the address of a doorbell rings it outside any call. So from then on a thread watches the
 * doorbell page.
 */
#include "device.h"
#include "layouts.h"
#include "next.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { OBJECT_QP = 1, OBJECT_CQ = 2, WATCH_INTERVAL_NS = 100000 };

/* How struct mlx4dv_obj begins. A QP and a CQ each begin with their context. */
struct objects {
    struct context **qp;
    void *qp_layout;
    struct context **cq;
};

static void *watch(void *argument) {
    int fd = (int)(intptr_t)argument;
    uint64_t identity = device_identity(fd);
    while (device_pass_on_stores(fd, identity)) {
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = WATCH_INTERVAL_NS}, NULL);
    }
    return NULL;
}

/* The thread takes none of the program's signals. */
static int start_watching(int fd) {
    struct wishes *wishes = device_wishes(fd);
    if (!wishes || atomic_exchange(&wishes->watched, 1)) {
        return 0;
    }
    pthread_t thread = 0;
    sigset_t all;
    sigset_t own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    int error = pthread_create(&thread, NULL, watch, (void *)(intptr_t)fd);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    wishes->watched = !error;
    return error ? error : pthread_detach(thread);
}

EXPORT int mlx4dv_init_obj(struct objects *objects, uint64_t kinds) {
    __typeof__(mlx4dv_init_obj) *next = (__typeof__(mlx4dv_init_obj) *)in_library("libmlx4.so.1", "mlx4dv_init_obj");
    int error = next ? next(objects, kinds) : ENOSYS;
    if (!error && (kinds & OBJECT_QP)) {
        error = start_watching((*objects->qp)->cmd_fd);
    }
    if (!error && (kinds & OBJECT_CQ)) {
        error = start_watching((*objects->cq)->cmd_fd);
    }
    return error;
}
