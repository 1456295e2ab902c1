/* A file that is cut short, or gets a hole, loses those pages in every mapping. A card would keep the registered ones. */
#ifndef VERBSIM_FILES_H
#define VERBSIM_FILES_H

#include "copies.h"

#include <sys/types.h>

/* Each saves the registered pages that the call would take. The caller settles the copies after the call. */
struct copies *files_before_ftruncate(int fd, off64_t length);

struct copies *files_before_fallocate(int fd, int mode, off64_t offset, off64_t length);

#endif
