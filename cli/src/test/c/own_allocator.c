/* Linked into a program, it takes the place of glibc's allocator. It never uses memory twice. */
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

enum { ALIGNMENT = 16, HEAP_BYTES = 64 << 20 };

static _Alignas(ALIGNMENT) char heap[HEAP_BYTES];
static atomic_size_t used;

void *malloc(size_t length) {
    size_t start = atomic_fetch_add(&used, (length / ALIGNMENT + 1) * ALIGNMENT);
    return start + length < HEAP_BYTES ? heap + start : NULL;
}

void free(void *chunk) {
    (void)chunk;
}

void *calloc(size_t count, size_t length) {
    return malloc((count * length) + 1);
}

/* The old chunk lies below the new one, so all that is copied is in the heap. */
void *realloc(void *chunk, size_t length) {
    void *longer = malloc(length + 1);
    return chunk && longer ? memmove(longer, chunk, length) : longer;
}
