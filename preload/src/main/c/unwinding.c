#include "unwinding.h"

#include "next.h"

#include <execinfo.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unwind.h>

enum { SITE_BITS = 6, WAYS = 4 };

/* A stack that was unwound, and where in it each return address lay. While all still lie there, the call is the same. */
struct trail {
    const void *innermost;
    int count;
    void *const *slots[MAX_DEPTH];
    void *returns[MAX_DEPTH];
};

/* The latest trails that began at some places in the stacks. */
static struct site {
    atomic_bool busy;
    unsigned made;
    struct trail trails[WAYS];
} sites[1 << SITE_BITS];

/* glibc loads the unwinder for backtrace. To link it would force this machine's copy on programs that bring their own. */
static __typeof__(_Unwind_Backtrace) *_Atomic walk;
static __typeof__(_Unwind_GetIP) *_Atomic get_ip;
static __typeof__(_Unwind_GetCFA) *_Atomic get_cfa;

static bool find_unwinder(void) {
    static const char library[] = "libgcc_s.so.1";
    void *first = NULL;
    if (!walk && backtrace(&first, 1)) {
        get_ip = (__typeof__(_Unwind_GetIP) *)in_library(library, "_Unwind_GetIP");
        get_cfa = (__typeof__(_Unwind_GetCFA) *)in_library(library, "_Unwind_GetCFA");
        walk = (__typeof__(_Unwind_Backtrace) *)in_library(library, "_Unwind_Backtrace");
    }
    return walk;
}

/* On x86, a call leaves its return address just below the caller's frame. Elsewhere no trail ever holds. */
static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct trail *trail = argument;
    void *const *slot = (void *const *)get_cfa(context) - 1;
    void *address = (void *)get_ip(context);
    if (address && (const void *)slot > trail->innermost) {
        trail->slots[trail->count] = slot;
        trail->returns[trail->count++] = address;
    }
    return trail->count < MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* It goes from the inside out, and so reads only frames that exist. */
static bool holds(const struct trail *trail, const void *innermost) {
    int same = 0;
    while (trail->innermost == innermost && same < trail->count && *trail->slots[same] == trail->returns[same]) {
        same++;
    }
    return same > 0 && same == trail->count;
}

__attribute__((noinline)) int unwind(void *returns[MAX_DEPTH]) {
    const void *innermost = __builtin_frame_address(0);
    struct site *site = &sites[(uintptr_t)innermost * 0x9e3779b97f4a7c15U >> (64 - SITE_BITS)];
    if (!find_unwinder() || atomic_exchange(&site->busy, true)) {
        return backtrace(returns, MAX_DEPTH);
    }
    struct trail *trail = site->trails;
    while (trail < site->trails + WAYS && !holds(trail, innermost)) {
        trail++;
    }
    if (trail == site->trails + WAYS) {
        trail = &site->trails[site->made++ % WAYS];
        *trail = (struct trail){.innermost = innermost};
        walk(add_frame, trail);
    }
    int count = trail->count;
    memcpy((void *)returns, (const void *)trail->returns, count * sizeof *returns);
    atomic_store_explicit(&site->busy, false, memory_order_release);
    return count;
}
