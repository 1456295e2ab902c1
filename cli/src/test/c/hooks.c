/* hooks CASE: what libc and the drivers promise a program, and the library's hooks must keep. It exits with 0 if they do. */
#include "rig.h"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, SOON_MS = 20000, POLLS = 100000, SIGNALS = 200, BATCHES = 200 };

ssize_t __read_chk(int fd, void *into, size_t length, size_t room);
ssize_t __recv_chk(int fd, void *into, size_t length, size_t room, int flags);

static struct ibv_cq *cq;
static struct ibv_qp *qp;
static atomic_int progress;

static struct ibv_qp *new_looped_qp(struct ibv_cq *queue) {
    struct ibv_qp *looped = new_qp(queue, NULL);
    connect_to(looped, endpoint_of(looped));
    return looped;
}

static void *call_while_cancelled(void *unused) {
    struct ibv_wc done;
    struct ibv_recv_wr *bad = NULL;
    struct sockaddr_in any = {.sin_family = AF_INET};
    int first = socket(AF_INET, SOCK_STREAM, 0);
    int second = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(first, (struct sockaddr *)&any, sizeof any));
    CHECK(!getsockname(first, (struct sockaddr *)&any, &(socklen_t){sizeof any}) && !close(first));
    pthread_cancel(pthread_self());
    for (int i = 0; i < POLLS; i++) {
        ibv_poll_cq(cq, 1, &done);
    }
    progress += !ibv_post_recv(qp, &(struct ibv_recv_wr){0}, &bad);
    progress += !bind(second, (struct sockaddr *)&any, sizeof any) && !listen(second, 1);
    pthread_testcancel();
    return unused;
}

/* None of these calls is a cancellation point, so a thread may hold a lock over them with no clean-up handler. */
static void cancellation(void) {
    pthread_t thread = 0;
    void *result = NULL;
    CHECK(!pthread_create(&thread, NULL, call_while_cancelled, NULL) && !pthread_join(thread, &result));
    CHECK(result == PTHREAD_CANCELED && progress == 2);
}

static void query(void) {
    struct ibv_port_attr port;
    CHECK(!ibv_query_port(context, 1, &port) && port.state == IBV_PORT_ACTIVE);
}

static void query_on_signal(int signal) {
    int error = errno;
    (void)signal;
    query();
    progress++;
    errno = error;
}

/* A command is one system call, so a signal handler runs before it or after it. */
static void signals(void) {
    CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = query_on_signal}, NULL));
    for (int sent = 0; sent < SIGNALS; sent++) {
        CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
        while (progress == sent) {
            query();
        }
    }
}

static void clean_up(int signal) {
    (void)signal;
    _exit(ibv_destroy_qp(qp) || ibv_close_device(context));
}

/* Many programs clean up in the handler of Ctrl-C. That works on a card unless the driver holds the lock of a CQ. */
static void closing_in_a_handler(void) {
    for (int child = 0; child < SIGNALS / 4; child++) {
        int status = -1;
        if (fork() == 0) {
            struct ibv_send_wr *bad = NULL;
            open_device();
            qp = new_looped_qp(new_cq());
            CHECK(!sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = clean_up}, NULL));
            CHECK(!setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
            for (alarm(SOON_MS / 1000);;) {
                ibv_post_send(qp, &(struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .num_sge = 1000}, &bad);
            }
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

/* Its user has stopped the agent. */
static void silent_agent(void) {
    puts("open");
    await_line();
    alarm(1);
    query();
}

static void *post_until_told(void *full) {
    struct ibv_send_wr *bad = NULL;
    while (progress < BATCHES) {
        ibv_post_send(full, &(struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE}, &bad);
    }
    return NULL;
}

/* A post to a full queue waits for the lock of its CQ, which a thread holds from ibv_start_poll to ibv_end_poll. */
static void posting_in_a_poll(void) {
    pthread_t thread = 0;
    struct ibv_cq_ex *shared = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){.cqe = BATCHES});
    CHECK(shared);
    struct ibv_qp *own = new_looped_qp(ibv_cq_ex_to_cq(shared));
    CHECK(!pthread_create(&thread, NULL, post_until_told, new_looped_qp(ibv_cq_ex_to_cq(shared))));
    post(own, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
    for (; progress < BATCHES; progress++) {
        while (ibv_start_poll(shared, &(struct ibv_poll_cq_attr){0}) == ENOENT) {
        }
        CHECK(shared->status == IBV_WC_SUCCESS);
        post(own, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE});
        ibv_end_poll(shared);
    }
    CHECK(!pthread_join(thread, NULL));
}

static void posting_in_a_child(void) {
    int status = -1;
    if (fork() == 0) {
        struct ibv_recv_wr request = {0};
        struct ibv_recv_wr *bad = NULL;
        _exit(ibv_post_recv(qp, &request, &bad) != EIO || bad != &request);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

/* Unwinders and collectors find out this way whether an address can be read. */
static void probing(void) {
    int ends[2];
    void *unreadable = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(open("/dev/infiniband/rdma_cm", O_RDWR) >= 0 && !pipe(ends));
    CHECK(write(ends[1], unreadable, sizeof(long)) < 0 && errno == EFAULT);
}

static ssize_t receive(int way, int fd, void *into, size_t room) {
    switch (way) {
    case 0:
        return recv(fd, into, room, 0);
    case 1:
        return read(fd, into, room);
    case 2:
        return readv(fd, &(struct iovec){into, room}, 1);
    case 3:
        return __read_chk(fd, into, room, room);
    default:
        return __recv_chk(fd, into, room, room, 0);
    }
}

/* The answer about the node's interface makes the socket readable, and each way of reading gets it once. */
static void netlink(void) {
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
        char fields[PAGE];
    } answer, request = {{NLMSG_LENGTH(sizeof request.link), RTM_GETLINK, NLM_F_REQUEST}, {.ifi_index = (int)if_nametoindex("rdma0")}};
    struct pollfd route = {.fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), .events = POLLIN};
    for (int way = 0; way < 5; way++) {
        request.header.nlmsg_seq++;
        CHECK(send(route.fd, &request, request.header.nlmsg_len, 0) > 0 && poll(&route, 1, SOON_MS) == 1);
        CHECK(receive(way, route.fd, &answer, sizeof answer) > 0 && poll(&route, 1, 0) == 0);
        CHECK(answer.header.nlmsg_type == RTM_NEWLINK && answer.header.nlmsg_seq == request.header.nlmsg_seq);
        CHECK(answer.link.ifi_index == request.link.ifi_index);
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"cancellation", cancellation},
                 {"signals", signals},
                 {"closing_in_a_handler", closing_in_a_handler},
                 {"posting_in_a_poll", posting_in_a_poll},
                 {"posting_in_a_child", posting_in_a_child},
                 {"silent_agent", silent_agent},
                 {"probing", probing},
                 {"netlink", netlink}};
    open_device();
    cq = new_cq();
    qp = new_looped_qp(cq);
    for (size_t index = 0; count == 2 && index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
            return 0;
        }
    }
    return 1;
}
