/*
 * The heaps of glibc's arenas for threads. One shrinks, or goes, when any chunk of its arena is freed. That may take pages
 * that were freed long before and are still registered.
 */
#ifndef VERBSIM_ARENAS_H
#define VERBSIM_ARENAS_H

/* Watches the chunk's heap if the chunk has registered pages. Returns its arena, or null if that is no thread's. */
const void *arenas_before_free(void *chunk);

/* Tells the agent of the registered pages that the arena's heaps have lost. */
void arenas_after_free(const void *arena);

#endif
