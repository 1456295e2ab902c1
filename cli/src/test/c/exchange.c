/*
 * One of two equal ends of an RC connection. It writes, reads and sends slices of many sizes, runs atomics, and then
 * checks every byte of its memory, the gaps between slices too. Its user carries lines between the two ends:
 *
 *   out: GID LID QPN ADDRESS RKEY    in: the peer's     out: connected    in: go    out: verified    in: end
 *
 * Each of the first four areas holds the slices one after another, with a gap before each. Byte i of SOURCE is
 * pattern(ADDRESS, i). Exchange.java is the same program on the SDK.
 */
#include <arpa/inet.h>

#include "rig.h"

enum { AREA = 1 << 20, GAP = 3, ADDS = 8, INLINE = 128 };
enum { SOURCE = 0, WRITTEN = AREA, READ = 2 * AREA, RECEIVED = 3 * AREA, WORDS = 4 * AREA };

static const size_t SIZES[] = {1, 2, 8, 28, 29, 128, 1023, 1024, 1025, 4096, 65536, 300001, 600000};
enum { SLICES = sizeof SIZES / sizeof *SIZES };

static uint8_t pattern(uint64_t address, size_t index) {
    return (uint8_t)(1 + (address / 4096 + index * 7 + index / 1021) % 255);
}

static void post_atomic(struct ibv_qp *qp, struct ibv_sge result, int opcode, uint64_t target, uint32_t rkey,
                        uint64_t compare_add, uint64_t swap) {
    post(qp, (struct ibv_send_wr){
                 .opcode = opcode, .sg_list = &result, .num_sge = 1, .wr.atomic = {target, compare_add, swap, rkey}});
}

int main(void) {
    char gid[INET6_ADDRSTRLEN];
    struct endpoint peer;
    uint64_t remote;
    uint32_t rkey;
    uint8_t *memory = aligned_alloc(4096, WORDS + 4096);
    /* The peer's target, and then the results of this end's atomics. */
    uint64_t *words = (uint64_t *)(memory + WORDS);

    open_device();
    memset(memory, 0, WORDS + 4096);
    for (size_t index = 0; index < AREA; index++) {
        memory[SOURCE + index] = pattern((uintptr_t)memory, index);
    }
    struct ibv_mr *mr = ibv_reg_mr(pd, memory, WORDS + 4096, ALL_ACCESS);
    struct ibv_cq *cq = new_cq();
    struct ibv_qp *qp = new_qp(cq, NULL);
    struct endpoint own = endpoint_of(qp);
    CHECK(mr);
    for (size_t slice = 0, at = GAP; slice < SLICES; at += SIZES[slice++] + GAP) {
        post_receive(qp, slice, sge_of(mr, RECEIVED + at, SIZES[slice] + GAP));
    }

    printf("%s %u %u %" PRIuPTR " %u\n", inet_ntop(AF_INET6, &own.gid, gid, sizeof gid), own.lid, own.qpn,
           (uintptr_t)memory, mr->rkey);
    CHECK(scanf("%45s %u %u %" SCNu64 " %u%*c", gid, &peer.lid, &peer.qpn, &remote, &rkey) == 5);
    CHECK(inet_pton(AF_INET6, gid, &peer.gid) == 1);
    connect_to(qp, peer);
    puts("connected");
    await_line();

    uint64_t target = remote + WORDS, step = 0x0100000001;
    for (int add = 0; add < ADDS; add++) {
        post_atomic(qp, sge_of(mr, WORDS + 8 * (1 + add), 8), IBV_WR_ATOMIC_FETCH_AND_ADD, target, rkey, step, 0);
    }
    post_atomic(qp, sge_of(mr, WORDS + 8 * (1 + ADDS), 8), IBV_WR_ATOMIC_CMP_AND_SWP, target, rkey, 1, 2);
    post_atomic(qp, sge_of(mr, WORDS + 8 * (2 + ADDS), 8), IBV_WR_ATOMIC_CMP_AND_SWP, target, rkey, ADDS * step, 42);
    /* The last send tells the peer that all before it has landed. */
    for (size_t slice = 0, at = GAP; slice < SLICES; at += SIZES[slice++] + GAP) {
        size_t half = SIZES[slice] / 2;
        struct ibv_sge from[] = {sge_of(mr, SOURCE + at, half), sge_of(mr, SOURCE + at + half, SIZES[slice] - half)};
        struct ibv_sge into = sge_of(mr, READ + at, SIZES[slice]);
        unsigned flags = SIZES[slice] <= INLINE ? IBV_SEND_INLINE : 0;
        post(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .sg_list = from, .num_sge = 2, .send_flags = flags,
                                      .wr.rdma = {remote + WRITTEN + at, rkey}});
        post(qp, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_READ, .sg_list = &into, .num_sge = 1,
                                      .wr.rdma = {remote + SOURCE + at, rkey}});
        post(qp, (struct ibv_send_wr){.opcode = IBV_WR_SEND_WITH_IMM, .sg_list = from, .num_sge = 2,
                                      .send_flags = flags, .imm_data = htonl(1000 + slice)});
    }

    for (size_t left = ADDS + 2 + 4 * SLICES, received = 0; left > 0; left--) {
        struct ibv_wc wc = next_completion(cq);
        if (wc.status != IBV_WC_SUCCESS) {
            printf("failed: %s\n", ibv_wc_status_str(wc.status));
            return 1;
        }
        if (wc.opcode == IBV_WC_RECV) {
            CHECK(wc.wr_id == received && wc.byte_len == SIZES[received] && ntohl(wc.imm_data) == 1000 + received);
            received++;
        }
    }

    uint8_t *expected = calloc(1, AREA);
    for (size_t slice = 0, at = GAP; slice < SLICES; at += SIZES[slice++] + GAP) {
        for (size_t index = at; index < at + SIZES[slice]; index++) {
            expected[index] = pattern(remote, index);
        }
    }
    CHECK(!memcmp(memory + WRITTEN, expected, AREA));
    CHECK(!memcmp(memory + READ, expected, AREA));
    CHECK(!memcmp(memory + RECEIVED, expected, AREA));
    for (uint64_t add = 0; add <= ADDS; add++) {
        CHECK(words[1 + add] == add * step);
    }
    CHECK(words[2 + ADDS] == ADDS * step && words[0] == 42);
    puts("verified");

    await_line();
    CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_cq(cq) && !ibv_dereg_mr(mr) && !ibv_dealloc_pd(pd));
    CHECK(!ibv_destroy_comp_channel(channel) && !ibv_close_device(context));
    return 0;
}
