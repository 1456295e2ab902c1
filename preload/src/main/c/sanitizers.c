/* The allocator of a sanitizer makes its own system calls, but offers a hook. The names are allocator_interface.h's. */
#include "losses.h"

#include <stddef.h>

/* A longer chunk has a mapping of its own, which goes before anything else can get its address. From DefaultSizeClassMap. */
enum { MAX_POOLED_BYTES = 1 << 17 };

__attribute__((weak, visibility("default"))) int __sanitizer_install_malloc_and_free_hooks(
    void (*on_malloc)(const volatile void *, size_t), void (*on_free)(const volatile void *));
__attribute__((weak, visibility("default"))) int __sanitizer_get_ownership(const volatile void *chunk);
__attribute__((weak, visibility("default"))) size_t __sanitizer_get_allocated_size(const volatile void *chunk);

/* A hook for free alone is refused. */
static void after_malloc(const volatile void *chunk, size_t length) {
    (void)chunk;
    (void)length;
}

static void before_free(const volatile void *chunk) {
    size_t length = pins_exist() && __sanitizer_get_ownership(chunk) ? __sanitizer_get_allocated_size(chunk) : 0;
    if (length > MAX_POOLED_BYTES) {
        struct pages pages = pages_around((const void *)chunk, length);
        devices_lose_pages(pages, pages.start);
    }
}

__attribute__((constructor)) static void watch_sanitizer(void) {
    if (__sanitizer_install_malloc_and_free_hooks && __sanitizer_get_ownership && __sanitizer_get_allocated_size) {
        __sanitizer_install_malloc_and_free_hooks(after_malloc, before_free);
    }
}
