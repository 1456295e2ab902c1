/*
 * The calls of libc that take or give a socket's address. A node's address may be a real one on the user's network, so it
 * never reaches the kernel: the node's loopback address goes in its place, or the address of its agent's machine.
 */
#include "hosts.h"
#include "listeners.h"
#include "netlink.h"
#include "next.h"
#include "trace.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* With _GNU_SOURCE, glibc declares an address as a union of pointers. */
#define POINTER(address) ((address).__sockaddr__)

/* An address on its way to the kernel. */
struct destination {
    const struct sockaddr *address;
    socklen_t length;
    /* Whether it is now the loopback address of a node. */
    bool on_loopback;
    union address room;
};

static int fail(int error) {
    errno = error;
    return -1;
}

static void redirect(struct destination *to, in_addr_t real) {
    to->room = with_ipv4(to->address, real);
    to->address = &to->room.any;
    to->length = length_of(&to->room);
    to->on_loopback = host_is_loopback(real);
}

/* Returns false if the address must not be used. */
static bool locate(struct destination *to, const struct sockaddr *address, socklen_t length) {
    const struct host *host = NULL;
    *to = (struct destination){.address = address, .length = length};
    if (!host_at(ipv4_of(address, length), &host) || (host && !host->real)) {
        return false;
    }
    if (host) {
        redirect(to, host->real);
    }
    return true;
}

static void show(struct sockaddr *address, socklen_t length) {
    in_addr_t real = ipv4_of(address, length);
    if (real != INADDR_NONE && host_shown(real) != real) {
        union address shown = with_ipv4(address, host_shown(real));
        memcpy(address, &shown, length < length_of(&shown) ? length : length_of(&shown));
    }
}

/* The address is cut short if it does not fit the room, and the length is still its whole one. */
static void show_within(struct sockaddr *address, socklen_t room, const socklen_t *length) {
    if (address && length) {
        show(address, *length < room ? *length : room);
    }
}

static socklen_t room_of(const struct sockaddr *address, const socklen_t *length) {
    return address && length ? *length : 0;
}

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
    struct destination at;
    in_addr_t asked = ipv4_of(POINTER(address), length);
    if (asked == INADDR_NONE || !this_node()) {
        return NEXT(bind)(fd, address, length);
    }
    if (!locate(&at, POINTER(address), length) || (at.address != POINTER(address) && asked != this_node()->address)) {
        return fail(EADDRNOTAVAIL);
    }
    if (at.on_loopback && this_node()->alone) {
        redirect(&at, INADDR_ANY);
    }
    if ((asked == INADDR_ANY || asked == this_node()->address) && is_tcp(fd)) {
        union address copy = {.v6 = {0}};
        memcpy(&copy, at.address, at.length < sizeof copy ? at.length : sizeof copy);
        return listener_bind(fd, copy);
    }
    return NEXT(bind)(fd, at.address, at.length);
}

EXPORT int listen(int fd, int backlog) {
    return this_node() && is_tcp(fd) ? listener_start(fd, backlog) : NEXT(listen)(fd, backlog);
}

/* Otherwise the peer would see 127.0.0.1. This fails, and rightly so, on a socket that has been bound. */
static void bind_source(int fd, const union address *to) {
    union address own = with_ipv4(&to->any, this_node()->loopback);
    int error = errno;
    own.v4.sin_port = 0;
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){1}, sizeof(int));
    (void)NEXT(bind)(fd, &own.any, length_of(&own));
    errno = error;
}

/* The port lies at the same place in both versions. */
static in_port_t port_of(const struct sockaddr *address) {
    return with_ipv4(address, 0).v4.sin_port;
}

/* A real ibacm would give librdmacm the machine's routes. */
static bool is_ibacm(const struct sockaddr *address, socklen_t length) {
    static const char NAME[] = "/run/ibacm.sock";
    return address && length > sizeof NAME && address->sa_family == AF_UNIX && memmem(address, length, NAME, sizeof NAME);
}

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length) {
    struct destination to;
    if (is_ibacm(POINTER(address), length) && this_node()) {
        return fail(ENOENT);
    }
    if (!locate(&to, POINTER(address), length)) {
        return fail(ENETUNREACH);
    }
    const struct node *node = this_node();
    in_addr_t real = ipv4_of(to.address, to.length);
    if (to.on_loopback) {
        in_addr_t answering = is_tcp(fd) ? listener_node(real, port_of(to.address)) : 0;
        if (answering && answering != real) {
            return fail(ECONNREFUSED);
        }
        bind_source(fd, &to.room);
    } else if (node && (real == INADDR_LOOPBACK || real == INADDR_ANY) && is_tcp(fd)) {
        /* Localhost is this node, if it has a listener that another node's would hide. */
        in_addr_t answering = listener_node(INADDR_LOOPBACK, port_of(to.address));
        if (answering != node->loopback && listener_node(node->loopback, port_of(to.address)) == node->loopback) {
            redirect(&to, node->loopback);
        }
    }
    return NEXT(connect)(fd, to.address, to.length);
}

/* A datagram for a node is sent from this node's address, whatever the socket is bound to. */
EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
    struct destination to;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct in_pktinfo))];
    } control = {{.cmsg_len = CMSG_LEN(sizeof(struct in_pktinfo)), .cmsg_level = IPPROTO_IP, .cmsg_type = IP_PKTINFO}};
    if (!message) {
        return NEXT(sendmsg)(fd, message, flags);
    }
    size_t asked = netlink_ask(fd, message->msg_iov, message->msg_iovlen);
    if (asked) {
        return (ssize_t)asked;
    }
    if (!locate(&to, message->msg_name, message->msg_namelen)) {
        return fail(ENETUNREACH);
    }
    struct msghdr sent = *message;
    sent.msg_name = (void *)to.address;
    sent.msg_namelen = to.length;
    if (to.on_loopback && !sent.msg_controllen) {
        struct in_pktinfo source = {.ipi_spec_dst.s_addr = htonl(this_node()->loopback)};
        memcpy(CMSG_DATA(&control.header), &source, sizeof source);
        sent.msg_control = &control;
        sent.msg_controllen = sizeof control;
    }
    return NEXT(sendmsg)(fd, &sent, flags);
}

