/* The network interface that has the node's address. The machine's own interfaces are listed after it. */
#ifndef VERBSIM_INTERFACE_H
#define VERBSIM_INTERFACE_H

#include <net/ethernet.h>
#include <net/if.h>

#define INTERFACE_NAME "rdma0"

enum { INTERFACE_INDEX = 999, INTERFACE_MTU = 9000, INTERFACE_FLAGS = IFF_UP | IFF_BROADCAST | IFF_RUNNING | IFF_MULTICAST };

struct ether_addr interface_mac(void);

#endif
