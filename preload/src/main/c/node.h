/* The node that this process is on, as verbsim exec has described it in the environment. */
#ifndef VERBSIM_NODE_H
#define VERBSIM_NODE_H

#include <netinet/in.h>
#include <stdbool.h>

enum { MAX_NAME = 64 };

/* The nodes' addresses lie in 10.0.0.0/16, and a cluster has this many loopback addresses for them. */
enum { NETWORK = 10 << 24, PREFIX_LENGTH = 16, LOOPBACK_BLOCK = 1 << 15 };

/* The addresses are in the host's byte order. */
struct node {
    char name[MAX_NAME];
    in_addr_t address;
    /* Where its sockets are really bound. */
    in_addr_t loopback;
    /* Whether it has a network namespace to itself, in which other nodes reach it by a real address. */
    bool alone;
    /* The abstract socket of its agent. */
    char socket[MAX_NAME];
    /* The directory that has its files of /sys, /dev and /proc. */
    char tree[512];
};

/* Null if the program was not started by verbsim exec. Then every hook passes its call on. */
const struct node *this_node(void);

#endif
