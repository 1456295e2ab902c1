/* The loader unmaps a library, and any that only it needed, without passing through a symbol. */
#include "copies.h"
#include "next.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

struct segment {
    struct segment *next;
    struct copy copy;
};

/* The program itself has no name, and stays. */
static int save_segments(struct dl_phdr_info *library, size_t size, void *argument) {
    struct segment **saved = argument;
    (void)size;
    for (int i = 0; library->dlpi_name[0] && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &library->dlpi_phdr[i];
        if (header->p_type == PT_LOAD) {
            struct copy copy = copies_make(pages_around((void *)(library->dlpi_addr + header->p_vaddr), header->p_memsz));
            struct segment *segment = copy.bytes ? malloc(sizeof *segment) : NULL;
            if (segment) {
                *segment = (struct segment){*saved, copy};
                *saved = segment;
            } else {
                copies_settle(copy);
            }
        }
    }
    return 0;
}

EXPORT int dlclose(void *library) {
    struct segment *saved = NULL;
    if (pins_exist()) {
        dl_iterate_phdr(save_segments, (void *)&saved);
    }
    int result = NEXT(dlclose)(library);
    while (saved) {
        struct segment *next = saved->next;
        copies_settle(saved->copy);
        free(saved);
        saved = next;
    }
    return result;
}
