/* The stand-in for the kernel's device file: a connection to the node's agent for each open descriptor. */
#ifndef VERBSIM_DEVICE_H
#define VERBSIM_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct device;

/* Whether the program was started by verbsim exec. If not, every hook passes its call on. */
bool device_configured(void);

/* Connects the descriptor to the agent. This and the other calls that return an int give 0 or an errno. */
int device_attach(int fd);

/* Null unless the descriptor is attached. Safe in a signal handler. */
struct device *device_of(int fd);

/* Whether the descriptor is still the device file: dup2 and close_range replace one without passing through close. */
bool device_is_open(struct device *device);

/* Returns once the agent has let go of the program's memory. */
void device_detach(struct device *device);

/* Carries out one of the commands that libibverbs writes to the device file. */
int device_command(struct device *device, const void *command, size_t length);

/* Null unless this process may ring the descriptor's doorbells. It then calls the driver, and device_ring. */
struct device *device_lock(int fd);

/* Tells the agent of the doorbells that the driver has rung since device_lock. */
int device_ring(struct device *device);

/* Receives ring no doorbell on hardware. This tells the agent of them, if it has asked to hear. */
void device_received(struct device *device, uint32_t qp_number);

int device_resolve(struct device *device, const uint8_t gid[16], uint8_t mac[6], uint16_t *vlan);

#endif
