/* The stand-in for the kernel's device file: a connection to the node's agent for each open descriptor. */
#ifndef VERBSIM_DEVICE_H
#define VERBSIM_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

struct device;

/* Whether the program was started by verbsim exec. If not, every hook passes its call on. */
bool device_configured(void);

/* Connects the descriptor to the agent. This and the other calls that return an int give 0 or an errno. */
int device_attach(int fd);

/* Null unless the descriptor is attached. Safe in a signal handler. */
struct device *device_of(int fd);

/* Returns once the agent has let go of the program's memory. */
void device_detach(struct device *device);

/* Carries out one of the commands that libibverbs writes to the device file. */
int device_command(struct device *device, const void *command, size_t length);

/* Wakes the agent to look at a QP's rings. */
int device_wake(struct device *device, uint32_t qp_number);

/* Whether the agent has asked to be woken for receives too, which on hardware ring no doorbell. */
bool device_wants_receives(struct device *device);

int device_resolve(struct device *device, const uint8_t gid[16], uint8_t mac[6], uint16_t *vlan);

#endif
