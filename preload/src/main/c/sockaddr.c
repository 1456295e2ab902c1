#include "sockaddr.h"

#include "next.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

/* Linux takes an IPv6 address that ends before its scope. */
enum { SHORTEST_IPV6 = offsetof(struct sockaddr_in6, sin6_scope_id) };

in_addr_t ipv4_of(const struct sockaddr *address, socklen_t length) {
    union address copy = {.v6 = {0}};
    if (!address || length < sizeof copy.v4) {
        return INADDR_NONE;
    }
    memcpy(&copy, address, length < sizeof copy ? length : sizeof copy);
    if (copy.any.sa_family == AF_INET) {
        return ntohl(copy.v4.sin_addr.s_addr);
    }
    bool mapped = IN6_IS_ADDR_V4MAPPED(&copy.v6.sin6_addr) || IN6_IS_ADDR_UNSPECIFIED(&copy.v6.sin6_addr);
    return copy.any.sa_family == AF_INET6 && length >= SHORTEST_IPV6 && mapped ? ntohl(copy.v6.sin6_addr.s6_addr32[3])
                                                                               : INADDR_NONE;
}

union address with_ipv4(const struct sockaddr *address, in_addr_t ipv4) {
    union address copy = {.v6 = {0}};
    memcpy(&copy, address, offsetof(struct sockaddr_in, sin_addr));
    if (copy.any.sa_family == AF_INET) {
        copy.v4.sin_addr.s_addr = htonl(ipv4);
    } else {
        copy.v6.sin6_addr.s6_addr32[2] = htonl(UINT16_MAX);
        copy.v6.sin6_addr.s6_addr32[3] = htonl(ipv4);
    }
    return copy;
}

socklen_t length_of(const union address *address) {
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

ino_t socket_inode(int fd) {
    struct stat status;
    return NEXT(fstat)(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}
