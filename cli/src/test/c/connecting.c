/*
 * One end of a connection through librdmacm, which prints each event with its status and private data.
 *   connecting accept|reject|die      listens, and deals so with one request
 *   connecting connect HOST           connects, sends a message, and disconnects
 *   connecting wait HOST              connects, and waits for the other end to disconnect
 * The channel does not block, and an accepted id moves to a channel of its own.
 */
#include <fcntl.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <signal.h>

#include "rig.h"

enum { TIMEOUT_MS = 2000, TRAFFIC_CLASS = 0x68, ACK_TIMEOUT = 17 };

static const char PORT[] = "7174";
static char message[64];
static struct ibv_cq *cq;
static struct ibv_mr *region;

static struct rdma_event_channel *new_channel(void) {
    struct rdma_cm_event *none = NULL;
    struct rdma_event_channel *events = rdma_create_event_channel();
    CHECK(events && !fcntl(events->fd, F_SETFL, O_NONBLOCK));
    CHECK(rdma_get_cm_event(events, &none) && errno == EAGAIN);
    return events;
}

/* Ends the program with status 1 if another event comes. */
static struct rdma_cm_id *expect(struct rdma_event_channel *events, enum rdma_cm_event_type type) {
    struct rdma_cm_event *event = NULL;
    while (rdma_get_cm_event(events, &event)) {
        CHECK(errno == EAGAIN && poll(&(struct pollfd){.fd = events->fd, .events = POLLIN}, 1, -1) == 1);
    }
    struct rdma_cm_id *id = event->id;
    struct rdma_conn_param *given = &event->param.conn;
    printf("%s %d '%.*s'\n", rdma_event_str(event->event) + strlen("RDMA_CM_EVENT_"), event->status, given->private_data_len,
           given->private_data ? (const char *)given->private_data : "");
    if (event->event != type) {
        exit(1);
    }
    rdma_ack_cm_event(event);
    return id;
}

static void prepare(struct rdma_cm_id *id) {
    context = id->verbs;
    pd = ibv_alloc_pd(context);
    channel = ibv_create_comp_channel(context);
    cq = new_cq();
    region = ibv_reg_mr(pd, message, sizeof message, IBV_ACCESS_LOCAL_WRITE);
    CHECK(region);
    CHECK(!rdma_create_qp(id, pd, &(struct ibv_qp_init_attr){.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {1, 1, 1, 1}}));
}

static struct rdma_conn_param saying(const char *words) {
    return (struct rdma_conn_param){.private_data = words, .private_data_len = strlen(words), .retry_count = 7, .rnr_retry_count = 7};
}

static void serve(const char *way) {
    struct rdma_event_channel *events = new_channel(), *own = new_channel();
    struct rdma_addrinfo *any = NULL;
    struct rdma_cm_id *listener = NULL;
    struct rdma_conn_param answer = saying("welcome");
    CHECK(!rdma_create_id(events, &listener, NULL, RDMA_PS_TCP));
    CHECK(!rdma_set_option(listener, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &(int){1}, sizeof(int)));
    CHECK(!rdma_getaddrinfo(NULL, PORT, &(struct rdma_addrinfo){.ai_flags = RAI_PASSIVE, .ai_family = AF_INET}, &any));
    CHECK(!rdma_bind_addr(listener, any->ai_src_addr) && !rdma_listen(listener, 1));
    struct rdma_cm_id *id = expect(events, RDMA_CM_EVENT_CONNECT_REQUEST);
    if (strcmp(way, "reject") == 0) {
        CHECK(!rdma_reject(id, "go away", strlen("go away")));
        return;
    }
    prepare(id);
    post_receive(id->qp, 1, sge_of(region, 0, sizeof message));
    CHECK(!rdma_migrate_id(id, own) && !rdma_accept(id, &answer));
    expect(own, RDMA_CM_EVENT_ESTABLISHED);
    if (strcmp(way, "die") == 0) {
        (void)raise(SIGKILL);
    }
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
    printf("received '%s'\n", message);
    expect(own, RDMA_CM_EVENT_DISCONNECTED);
}

static void check_options(struct ibv_qp *qp) {
    struct ibv_qp_attr attr;
    struct ibv_qp_init_attr init;
    CHECK(!ibv_query_qp(qp, &attr, IBV_QP_AV | IBV_QP_TIMEOUT, &init) && attr.timeout == ACK_TIMEOUT);
    CHECK(!attr.ah_attr.is_global || attr.ah_attr.grh.traffic_class == TRAFFIC_CLASS);
}

static void call(const char *way, const char *host) {
    struct rdma_event_channel *events = new_channel();
    struct rdma_addrinfo *server = NULL;
    struct rdma_cm_id *id = NULL;
    struct rdma_conn_param request = saying("hello");
    CHECK(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP));
    CHECK(!rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){TRAFFIC_CLASS}, 1));
    CHECK(!rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){ACK_TIMEOUT}, 1));
    CHECK(!rdma_getaddrinfo(host, PORT, NULL, &server) && !rdma_resolve_addr(id, NULL, server->ai_dst_addr, TIMEOUT_MS));
    expect(events, RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(!rdma_resolve_route(id, TIMEOUT_MS));
    expect(events, RDMA_CM_EVENT_ROUTE_RESOLVED);
    prepare(id);
    CHECK(!rdma_connect(id, &request));
    expect(events, RDMA_CM_EVENT_ESTABLISHED);
    check_options(id->qp);
    if (strcmp(way, "connect") == 0) {
        struct ibv_sge sge = sge_of(region, 0, (size_t)snprintf(message, sizeof message, "a message"));
        post(id->qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND, .sg_list = &sge, .num_sge = 1});
        CHECK(next_completion(cq).status == IBV_WC_SUCCESS && !rdma_disconnect(id));
    }
    expect(events, RDMA_CM_EVENT_DISCONNECTED);
}

int main(int count, char **arguments) {
    CHECK(!setvbuf(stdout, NULL, _IOLBF, 0));
    if (count == 2) {
        serve(arguments[1]);
    } else if (count == 3) {
        call(arguments[1], arguments[2]);
    }
    return count != 2 && count != 3;
}
