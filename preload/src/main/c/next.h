/* The functions that this library hooks, as the next library has them. Its own calls use these, and so pass no hook. */
#ifndef VERBSIM_NEXT_H
#define VERBSIM_NEXT_H

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

#define HOOKED(each) each(open) each(open64) each(stat) each(stat64) each(write) each(close) each(socket)
#define DECLARE_NEXT(name) extern __typeof__(name) *_Atomic next_##name;
#define NEXT(name) (next_##name ? next_##name : (look_up_next(), next_##name))

HOOKED(DECLARE_NEXT)

void look_up_next(void);

#endif
