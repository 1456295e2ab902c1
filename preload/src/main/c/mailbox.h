/*
 * The memory that one context shares with its agent. Doorbells and other notes wait here, so that a post makes no system
 * call while the agent is awake. NoteQueue.java, in the package uverbs, has the same layout.
 */
#ifndef VERBSIM_MAILBOX_H
#define VERBSIM_MAILBOX_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAILBOX_BYTES = 64 << 10, CACHE_LINE = 64 };

/* What the agent has asked for. It stores the three flags itself. */
struct wishes {
    atomic_int receives;
    atomic_int trace;
    atomic_int pauses;
    /* Whether a thread of the library watches the doorbell page. */
    atomic_int watched;
    /* How many more posts, and how many more polls that find something, go by without an AT_VERB. */
    atomic_long until_pause[2];
};

/* Where the pages of an mremap are. The agent has already led their regions to the new address. PageMove.java has the same values. */
enum { NOT_MOVING, AT_OLD_ADDRESS, IN_USE_THERE, UNDER_WAY };

struct move {
    atomic_int state;
    uint64_t from;
    uint64_t to;
    uint64_t length;
};

struct mailbox { // NOLINT(clang-analyzer-optin.performance.Padding): each side writes cache lines of its own.
    struct wishes wishes;
    /* The agent touches it first in each transfer. A program that exec has put in this one's place does not map it. */
    alignas(CACHE_LINE) char guard;
    /* Whether the agent looks for notes unasked, or has been woken to. */
    alignas(CACHE_LINE) atomic_int awake;
    alignas(CACHE_LINE) atomic_uint put;
    alignas(CACHE_LINE) atomic_uint taken;
    /* How often the agent has stored into the program, and whether a thread sleeps until it does so again. */
    alignas(CACHE_LINE) atomic_uint stores;
    atomic_int sleeping;
    struct move move;
    /* A ring of messages as they would be on the socket, each padded to a multiple of 8 bytes. */
    alignas(CACHE_LINE) char notes[MAILBOX_BYTES];
};

/*
 * Maps an empty mailbox in place of the one given, or at a random address if that is null. Returns the descriptor of its
 * file, or a negative errno.
 */
int mailbox_map(struct mailbox **mailbox);

/* Returns false if the mailbox is full. One thread at a time may put. */
bool mailbox_put(struct mailbox *mailbox, uint16_t kind, int32_t value, const void *body, size_t length);

/* Sleeps while the count of stores has the value given. Returns false if the time, less than a second, ran out. It leaves errno alone. */
bool mailbox_await_store(struct mailbox *mailbox, unsigned stores, long most_ns);

#endif
