/* The nodes of the cluster, by name and by address. The agent is asked about each, and only what is found is kept. */
#ifndef VERBSIM_HOSTS_H
#define VERBSIM_HOSTS_H

#include "node.h"

#include <stdbool.h>

/* It is never freed. The addresses are in the host's byte order. */
struct host {
    char name[MAX_NAME];
    char address_text[INET_ADDRSTRLEN];
    in_addr_t address;
    /* Where its sockets really are, or 0 if that is on a machine whose name does not resolve. */
    in_addr_t real;
};

/* Null if no node has the name, or the agent cannot say. */
const struct host *host_named(const char *name);

/* Returns false if the address may be a node's, and the agent cannot say. Otherwise the host is null if it is none's. */
bool host_at(in_addr_t address, const struct host **host);

/* Whether a real address is that of a node of this cluster on this machine. */
bool host_is_loopback(in_addr_t real);

/* The address that programs know a real one by, which is the same unless it is a node's. */
in_addr_t host_shown(in_addr_t real);

#endif
