/* verbsim run reads a program's output from a pipe, for which libc would keep it back until the program ends. */
#include "next.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((constructor)) static void flush_each_line(void) {
    struct stat output;
    const char *pipe = getenv("VERBSIM_OUTPUT_PIPE");
    if (pipe && NEXT(fstat)(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode) &&
        output.st_ino == NEXT(strtoull)(pipe, NULL, 10)) {
        (void)setvbuf(stdout, NULL, _IOLBF, 0);
    }
}
