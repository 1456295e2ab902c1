#include "unmapping.h"

#include "losses.h"
#include "mappings.h"
#include "trace.h"

#include <sys/mman.h>
#include <unistd.h>

struct pages unmapping_pinned_part(const void *address, size_t length) {
    bool valid = pins_exist() && (uintptr_t)address % (uintptr_t)getpagesize() == 0;
    struct pages pages = valid ? devices_pinned_part(pages_around(address, length)) : (struct pages){0, 0};
    if (pages.start < pages.end) {
        trace_unmapping();
    }
    return pages;
}

void unmapping_before(const void *address, size_t length) {
    struct pages pages = unmapping_pinned_part(address, length);
    if (pages.start < pages.end) {
        mappings_visit_shared(pages, devices_keep_pages);
        devices_lose_pages(pages, pages.start);
    }
}

void *unmapping_after_mmap(void *address, size_t length) {
    if (address != MAP_FAILED && pins_exist()) {
        devices_lose_pages(pages_around(address, length), 0);
    }
    return address;
}
