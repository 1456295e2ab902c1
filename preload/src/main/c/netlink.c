#include "netlink.h"

#include "hosts.h"
#include "interface.h"
#include "next.h"
#include "node.h"
#include "sockaddr.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <string.h>

enum { OPERATIONAL = 6, LOWER_UP = 1 << 16, LONGEST_REQUEST = 2048 };

/* Where the kernel has nothing to answer, its acknowledgement of this makes the socket readable in the answer's place. */
static const struct nlmsghdr PLACEHOLDER = {sizeof PLACEHOLDER, NLMSG_NOOP, NLM_F_REQUEST | NLM_F_ACK, 0, 0};

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    int fd;
    ino_t inode;
    bool has_placeholder;
    size_t length;
    char bytes[160];
} answer;

static void add(const void *bytes, size_t length) {
    memset(answer.bytes + answer.length, 0, NLMSG_ALIGN(length));
    memcpy(answer.bytes + answer.length, bytes, length);
    answer.length += NLMSG_ALIGN(length);
}

static void add_field(unsigned short type, const void *value, size_t length) {
    add(&(struct rtattr){(unsigned short)RTA_LENGTH(length), type}, sizeof(struct rtattr));
    add(value, length);
}

static void add_link(void) {
    struct ether_addr mac = interface_mac();
    struct ifinfomsg link = {.ifi_type = ARPHRD_ETHER, .ifi_index = INTERFACE_INDEX, .ifi_flags = INTERFACE_FLAGS | LOWER_UP};
    add(&link, sizeof link);
    add_field(IFLA_IFNAME, INTERFACE_NAME, sizeof INTERFACE_NAME);
    add_field(IFLA_MTU, &(int){INTERFACE_MTU}, sizeof(int));
    add_field(IFLA_TXQLEN, &(int){0}, sizeof(int));
    add_field(IFLA_OPERSTATE, &(char){OPERATIONAL}, 1);
    add_field(IFLA_ADDRESS, &mac, sizeof mac);
}

static void add_address(void) {
    in_addr_t address = htonl(this_node()->address);
    add(&(struct ifaddrmsg){AF_INET, PREFIX_LENGTH, IFA_F_PERMANENT, RT_SCOPE_UNIVERSE, INTERFACE_INDEX}, sizeof(struct ifaddrmsg));
    add_field(IFA_ADDRESS, &address, sizeof address);
    add_field(IFA_LOCAL, &address, sizeof address);
    add_field(IFA_LABEL, INTERFACE_NAME, sizeof INTERFACE_NAME);
}

/* The route to the nodes' network, or to one address in it. */
static void add_route(in_addr_t destination, unsigned char prefix_length) {
    struct rtmsg route = {.rtm_family = AF_INET,
                          .rtm_dst_len = prefix_length,
                          .rtm_table = RT_TABLE_MAIN,
                          .rtm_protocol = RTPROT_KERNEL,
                          .rtm_scope = RT_SCOPE_LINK,
                          .rtm_type = RTN_UNICAST};
    add(&route, sizeof route);
    add_field(RTA_DST, &(in_addr_t){htonl(destination)}, sizeof(in_addr_t));
    add_field(RTA_PREFSRC, &(in_addr_t){htonl(this_node()->address)}, sizeof(in_addr_t));
    add_field(RTA_OIF, &(int){INTERFACE_INDEX}, sizeof(int));
}

/* The node that a request for one route asks about, or 0. */
static in_addr_t routed_node(const void *request, size_t length) {
    struct rtattr field = {RTA_LENGTH(sizeof(in_addr_t)), RTA_DST};
    const char *found = memmem(request, length - sizeof(in_addr_t), &field, sizeof field);
    const struct host *host = NULL;
    in_addr_t address = 0;
    if (found) {
        memcpy(&address, found + sizeof field, sizeof address);
        host_at(ntohl(address), &host);
    }
    return host ? host->address : 0;
}

static void add_description(struct nlmsghdr header, in_addr_t routed) {
    add(&header, sizeof header);
    if (header.nlmsg_type == RTM_NEWLINK) {
        add_link();
    } else if (header.nlmsg_type == RTM_NEWADDR) {
        add_address();
    } else {
        add_route(routed ? routed : NETWORK, routed ? 32 : PREFIX_LENGTH);
    }
    memcpy(answer.bytes, &(uint32_t){(uint32_t)answer.length}, sizeof header.nlmsg_len);
}

