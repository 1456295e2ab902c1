#include "netlink.h"

#include "interface.h"
#include "next.h"
#include "node.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/stat.h>

enum { OPERATIONAL = 6, LOWER_UP = 1 << 16 };

static _Thread_local struct {
    int fd;
    ino_t inode;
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

static ino_t inode_of(int fd) {
    struct stat status;
    return NEXT(fstat)(fd, &status) == 0 ? status.st_ino : 0;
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

bool netlink_ask(int fd, const void *bytes, size_t length) {
    /* An ifinfomsg starts with the same family and index as an ifaddrmsg. */
    struct {
        struct nlmsghdr header;
        struct ifaddrmsg about;
    } asked = {{0}, {0}};
    if (length <= sizeof asked.header || length > NLMSG_HDRLEN * 256 || !bytes) {
        return false;
    }
    memcpy(&asked, bytes, length < sizeof asked ? length : sizeof asked);
    bool link = asked.header.nlmsg_type == RTM_GETLINK;
    if ((!link && asked.header.nlmsg_type != RTM_GETADDR) || asked.header.nlmsg_len > length || !this_node()) {
        return false;
    }
    bool dump = asked.header.nlmsg_flags & NLM_F_DUMP;
    bool only = asked.about.ifa_index == INTERFACE_INDEX ||
                (!dump && memmem(bytes, asked.header.nlmsg_len, INTERFACE_NAME, sizeof INTERFACE_NAME));
    bool wanted = link || asked.about.ifa_family == AF_UNSPEC || asked.about.ifa_family == AF_INET;
    struct nlmsghdr header = {0, link ? RTM_NEWLINK : RTM_NEWADDR, dump ? NLM_F_MULTI : 0, asked.header.nlmsg_seq, route_port(fd)};
    if (!header.nlmsg_pid || (!only && (!dump || asked.about.ifa_index))) {
        return false;
    }
    answer.fd = fd;
    answer.inode = inode_of(fd);
    answer.length = 0;
    if (wanted) {
        add(&header, sizeof header);
        (link ? add_link : add_address)();
        memcpy(answer.bytes, &(uint32_t){(uint32_t)answer.length}, sizeof header.nlmsg_len);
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

bool netlink_has_answer(int fd) {
    return answer.length && answer.fd == fd && answer.inode == inode_of(fd);
}

ssize_t netlink_answer(struct msghdr *message, int flags) {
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
    answer.length = flags & MSG_PEEK ? length : 0;
    return (ssize_t)(flags & MSG_TRUNC ? length : copied);
}
