/* The loader unmaps a library, and any that only it needed, without passing through a symbol. */
#include "copies.h"
#include "next.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

/* The program itself has no name, and stays. */
static int save_segments(struct dl_phdr_info *library, size_t size, void *saved) {
    (void)size;
    for (int i = 0; library->dlpi_name[0] && i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &library->dlpi_phdr[i];
        if (header->p_type == PT_LOAD) {
            copies_add(pages_around((void *)(library->dlpi_addr + header->p_vaddr), header->p_memsz), saved);
        }
    }
    return 0;
}

EXPORT int dlclose(void *library) {
    struct copies *saved = NULL;
    if (pins_exist()) {
        dl_iterate_phdr(save_segments, (void *)&saved);
    }
    int result = NEXT(dlclose)(library);
    copies_settle_all(saved);
    return result;
}
