/* Tells the agent where the program has made a call, for the checker's reports. */
#ifndef VERBSIM_STACKS_H
#define VERBSIM_STACKS_H

#include <stdint.h>

/* The number by which the device's agent knows the stack of the current call. It takes the loader's locks. */
int32_t stack_of_call(int fd);

#endif
