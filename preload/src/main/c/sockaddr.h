/* The IPv4 address in a socket address, which may be the mapped form of IPv6. Both are in the host's byte order. */
#ifndef VERBSIM_SOCKADDR_H
#define VERBSIM_SOCKADDR_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* INADDR_NONE if there is none. The wildcard of IPv6 counts as that of IPv4. */
in_addr_t ipv4_of(const struct sockaddr *address, socklen_t length);

/* A copy of an address of either IP version, with another IPv4 address in it. */
union address with_ipv4(const struct sockaddr *address, in_addr_t ipv4);

socklen_t length_of(const union address *address);

/* Tells a socket from any other file that may later have its descriptor. It is 0 if the descriptor is no socket. */
ino_t socket_inode(int fd);

#endif