EXPORT ssize_t sendto(int fd, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG address, socklen_t length) {
    if (ipv4_of(POINTER(address), length) >> PREFIX_LENGTH == NETWORK >> PREFIX_LENGTH) {
        struct iovec part = {(void *)bytes, size};
        struct msghdr message = {.msg_name = (void *)POINTER(address), .msg_namelen = length, .msg_iov = &part, .msg_iovlen = 1};
        return sendmsg(fd, &message, flags);
    }
    return netlink_ask(fd, &(struct iovec){(void *)bytes, size}, 1) ? (ssize_t)size : NEXT(sendto)(fd, bytes, size, flags, address, length);
}

EXPORT ssize_t send(int fd, const void *bytes, size_t size, int flags) {
    return netlink_ask(fd, &(struct iovec){(void *)bytes, size}, 1) ? (ssize_t)size : NEXT(send)(fd, bytes, size, flags);
}

EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
    unsigned plain = 0;
    while (plain < count && ipv4_of(messages[plain].msg_hdr.msg_name, messages[plain].msg_hdr.msg_namelen) >> PREFIX_LENGTH !=
                                NETWORK >> PREFIX_LENGTH) {
        plain++;
    }
    if (plain == count) {
        return NEXT(sendmmsg)(fd, messages, count, flags);
    }
    for (unsigned done = 0; done < count; done++) {
        ssize_t sent = sendmsg(fd, &messages[done].msg_hdr, flags);
        if (sent < 0) {
            return done ? (int)done : -1;
        }
        messages[done].msg_len = (unsigned)sent;
    }
    return (int)count;
}

/* Defines a hook for a call that gives an address. */
#define SHOWING(type, name, parameters, arguments)                                                                     \
    EXPORT type name parameters {                                                                                      \
        socklen_t room = room_of(POINTER(address), length);                                                            \
        type result = NEXT(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                                   \
        if (result >= 0) {                                                                                             \
            show_within(POINTER(address), room, length);                                                               \
        }                                                                                                              \
        return result;                                                                                                 \
    }

SHOWING(int, accept, (int fd, __SOCKADDR_ARG address, socklen_t *length), (fd, address, length))
SHOWING(int, accept4, (int fd, __SOCKADDR_ARG address, socklen_t *length, int flags), (fd, address, length, flags))
SHOWING(int, getsockname, (int fd, __SOCKADDR_ARG address, socklen_t *length), (fd, address, length))
SHOWING(int, getpeername, (int fd, __SOCKADDR_ARG address, socklen_t *length), (fd, address, length))

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
    if (netlink_has_answer(fd)) {
        return netlink_answer(fd, message, flags);
    }
    socklen_t room = message ? message->msg_namelen : 0;
    ssize_t got = trace_input(fd, NEXT(recvmsg)(fd, message, flags));
    if (got >= 0 && message) {
        show_within(message->msg_name, room, &message->msg_namelen);
    }
    return got;
}

EXPORT ssize_t recvfrom(int fd, void *into, size_t size, int flags, __SOCKADDR_ARG address, socklen_t *length) {
    socklen_t room = room_of(POINTER(address), length);
    if (netlink_has_answer(fd)) {
        struct msghdr message = {.msg_name = POINTER(address), .msg_namelen = room, .msg_iov = &(struct iovec){into, size}, .msg_iovlen = 1};
        ssize_t got = netlink_answer(fd, &message, flags);
        if (room) {
            *length = message.msg_namelen;
        }
        return got;
    }
    ssize_t got = trace_input(fd, NEXT(recvfrom)(fd, into, size, flags, address, length));
    if (got >= 0) {
        show_within(POINTER(address), room, length);
    }
    return got;
}

EXPORT ssize_t recv(int fd, void *into, size_t size, int flags) {
    return netlink_has_answer(fd) ? netlink_read(fd, &(struct iovec){into, size}, 1, flags)
                                  : trace_input(fd, NEXT(recv)(fd, into, size, flags));
}

ssize_t __recvfrom_chk(int fd, void *into, size_t size, size_t space, int flags, __SOCKADDR_ARG address, socklen_t *length);

EXPORT ssize_t __recvfrom_chk(int fd, void *into, size_t size, size_t space, int flags, __SOCKADDR_ARG address,
                              socklen_t *length) {
    return size > space ? NEXT(__recvfrom_chk)(fd, into, size, space, flags, address, length)
                        : recvfrom(fd, into, size, flags, address, length);
}

/* The kernel overwrites each address's room with its length, so the least room stands for all. */
EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout) {
    socklen_t room = sizeof(union address);
    for (unsigned i = 0; i < count; i++) {
        const struct msghdr *message = &messages[i].msg_hdr;
        room = message->msg_name && message->msg_namelen < room ? message->msg_namelen : room;
    }
    int got = (int)trace_input(fd, NEXT(recvmmsg)(fd, messages, count, flags, timeout));
    for (int i = 0; i < got; i++) {
        show_within(messages[i].msg_hdr.msg_name, room, &messages[i].msg_hdr.msg_namelen);
    }
    return got;
}
