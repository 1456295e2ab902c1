#include "interface.h"

#include "hosts.h"
#include "next.h"
#include "sockaddr.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

static const in_addr_t NETMASK = ~0U << (32 - PREFIX_LENGTH);

/* The first entry of a list from getifaddrs. */
struct own_entry {
    struct ifaddrs entry;
    struct ifaddrs *machines;
    struct sockaddr address;
    struct sockaddr netmask;
    struct sockaddr broadcast;
};

static char name[] = INTERFACE_NAME;

struct ether_addr interface_mac(void) {
    struct ether_addr mac = {{0x02}};
    memcpy(mac.ether_addr_octet + 2, &(in_addr_t){htonl(this_node()->address)}, sizeof(in_addr_t));
    return mac;
}

static struct sockaddr ipv4(in_addr_t address) {
    return with_ipv4(&(struct sockaddr){.sa_family = AF_INET}, address).any;
}

static bool is_own(const char *asked) {
    return this_node() && asked && strncmp(asked, name, IFNAMSIZ) == 0;
}

/* The machine may really have a node's address. A program that saw it would take that node for its own. */
static bool is_hidden(const struct sockaddr *address) {
    const struct host *host = NULL;
    return address && address->sa_family == AF_INET && host_at(ipv4_of(address, sizeof *address), &host) && host;
}

EXPORT int getifaddrs(struct ifaddrs **list) {
    const struct node *node = this_node();
    if (!node) {
        return NEXT(getifaddrs)(list);
    }
    struct own_entry *own = calloc(1, sizeof *own);
    if (!own || NEXT(getifaddrs)(&own->machines)) {
        free(own);
        return -1;
    }
    own->address = ipv4(node->address);
    own->netmask = ipv4(NETMASK);
    own->broadcast = ipv4(node->address | ~NETMASK);
    own->entry = (struct ifaddrs){.ifa_next = own->machines,
                                  .ifa_name = name,
                                  .ifa_flags = INTERFACE_FLAGS,
                                  .ifa_addr = &own->address,
                                  .ifa_netmask = &own->netmask,
                                  .ifa_broadaddr = &own->broadcast};
    for (struct ifaddrs *before = &own->entry; before->ifa_next;) {
        if (is_hidden(before->ifa_next->ifa_addr)) {
            before->ifa_next = before->ifa_next->ifa_next;
        } else {
            before = before->ifa_next;
        }
    }
    *list = &own->entry;
    return 0;
}

EXPORT void freeifaddrs(struct ifaddrs *list) {
    bool own = list && list->ifa_name == name;
    NEXT(freeifaddrs)(own ? ((struct own_entry *)list)->machines : list);
    free(own ? list : NULL);
}

EXPORT unsigned if_nametoindex(const char *asked) {
    return is_own(asked) ? INTERFACE_INDEX : NEXT(if_nametoindex)(asked);
}

EXPORT char *if_indextoname(unsigned index, char into[IF_NAMESIZE]) {
    return index == INTERFACE_INDEX && this_node() ? memcpy(into, name, sizeof name) : NEXT(if_indextoname)(index, into);
}

/* if_freenameindex frees each name, and then the array. */
EXPORT struct if_nameindex *if_nameindex(void) {
    struct if_nameindex *machines = NEXT(if_nameindex)();
    size_t count = 0;
    if (!machines || !this_node()) {
        return machines;
    }
    while (machines[count].if_name) {
        count++;
    }
    struct if_nameindex *all = realloc(machines, (count + 2) * sizeof *all);
    if (all) {
        all[count + 1] = all[count];
        all[count] = (struct if_nameindex){INTERFACE_INDEX, strdup(name)};
    }
    return all ? all : machines;
}

static int list_interfaces(int fd, struct ifconf *list) {
    struct ifconf rest = {list->ifc_len - (int)sizeof(struct ifreq), {.ifcu_req = list->ifc_req ? list->ifc_req + 1 : NULL}};
    if (list->ifc_req && rest.ifc_len < 0) {
        return NEXT(ioctl)(fd, SIOCGIFCONF, list);
    }
    if (NEXT(ioctl)(fd, SIOCGIFCONF, &rest)) {
        return -1;
    }
    size_t count = (size_t)rest.ifc_len / sizeof(struct ifreq);
    size_t kept = list->ifc_req ? 0 : count;
    if (list->ifc_req) {
        list->ifc_req[0] = (struct ifreq){.ifr_name = INTERFACE_NAME, .ifr_addr = ipv4(this_node()->address)};
        for (size_t i = 0; i < count; i++) {
            if (!is_hidden(&rest.ifc_req[i].ifr_addr)) {
                rest.ifc_req[kept++] = rest.ifc_req[i];
            }
        }
    }
    list->ifc_len = (int)((kept + 1) * sizeof(struct ifreq));
    return 0;
}

static int describe(unsigned long request, struct ifreq *answer) {
    in_addr_t address = this_node()->address;
    struct ether_addr mac = interface_mac();
    switch (request) {
    case SIOCGIFNAME:
        memcpy(answer->ifr_name, name, sizeof name);
        return 0;
    case SIOCGIFFLAGS:
        answer->ifr_flags = INTERFACE_FLAGS;
        return 0;
    case SIOCGIFINDEX:
        answer->ifr_ifindex = INTERFACE_INDEX;
        return 0;
    case SIOCGIFMTU:
        answer->ifr_mtu = INTERFACE_MTU;
        return 0;
    case SIOCGIFADDR:
    case SIOCGIFDSTADDR:
        answer->ifr_addr = ipv4(address);
        return 0;
    case SIOCGIFNETMASK:
        answer->ifr_addr = ipv4(NETMASK);
        return 0;
    case SIOCGIFBRDADDR:
        answer->ifr_addr = ipv4(address | ~NETMASK);
        return 0;
    case SIOCGIFHWADDR:
        answer->ifr_hwaddr = (struct sockaddr){.sa_family = ARPHRD_ETHER};
        memcpy(answer->ifr_hwaddr.sa_data, &mac, sizeof mac);
        return 0;
    default:
        errno = EOPNOTSUPP;
        return -1;
    }
}

EXPORT int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (request < SIOCGIFNAME || request > SIOCGIFINDEX || !argument || !this_node()) {
        return NEXT(ioctl)(fd, request, argument);
    }
    if (request == SIOCGIFCONF) {
        return list_interfaces(fd, argument);
    }
    struct ifreq *asked = argument;
    bool own = request == SIOCGIFNAME ? asked->ifr_ifindex == INTERFACE_INDEX : is_own(asked->ifr_name);
    return own ? describe(request, asked) : NEXT(ioctl)(fd, request, argument);
}
