/*
 * This library makes calls that are cancellation points inside calls that are not, such as ibv_poll_cq and listen, and while
 * it holds locks and descriptors of its own.
 */
#ifndef VERBSIM_CANCELLATION_H
#define VERBSIM_CANCELLATION_H

#include <pthread.h>

static inline int disable_cancellation(void) {
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static inline void restore_cancellation(const int *before) {
    pthread_setcancelstate(*before, NULL);
}

/* The thread is not cancelled from this declaration to the end of its block. */
#define DEFER_CANCELLATION __attribute__((cleanup(restore_cancellation), unused)) int cancel_state = disable_cancellation()

#endif
