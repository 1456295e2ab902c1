/* The calls of libc that look up hosts, and those that name this one. A node's name is replaced by its address. */
#include "hosts.h"
#include "next.h"
#include "sockaddr.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A node has an IPv4 address whether or not the machine does, so AI_ADDRCONFIG has nothing to check. */
EXPORT int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    struct addrinfo own = hints ? *hints : (struct addrinfo){.ai_flags = AI_V4MAPPED};
    const struct host *host = own.ai_flags & AI_NUMERICHOST ? NULL : host_named(name);
    if (!host) {
        return NEXT(getaddrinfo)(name, service, hints, found);
    }
    own.ai_flags &= ~AI_ADDRCONFIG;
    int error = NEXT(getaddrinfo)(host->address_text, service, &own, found);
    if (!error && (*found)->ai_canonname) {
        free((*found)->ai_canonname);
        (*found)->ai_canonname = strdup(host->name);
    }
    return error;
}

EXPORT int getnameinfo(const struct sockaddr *address, socklen_t length, char *name, socklen_t name_room, char *service,
                       socklen_t service_room, int flags) {
    const struct host *host = NULL;
    if (name && name_room && !(flags & NI_NUMERICHOST)) {
        host_at(ipv4_of(address, length), &host);
    }
    if (!host) {
        return NEXT(getnameinfo)(address, length, name, name_room, service, service_room, flags);
    }
    if (snprintf(name, name_room, "%s", host->name) >= (int)name_room) {
        return EAI_OVERFLOW;
    }
    return service ? NEXT(getnameinfo)(address, length, NULL, 0, service, service_room, flags & ~NI_NAMEREQD) : 0;
}

static const char *literal(const struct host *host, const char *name) {
    return host ? host->address_text : name;
}

static struct hostent *renamed(struct hostent *entry, const struct host *host) {
    if (entry && host) {
        entry->h_name = (char *)host->name;
    }
    return entry;
}

static const struct host *host_of(const void *address, socklen_t length, int family) {
    const struct host *host = NULL;
    in_addr_t bytes = 0;
    if (family == AF_INET && length == sizeof bytes) {
        memcpy(&bytes, address, sizeof bytes);
        host_at(ntohl(bytes), &host);
    }
    return host;
}

EXPORT struct hostent *gethostbyname(const char *name) {
    const struct host *host = host_named(name);
    return renamed(NEXT(gethostbyname)(literal(host, name)), host);
}

EXPORT struct hostent *gethostbyname2(const char *name, int family) {
    const struct host *host = host_named(name);
    return renamed(NEXT(gethostbyname2)(literal(host, name), family), host);
}

EXPORT int gethostbyname2_r(const char *name, int family, struct hostent *entry, char *room, size_t size,
                            struct hostent **found, int *why) {
    const struct host *host = host_named(name);
    int error = NEXT(gethostbyname2_r)(literal(host, name), family, entry, room, size, found, why);
    renamed(error ? NULL : *found, host);
    return error;
}

EXPORT int gethostbyname_r(const char *name, struct hostent *entry, char *room, size_t size, struct hostent **found, int *why) {
    return gethostbyname2_r(name, AF_INET, entry, room, size, found, why);
}

EXPORT struct hostent *gethostbyaddr(const void *address, socklen_t length, int family) {
    const struct host *host = host_of(address, length, family);
    return host ? gethostbyname(host->name) : NEXT(gethostbyaddr)(address, length, family);
}

EXPORT int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry, char *room,
                           size_t size, struct hostent **found, int *why) {
    const struct host *host = host_of(address, length, family);
    return host ? gethostbyname_r(host->name, entry, room, size, found, why)
                : NEXT(gethostbyaddr_r)(address, length, family, entry, room, size, found, why);
}

EXPORT int uname(struct utsname *system) {
    const struct node *node = this_node();
    int failed = NEXT(uname)(system);
    if (!failed && node) {
        memcpy(system->nodename, node->name, sizeof node->name);
    }
    return failed;
}

EXPORT int gethostname(char *name, size_t room) {
    const struct node *node = this_node();
    if (!node) {
        return NEXT(gethostname)(name, room);
    }
    size_t size = strlen(node->name) + 1;
    memcpy(name, node->name, size < room ? size : room);
    if (size > room) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return 0;
}

int __gethostname_chk(char *name, size_t room, size_t space);

EXPORT int __gethostname_chk(char *name, size_t room, size_t space) {
    return room > space ? NEXT(__gethostname_chk)(name, room, space) : gethostname(name, room);
}

EXPORT long gethostid(void) {
    const struct node *node = this_node();
    return node ? (long)node->loopback : NEXT(gethostid)();
}
