/*
 * How several nodes listen on one TCP port. The first keeps the wildcard, so that localhost and other machines reach it.
 * The others are bound to their loopback addresses, which Linux prefers. Each listener is marked with its node, so that
 * the first does not answer for a node that has none.
 */
#ifndef VERBSIM_LISTENERS_H
#define VERBSIM_LISTENERS_H

#include "sockaddr.h"

/* Whether the socket is one of TCP that IPv4 can reach. */
bool is_tcp(int fd);

/* The loopback address of the node whose listener would take a connection there. It is 0 if no node's would. */
in_addr_t listener_node(in_addr_t loopback, in_port_t port);

/* As bind, for a wildcard or this node's loopback address. */
int listener_bind(int fd, union address address);

/* As listen. */
int listener_start(int fd, int backlog);

#endif
