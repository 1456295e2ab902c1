/*
 * The doorbell page of one context. A store there wakes nobody, and the next one overwrites it. So one thread at a time
 * is in a call of the driver that may ring, and after the call the words that it stored are taken out.
 */
#ifndef VERBSIM_DOORBELLS_H
#define VERBSIM_DOORBELLS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MAX_DOORBELLS = 8 };

struct doorbell {
    uint16_t offset;
    uint16_t length;
};

/* It starts out zeroed, and is used again after doorbells_unmap. */
struct doorbells {
    char *_Atomic page;
    ino_t inode;
    pthread_mutex_t ringing;
    size_t count;
    struct doorbell list[MAX_DOORBELLS];
};

/* Passes on one doorbell, and returns 0 or an errno. */
typedef int ring_fn(void *owner, int32_t offset, const void *word, size_t length);

/* Puts a file of one page in the descriptor's place, so that the driver maps the same page. Returns 0 or an errno. */
int doorbells_map(struct doorbells *doorbells, int fd, const void *list, size_t size);

/* Whether the descriptor is still that file. */
bool doorbells_behind(const struct doorbells *doorbells, int fd);

void doorbells_unmap(struct doorbells *doorbells);

void doorbells_lock(struct doorbells *doorbells);

void doorbells_unlock(struct doorbells *doorbells);

/* Whether a word has been stored since the lock was taken. */
bool doorbells_rung(const struct doorbells *doorbells);

/* Passes on the words stored since the lock was taken. Returns 0 or an errno. */
int doorbells_ring(struct doorbells *doorbells, ring_fn *ring, void *owner);

#endif
