#include "listeners.h"

#include "cancellation.h"
#include "epolls.h"
#include "next.h"
#include "node.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <stddef.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * The mark is a socket's greatest pacing rate, the one large number that any user may set and that sock_diag shows to
 * others. It is exabytes a second, so it limits nothing, and it lasts exactly as long as the socket.
 */
static const uint64_t MARK = 0x7673ULL << 48;
static const uint64_t MARK_MASK = 0xffffULL << 48;
/* It is this library that has set SO_REUSEPORT, and the program expects to have the port for itself. */
static const uint64_t EXCLUSIVE = 1ULL << 32;

/* The inode is 0 if there is none, and the node if it is no node's. */
struct listener {
    ino_t inode;
    in_addr_t node;
    bool wildcard;
};

static int option(int fd, int level, int name) {
    int value = 0;
    getsockopt(fd, level, name, &value, &(socklen_t){sizeof value});
    return value;
}

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

bool is_tcp(int fd) {
    int error = errno;
    bool tcp = option(fd, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_TCP && option(fd, SOL_SOCKET, SO_TYPE) == SOCK_STREAM &&
               !option(fd, IPPROTO_IPV6, IPV6_V6ONLY);
    errno = error;
    return tcp;
}

static struct listener decode(struct nlmsghdr *answer) {
    struct inet_diag_msg *socket = NLMSG_DATA(answer);
    struct listener found = {.inode = socket->idiag_inode};
    struct tcp_info info = {0};
    found.wildcard = socket->id.idiag_src[socket->idiag_family == AF_INET ? 0 : 3] == 0;
    long left = (long)(answer->nlmsg_len - NLMSG_LENGTH(sizeof *socket));
    for (struct rtattr *field = (struct rtattr *)(socket + 1); RTA_OK(field, left); field = RTA_NEXT(field, left)) {
        if (field->rta_type == INET_DIAG_INFO) {
            memcpy(&info, RTA_DATA(field), RTA_PAYLOAD(field) < sizeof info ? RTA_PAYLOAD(field) : sizeof info);
        }
    }
    found.node = (info.tcpi_max_pacing_rate & MARK_MASK) == MARK ? (in_addr_t)info.tcpi_max_pacing_rate : 0;
    return found;
}

/* Has the kernel look for the socket that a SYN to this address and port would reach. */
static struct listener find(in_addr_t address, in_port_t port) {
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                 {.sdiag_family = AF_INET,
                  .sdiag_protocol = IPPROTO_TCP,
                  .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                  .id = {.idiag_sport = port,
                         .idiag_src = {htonl(address)},
                         .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    union {
        struct nlmsghdr header;
        char bytes[2048];
    } answer;
    DEFER_CANCELLATION;
    int error = errno;
    int fd = NEXT(socket)(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool exists = fd >= 0 && NEXT(send)(fd, &request, sizeof request, 0) > 0 &&
                  NEXT(recv)(fd, &answer, sizeof answer, 0) > 0 && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    NEXT(close)(fd);
    errno = error;
    return exists ? decode(&answer.header) : (struct listener){0};
}

in_addr_t listener_node(in_addr_t loopback, in_port_t port) {
    return find(loopback, port).node;
}

static uint64_t mark_of(int fd) {
    uint64_t mark = 0;
    getsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &mark, &(socklen_t){sizeof mark});
    return (mark & MARK_MASK) == MARK ? mark : 0;
}

/* Lets other nodes bind the socket's port. */
static void share(int fd) {
    if (!mark_of(fd)) {
        uint64_t mark = MARK | (option(fd, SOL_SOCKET, SO_REUSEPORT) ? 0 : EXCLUSIVE) | this_node()->loopback;
        setsockopt(fd, SOL_SOCKET, SO_MAX_PACING_RATE, &mark, sizeof mark);
        set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
    }
}

/* Whether the listener is this node's or the machine's, so that Linux's own rules decide who else may have its port. */
static bool is_rival(struct listener listener) {
    return listener.inode && (!listener.node || listener.node == this_node()->loopback);
}

int listener_bind(int fd, union address address) {
    in_addr_t own = this_node()->loopback;
    if (address.v4.sin_port) {
        struct listener first = find(own, address.v4.sin_port);
        if (!is_rival(first)) {
            share(fd);
        }
        if (first.node && (first.node != own || !first.wildcard)) {
            address = with_ipv4(&address.any, own);
        }
    }
    return NEXT(bind)(fd, &address.any, length_of(&address));
}

/* Another node has begun to listen on the wildcard since this socket was bound to it. A socket cannot be bound again. */
static int rebind(int fd, union address address) {
    static const int KEPT[][2] = {{SOL_SOCKET, SO_REUSEADDR}, {SOL_SOCKET, SO_KEEPALIVE}, {IPPROTO_TCP, TCP_NODELAY}};
    uint64_t mark = mark_of(fd);
    int fresh = NEXT(socket)(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fresh < 0) {
        return -1;
    }
    for (size_t i = 0; i < sizeof KEPT / sizeof *KEPT; i++) {
        set_option(fresh, KEPT[i][0], KEPT[i][1], option(fd, KEPT[i][0], KEPT[i][1]));
    }
    set_option(fresh, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    set_option(fresh, SOL_SOCKET, SO_REUSEPORT, !(mark & EXCLUSIVE));
    share(fresh);
    fcntl(fresh, F_SETFL, fcntl(fd, F_GETFL));
    int old = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int failed = NEXT(bind)(fresh, &address.any, length_of(&address)) ||
                 dup3(fresh, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) < 0;
    int error = errno;
    if (!failed) {
        epolls_follow(fd, socket_inode(old));
    }
    NEXT(close)(old);
    NEXT(close)(fresh);
    errno = error;
    return -failed;
}

static int start(int fd, int backlog, union address address, bool wildcard) {
    in_addr_t own = this_node()->loopback;
    struct listener first = address.v4.sin_port ? find(own, address.v4.sin_port) : (struct listener){0};
    if (is_rival(first) && (mark_of(fd) & EXCLUSIVE)) {
        errno = EADDRINUSE;
        return -1;
    }
    if (!is_rival(first)) {
        share(fd);
    }
    bool second = wildcard && first.node && first.node != own;
    return second && rebind(fd, with_ipv4(&address.any, own)) ? -1 : NEXT(listen)(fd, backlog);
}

/* The file of the network namespace serves as a lock among all the processes that share its ports. */
int listener_start(int fd, int backlog) {
    union address address;
    socklen_t length = sizeof address;
    in_addr_t bound = NEXT(getsockname)(fd, &address.any, &length) ? INADDR_NONE : ipv4_of(&address.any, length);
    if ((bound != INADDR_ANY && bound != this_node()->loopback) || option(fd, SOL_SOCKET, SO_ACCEPTCONN)) {
        return NEXT(listen)(fd, backlog);
    }
    DEFER_CANCELLATION;
    int lock = NEXT(open)("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
    while (flock(lock, LOCK_EX) && errno == EINTR) {
    }
    int failed = start(fd, backlog, address, bound == INADDR_ANY);
    int error = errno;
    flock(lock, LOCK_UN);
    NEXT(close)(lock);
    errno = error;
    return failed;
}
