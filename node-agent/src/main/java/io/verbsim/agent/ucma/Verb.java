package io.verbsim.agent.ucma;

import java.util.Optional;
import java.util.stream.Stream;

/** The commands of librdmacm that are served, each with its length and the name of the call that sends it. */
enum Verb {
    CREATE_ID(0, 24, "rdma_create_id"),
    DESTROY_ID(1, 16, "rdma_destroy_id"),
    BIND_IP(2, 40, "rdma_bind_addr"),
    RESOLVE_IP(3, 64, "rdma_resolve_addr"),
    RESOLVE_ROUTE(4, 8, "rdma_resolve_route"),
    QUERY_ROUTE(5, 12, "rdma_get_local_addr"),
    CONNECT(6, 276, "rdma_connect"),
    LISTEN(7, 8, "rdma_listen"),
    ACCEPT(8, 284, "rdma_accept"),
    REJECT(9, 264, "rdma_reject"),
    DISCONNECT(10, 4, "rdma_disconnect"),
    INIT_QP_ATTR(11, 16, "rdma_init_qp_attr"),
    GET_EVENT(12, 8, "rdma_get_cm_event"),
    SET_OPTION(14, 24, "rdma_set_option"),
    NOTIFY(15, 8, "rdma_notify"),
    JOIN_IP_MCAST(16, 48, "rdma_join_multicast"),
    LEAVE_MCAST(17, 16, "rdma_leave_multicast"),
    MIGRATE_ID(18, 16, "rdma_migrate_id");

    final int length;
    final String call;
    private final int number;

    Verb(int number, int length, String call) {
        this.number = number;
        this.length = length;
        this.call = call;
    }

    static Optional<Verb> of(int number) {
        return Stream.of(values()).filter(verb -> verb.number == number).findAny();
    }
}