/* The socket's port, which is bound here if it has none yet, or 0 if the socket is not one of rtnetlink. */
static uint32_t route_port(int fd) {
    struct sockaddr_nl own = {0};
    int protocol = -1;
    int error = errno;
    NEXT(getsockname)(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    bool routes = own.nl_family == AF_NETLINK && protocol == NETLINK_ROUTE;
    if (routes && !own.nl_pid && NEXT(bind)(fd, (struct sockaddr *)&own, sizeof own) == 0) {
        NEXT(getsockname)(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    }
    errno = error;
    return routes ? own.nl_pid : 0;
}

static bool ask(int fd, const void *bytes, size_t length) {
    /* An ifinfomsg starts with the same family and index as an ifaddrmsg. */
    struct {
        struct nlmsghdr header;
        struct ifaddrmsg about;
    } asked = {{0}, {0}};
    memcpy(&asked, bytes, length < sizeof asked ? length : sizeof asked);
    uint16_t type = asked.header.nlmsg_type;
    if (length <= sizeof asked.header || asked.header.nlmsg_len > length || !this_node()) {
        return false;
    }
    bool dump = asked.header.nlmsg_flags & NLM_F_DUMP;
    /* Each kind's RTM_NEW is the same distance before its RTM_GET. */
    struct nlmsghdr header = {0, type - (RTM_GETLINK - RTM_NEWLINK), dump ? NLM_F_MULTI : 0, asked.header.nlmsg_seq,
                              route_port(fd)};
    if (!header.nlmsg_pid) {
        return false;
    }
    uint32_t index = type == RTM_GETROUTE ? 0 : asked.about.ifa_index;
    in_addr_t routed = type == RTM_GETROUTE && !dump ? routed_node(bytes, length) : 0;
    bool only = routed || index == INTERFACE_INDEX ||
                (!dump && memmem(bytes, asked.header.nlmsg_len, INTERFACE_NAME, sizeof INTERFACE_NAME));
    if (!only && (!dump || index)) {
        return false;
    }
    answer.fd = fd;
    answer.inode = socket_inode(fd);
    answer.length = 0;
    answer.has_placeholder = only && NEXT(send)(fd, &PLACEHOLDER, sizeof PLACEHOLDER, 0) > 0;
    if (type == RTM_GETLINK || asked.about.ifa_family == AF_UNSPEC || asked.about.ifa_family == AF_INET) {
        add_description(header, routed);
    }
    if (only && (dump || (asked.header.nlmsg_flags & NLM_F_ACK))) {
        struct nlmsgerr success = {.msg = asked.header};
        header.nlmsg_type = dump ? NLMSG_DONE : NLMSG_ERROR;
        header.nlmsg_len = NLMSG_LENGTH(dump ? sizeof success.error : sizeof success);
        add(&header, sizeof header);
        add(&success, header.nlmsg_len - NLMSG_HDRLEN);
    }
    return only;
}

size_t netlink_ask(int fd, const struct iovec *parts, size_t count) {
    struct nlmsghdr header;
    char request[LONGEST_REQUEST];
    size_t length = 0;
    if (!parts || !count || !parts->iov_base || parts->iov_len < sizeof header) {
        return 0;
    }
    memcpy(&header, parts->iov_base, sizeof header);
    if (header.nlmsg_type != RTM_GETLINK && header.nlmsg_type != RTM_GETADDR && header.nlmsg_type != RTM_GETROUTE) {
        return 0;
    }
    for (size_t i = 0; i < count; length += parts[i++].iov_len) {
        if (parts[i].iov_len > sizeof request - length) {
            return 0;
        }
        if (parts[i].iov_len) {
            memcpy(request + length, parts[i].iov_base, parts[i].iov_len);
        }
    }
    return ask(fd, request, length) ? length : 0;
}

/* Messages that were in the socket before the question come before its answer. */
static bool placeholder_is_next(int fd) {
    struct {
        struct nlmsghdr header;
        struct nlmsgerr body;
    } next;
    return NEXT(recv)(fd, &next, sizeof next, MSG_PEEK | MSG_DONTWAIT) == sizeof next &&
           next.header.nlmsg_type == NLMSG_ERROR && next.body.msg.nlmsg_type == NLMSG_NOOP;
}

bool netlink_has_answer(int fd) {
    return answer.length && answer.fd == fd && answer.inode == socket_inode(fd) &&
           (!answer.has_placeholder || placeholder_is_next(fd));
}

ssize_t netlink_answer(int fd, struct msghdr *message, int flags) {
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    size_t length = answer.length;
    size_t copied = 0;
    for (size_t i = 0; i < message->msg_iovlen && copied < length; i++) {
        size_t part = message->msg_iov[i].iov_len < length - copied ? message->msg_iov[i].iov_len : length - copied;
        if (part) {
            memcpy(message->msg_iov[i].iov_base, answer.bytes + copied, part);
        }
        copied += part;
    }
    if (message->msg_name) {
        memcpy(message->msg_name, &kernel, message->msg_namelen < sizeof kernel ? message->msg_namelen : sizeof kernel);
        message->msg_namelen = sizeof kernel;
    }
    message->msg_controllen = 0;
    message->msg_flags = copied < length ? MSG_TRUNC : 0;
    if (answer.has_placeholder) {
        (void)NEXT(recv)(fd, &(char){0}, 1, MSG_DONTWAIT | (flags & MSG_PEEK));
    }
    answer.length = flags & MSG_PEEK ? length : 0;
    return (ssize_t)(flags & MSG_TRUNC ? length : copied);
}

ssize_t netlink_read(int fd, const struct iovec *parts, size_t count, int flags) {
    return netlink_answer(fd, &(struct msghdr){.msg_iov = (struct iovec *)parts, .msg_iovlen = count}, flags);
}
