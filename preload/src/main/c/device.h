/* The stand-in for the kernel's device file: a connection to the node's agent for each open descriptor. */
#ifndef VERBSIM_DEVICE_H
#define VERBSIM_DEVICE_H

#include "mailbox.h"
#include "pins.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct device;

/* Opens the device file. Returns the descriptor, or -1 and sets errno. The other calls that return an int give 0 or an errno. */
int device_open(int flags);

/* Null unless the descriptor is attached. Safe in a signal handler. */
struct device *device_of(int fd);

/* Whether the descriptor is still the device file: dup2 and close_range replace one without passing through close. */
bool device_is_open(struct device *device);

/* Returns once the agent has let go of the program's memory. */
void device_detach(struct device *device);

/* Carries out one of the commands that libibverbs writes to the device file. */
int device_command(struct device *device, const void *command, size_t length);

/* Null unless this process may post to the descriptor's queues. */
struct device *device_for_posting(int fd);

/* As that, for a call that may ring a doorbell. The thread then calls the driver, and device_ring. */
struct device *device_lock(int fd);

/* Tells the agent of the doorbells that the driver has rung since device_lock. */
int device_ring(struct device *device);

/* Tells the agent of what the program has stored into the doorbell page by itself. Returns false once the device has gone. */
bool device_pass_on_stores(int fd, uint64_t identity);

/* As device_ring, but if a doorbell was rung it returns only once the agent has heard it. */
int device_ring_and_wait(struct device *device);

/* Receives ring no doorbell on hardware. This tells the agent of them, if it has asked to hear. */
void device_received(struct device *device, uint32_t qp_number);

/* Sends a message that gets no answer, if the descriptor is a device of this process. It leaves errno alone. */
void device_note(int fd, uint16_t kind, int32_t value, const void *body, size_t length);

/* Each is null unless the descriptor is a device of this process. */
struct mailbox *device_mailbox(int fd);

struct wishes *device_wishes(int fd);

/* A number that no other open device has, or has had. */
uint64_t device_identity(int fd);

/* Asks the agent how many nanoseconds the program is to pause. Returns 0 if it cannot be asked. */
int64_t device_ask_pause(int fd, bool polled);

/* Calls the function for the descriptor of each device whose agent runs the checker. */
void devices_traced(void (*visit)(int fd, const void *argument), const void *argument);

/* How many requests this thread has made of the agent. */
unsigned device_requests(void);

/* Whether the agent has gone, or the program has closed the connection to it. */
bool device_is_lost(struct device *device);

/* An agent has gone. The next post to each of its devices is to fail, even if it seemed awake. */
void devices_notice_loss(void);

/* Takes a struct ibv_global_route. */
int device_resolve(struct device *device, const void *route, uint8_t mac[6], uint16_t *vlan);

/* The first device if given null. The list has closed devices too. */
struct device *device_after(struct device *device);

/* Each is null unless the device is open and this process's own. */
struct move *device_move(struct device *device);

struct pins *device_pins(struct device *device);

/* Between these two, no other thread makes a request of the device's agent. See agent_begin_turn. */
void device_begin_turn(struct device *device, sigset_t *own_mask);

void device_end_turn(struct device *device, const sigset_t *own_mask);

/* Sends PAGES_GONE, PAGES_MOVED or PAGES_KEPT, and then counts the pages as pinned no more. */
void device_tell_of_pages(struct device *device, uint16_t kind, struct pages run, uintptr_t address);

#endif
