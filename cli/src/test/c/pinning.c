/* pinning WAY: a region's pages are replaced in one way. The region must keep the old ones, and never touch the new. */
#include "rig.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum { PAGE = 4096, LENGTH = 64 * PAGE, OLD = 'o', NEW = 'n', WRITTEN = 'w' };
enum { THREADS = 8, TURNS = 400, GUARD_INSTALL = 102, GUARD_REMOVE = 103 };

#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static struct ibv_cq *cq;
static struct ibv_qp *requester;
static struct ibv_mr *local;

static char *map_at(void *address, size_t length, int flags) {
    char *memory = mmap(address, length, READ_WRITE, flags | (address ? MAP_FIXED : 0), -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static struct ibv_mr *register_old(char *memory) {
    struct ibv_mr *region = ibv_reg_mr(pd, memset(memory, OLD, LENGTH), LENGTH, ALL_ACCESS);
    CHECK(region);
    return region;
}

static void transfer(enum ibv_wr_opcode opcode, struct ibv_mr *region) {
    struct ibv_sge sge = sge_of(local, 0, LENGTH);
    post(requester, (struct ibv_send_wr){
                        .opcode = opcode, .sg_list = &sge, .num_sge = 1, .wr.rdma = {(uintptr_t)region->addr, region->rkey}});
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS);
}

static bool all_are(const char *bytes, size_t length, char value) {
    return bytes[0] == value && memcmp(bytes, bytes + 1, length - 1) == 0;
}

static bool region_holds(struct ibv_mr *region, char value) {
    transfer(IBV_WR_RDMA_READ, region);
    return all_are(local->addr, LENGTH, value);
}

static void write_through(struct ibv_mr *region) {
    memset(local->addr, WRITTEN, LENGTH);
    transfer(IBV_WR_RDMA_WRITE, region);
    memset(local->addr, 0, LENGTH);
    CHECK(region_holds(region, WRITTEN));
}

/* There are new pages where the region was. */
static void check_replaced(struct ibv_mr *region) {
    memset(region->addr, NEW, LENGTH);
    CHECK(region_holds(region, OLD));
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, NEW));
    CHECK(!ibv_dereg_mr(region));
}

static int mappings_of(const char *name) {
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[PAGE];
    int count = 0;
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        count += strstr(line, name) != NULL;
    }
    CHECK(!fclose(maps));
    return count;
}

static void by_munmap(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!munmap(region->addr, LENGTH) && region_holds(region, OLD));
    map_at(region->addr, LENGTH, PRIVATE);
    check_replaced(region);
}

static void by_syscall(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!syscall(SYS_munmap, region->addr, LENGTH));
    map_at(region->addr, LENGTH, PRIVATE);
    check_replaced(region);
}

static void by_shmdt(void) {
    int segment = shmget(IPC_PRIVATE, LENGTH, 0600);
    char *memory = shmat(segment, NULL, 0);
    CHECK(!shmctl(segment, IPC_RMID, NULL));
    struct ibv_mr *region = register_old(memory);
    CHECK(!shmdt(memory));
    map_at(memory, LENGTH, PRIVATE | MAP_FIXED_NOREPLACE);
    check_replaced(region);
}

static void by_fixed(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    map_at(region->addr, LENGTH, PRIVATE);
    check_replaced(region);
}

static void by_madvise(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!madvise(region->addr, LENGTH, MADV_DONTNEED));
    check_replaced(region);
}

/* The pages move, and the region goes with them. */
static void by_mremap(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    char *moved = mremap(region->addr, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, map_at(NULL, LENGTH, PRIVATE));
    memset(map_at(region->addr, LENGTH, PRIVATE), NEW, LENGTH);
    write_through(region);
    CHECK(all_are(moved, LENGTH, WRITTEN) && all_are(region->addr, LENGTH, NEW));
    map_at(memset(moved, OLD, LENGTH), LENGTH, PRIVATE);
    check_replaced(region);
}

/* The chunk has a mapping of its own, and the next one gets its address. */
static void by_free(void) {
    CHECK(mallopt(M_MMAP_THRESHOLD, LENGTH) && mallopt(M_TRIM_THRESHOLD, 0) && mallopt(M_TOP_PAD, 0));
    malloc_trim(0);
    struct ibv_mr *region = register_old(malloc(LENGTH));
    free(region->addr);
    char *again = malloc(LENGTH);
    CHECK(again == region->addr);
    check_replaced(region);
    free(again);
}

/* The chunk is the last of the heap, which shrinks. Only the page that it starts in stays. */
static void by_trim(void) {
    CHECK(mallopt(M_MMAP_THRESHOLD, 8 * LENGTH) && mallopt(M_TRIM_THRESHOLD, 0) && mallopt(M_TOP_PAD, 0));
    /* libibverbs then has a free chunk for its next region, and takes none from the end. */
    CHECK(!ibv_dereg_mr(ibv_reg_mr(pd, local->addr, 1, 0)));
    char *chunk = malloc((size_t)2 * LENGTH);
    struct ibv_mr *region = register_old(chunk + LENGTH);
    free(chunk);
    CHECK((char *)sbrk(0) < (char *)region->addr);
    char *again = malloc((size_t)2 * LENGTH);
    CHECK(again + LENGTH == region->addr);
    check_replaced(region);
    free(again);
}

static void by_malloc_trim(void) {
    CHECK(mallopt(M_MMAP_THRESHOLD, 8 * LENGTH));
    char *chunk = malloc((size_t)3 * LENGTH);
    char *above = malloc((size_t)3 * LENGTH);
    struct ibv_mr *region = register_old(chunk + LENGTH);
    free(chunk);
    CHECK(malloc_trim(0));
    char *again = malloc((size_t)3 * LENGTH);
    CHECK(again + LENGTH == region->addr);
    memset(region->addr, 'n', LENGTH);
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, 'n'));
    free(again);
    free(above);
}

/* The heap of a thread shrinks only when the chunk above is freed too. */
static void *shrink_own_heap(void *unused) {
    char *chunk = malloc((size_t)3 * LENGTH);
    char *above = malloc((size_t)3 * LENGTH);
    struct ibv_mr *region = register_old(chunk + LENGTH);
    free(chunk);
    free(above);
    char *again = malloc((size_t)3 * LENGTH);
    CHECK(again + LENGTH == region->addr && all_are(region->addr, LENGTH, 0));
    memset(region->addr, NEW, LENGTH);
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, NEW));
    free(again);
    return unused;
}

static void *after_a_first_region(void *unused) {
    /* libibverbs then has a free chunk for its next region, and takes none from the end. */
    CHECK(!ibv_dereg_mr(ibv_reg_mr(pd, local->addr, 1, 0)));
    return shrink_own_heap(unused);
}

static void by_thread(void) {
    pthread_t thread = 0;
    CHECK(mallopt(M_MMAP_THRESHOLD, 8 * LENGTH) && mallopt(M_TRIM_THRESHOLD, 0) && mallopt(M_TOP_PAD, 0));
    CHECK(!pthread_create(&thread, NULL, after_a_first_region, NULL) && !pthread_join(thread, NULL));
}

/* The buffer of a library is at the same address once the library has been loaded again. */
static void by_dlclose(void) {
    const char *path = getenv("PLUGIN"); // NOLINT(concurrency-mt-unsafe)
    void *plugin = dlopen(path, RTLD_NOW);
    void *second_use = dlopen(path, RTLD_NOW);
    CHECK(plugin);
    struct ibv_mr *region = register_old(dlsym(plugin, "plugin_buffer"));
    CHECK(!dlclose(second_use));
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, WRITTEN));
    memset(region->addr, OLD, LENGTH);
    CHECK(!dlclose(plugin) && region_holds(region, OLD));
    CHECK(dlsym(dlopen(path, RTLD_NOW), "plugin_buffer") == region->addr);
    check_replaced(region);
}

static struct ibv_mr *stack_region;

/* The first thread registers a buffer deep in its stack. The second has that stack after it. */
static void *use_deep_stack(void *unused) {
    char buffer[2 * LENGTH];
    if (stack_region) {
        CHECK(stack_region->addr == buffer);
        check_replaced(stack_region);
    } else {
        stack_region = register_old(buffer);
    }
    return unused;
}

/* The top of a stack passes to the next thread as it is, unless the stack is too large for glibc's cache. */
static void *use_top_of_stack(void *cached) {
    char buffer[PAGE];
    memset(buffer, NEW, PAGE);
    if (!stack_region) {
        stack_region = ibv_reg_mr(pd, buffer, PAGE, ALL_ACCESS);
        return NULL;
    }
    struct ibv_sge sge = sge_of(local, 0, PAGE);
    memset(local->addr, WRITTEN, PAGE);
    CHECK(stack_region->addr == buffer);
    post(requester, (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE,
                                         .sg_list = &sge,
                                         .num_sge = 1,
                                         .wr.rdma = {(uintptr_t)buffer, stack_region->rkey}});
    CHECK(next_completion(cq).status == IBV_WC_SUCCESS && all_are(buffer, PAGE, cached ? WRITTEN : NEW));
    return NULL;
}

static void run_thread(void *(*run)(void *), void *argument, size_t stack_size) {
    pthread_t thread = 0;
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack_size));
    CHECK(!pthread_create(&thread, &attributes, run, argument) && !pthread_join(thread, NULL));
}

static void by_end_of_thread(void) {
    run_thread(use_deep_stack, NULL, 8 << 20);
    run_thread(use_deep_stack, NULL, 8 << 20);
}

static int use_deep_c11_stack(void *unused) {
    use_deep_stack(unused);
    return OLD;
}

static void by_end_of_c11_thread(void) {
    for (int turn = 0; turn < 2; turn++) {
        thrd_t thread = 0;
        int result = 0;
        CHECK(thrd_create(&thread, use_deep_c11_stack, NULL) == thrd_success);
        CHECK(thrd_join(thread, &result) == thrd_success && result == OLD);
    }
}

static void not_by_caching_a_stack(void) {
    run_thread(use_top_of_stack, cq, 8 << 20);
    run_thread(use_top_of_stack, cq, 8 << 20);
}

static void by_unmapping_a_stack(void) {
    run_thread(use_top_of_stack, NULL, 256 << 20);
    run_thread(use_top_of_stack, NULL, 256 << 20);
}

/* libc's own munmap passes no hook, like a system call in a program's assembly. The old bytes are then not known. */
static void by_unseen_call(void) {
    __typeof__(munmap) *unmap = (__typeof__(munmap) *)dlsym(dlopen("libc.so.6", RTLD_NOW), "munmap");
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!unmap(region->addr, LENGTH) && mmap(region->addr, LENGTH, READ_WRITE, PRIVATE, -1, 0) == region->addr);
    memset(region->addr, NEW, LENGTH);
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, NEW));
}

static void check_leads_to(struct ibv_mr *region, const char *memory) {
    static pthread_mutex_t transferring = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&transferring);
    write_through(region);
    pthread_mutex_unlock(&transferring);
    CHECK(all_are(memory, LENGTH, WRITTEN) && !ibv_dereg_mr(region));
}

static void *grow_mappings(void *unused) {
    for (int turn = 0; turn < TURNS; turn++) {
        struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
        char *grown = mremap(region->addr, LENGTH, 8L * LENGTH, MREMAP_MAYMOVE);
        check_leads_to(region, grown);
        CHECK(!munmap(grown, 8L * LENGTH));
    }
    return unused;
}

static void *free_before_deregistering(void *unused) {
    for (int turn = 0; turn < TURNS; turn++) {
        char *chunk = malloc(LENGTH);
        struct ibv_mr *unused_region = register_old(chunk);
        check_leads_to(register_old(chunk), chunk);
        free(chunk);
        CHECK(!ibv_dereg_mr(unused_region));
    }
    return unused;
}

/* One thread gets an address, and registers it, a moment after another's pages have left it. */
static void not_by_other_threads(void) {
    pthread_t threads[THREADS];
    CHECK(mallopt(M_MMAP_THRESHOLD, LENGTH));
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_create(&threads[i], NULL, i % 2 ? grow_mappings : free_before_deregistering, NULL));
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(!pthread_join(threads[i], NULL));
    }
}

static atomic_bool writing;

static void *move_to_and_fro(void *memory) {
    while (writing) {
        memory = mremap(memory, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, map_at(NULL, LENGTH, PRIVATE));
        CHECK(memory != MAP_FAILED);
    }
    return memory;
}

/* A card knows nothing of addresses, so its work goes on while the pages move. */
static void not_by_moving_during_transfers(void) {
    pthread_t thread = 0;
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    writing = true;
    CHECK(!pthread_create(&thread, NULL, move_to_and_fro, region->addr));
    for (int turn = 0; turn < TURNS; turn++) {
        char value = (char)('a' + (turn % 2));
        memset(local->addr, value, LENGTH);
        transfer(IBV_WR_RDMA_WRITE, region);
        CHECK(region_holds(region, value));
    }
    writing = false;
    CHECK(!pthread_join(thread, NULL));
}

/* Before Linux 6.13 there are no guards, and plain advice has to do. */
static void by_guard(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!madvise(region->addr, LENGTH, GUARD_INSTALL) ? !madvise(region->addr, LENGTH, GUARD_REMOVE)
                                                       : !madvise(region->addr, LENGTH, MADV_DONTNEED));
    check_replaced(region);
}

/* Linux reclaims no pinned page. */
static void not_by_lazy_free(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!madvise(region->addr, LENGTH, MADV_FREE) && !madvise(region->addr, LENGTH, MADV_PAGEOUT));
    CHECK(region_holds(region, OLD));
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, WRITTEN));
}

/* With a sanitizer too, a long chunk's pages go when it is freed. So they do if some are protected. */
static void by_free_of_long_chunk(void) {
    char *chunk = aligned_alloc(PAGE, 64 << 20);
    struct ibv_mr *region = register_old(chunk);
    CHECK(!mprotect(chunk + PAGE, PAGE, PROT_NONE));
    free(chunk);
    CHECK(region_holds(region, OLD));
}

/* Whoever else has mapped shared pages still sees the region there, until it is deregistered. */
static void by_unsharing(void) {
    int file = memfd_create("pinning-test", 0);
    CHECK(!ftruncate(file, LENGTH));
    char *other = mmap(NULL, LENGTH, READ_WRITE, MAP_SHARED, file, 0);
    struct ibv_mr *region = register_old(mmap(NULL, LENGTH, READ_WRITE, MAP_SHARED, file, 0));
    /* The second mapping must not take a hole that the program means to fill again. */
    char *hole = map_at(NULL, LENGTH, PRIVATE);
    CHECK(!munmap(hole, LENGTH));
    memset(map_at(region->addr, LENGTH, PRIVATE), NEW, LENGTH);
    map_at(hole, LENGTH, PRIVATE);
    write_through(region);
    CHECK(all_are(hole, LENGTH, 0));
    CHECK(all_are(other, LENGTH, WRITTEN) && all_are(region->addr, LENGTH, NEW));
    memset(other, OLD, LENGTH);
    CHECK(region_holds(region, OLD));
    CHECK(!ibv_dereg_mr(region) && mappings_of("pinning-test") == 1);
}

/* The region is the second half of a file. */
static struct ibv_mr *register_in_file(int file) {
    CHECK(!ftruncate(file, 2L * LENGTH));
    return register_old(mmap(NULL, LENGTH, READ_WRITE, MAP_SHARED, file, LENGTH));
}

static void by_truncating(void) {
    int file = memfd_create("pinning-test", 0);
    struct ibv_mr *region = register_in_file(file);
    CHECK(!ftruncate(file, LENGTH) && !ftruncate(file, 2L * LENGTH));
    check_replaced(region);
}

static void by_truncating_syscall(void) {
    int file = memfd_create("pinning-test", 0);
    struct ibv_mr *region = register_in_file(file);
    CHECK(!syscall(SYS_ftruncate, file, 0L) && !ftruncate(file, 2L * LENGTH));
    check_replaced(region);
}

static void by_punching(void) {
    int file = memfd_create("pinning-test", 0);
    struct ibv_mr *region = register_in_file(file);
    CHECK(!fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, LENGTH, LENGTH));
    check_replaced(region);
}

static void not_by_other_changes_of_the_file(void) {
    int file = memfd_create("pinning-test", MFD_ALLOW_SEALING);
    struct ibv_mr *region = register_in_file(file);
    CHECK(!fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, LENGTH + 1));
    CHECK(!ftruncate(file, (2L * LENGTH) - 1) && !ftruncate(file, 2L * LENGTH));
    CHECK(!fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) && ftruncate(file, 0) && errno == EPERM);
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, WRITTEN));
}

/* DMA passes over a page's protection. */
static void not_by_mprotect(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(!mprotect((char *)region->addr + PAGE, PAGE, PROT_NONE));
    write_through(region);
    CHECK(!mprotect(region->addr, LENGTH, PROT_READ) && all_are(region->addr, LENGTH, WRITTEN));
}

static void not_by_refused_calls(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, PRIVATE));
    CHECK(mmap(region->addr, LENGTH, READ_WRITE, MAP_SHARED | MAP_FIXED, -1, 0) == MAP_FAILED);
    CHECK(mremap(local->addr, LENGTH, LENGTH, MREMAP_FIXED, region->addr) == MAP_FAILED);
    CHECK(mremap(region->addr, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, (char *)region->addr + PAGE) == MAP_FAILED);
    CHECK(mremap(region->addr, LENGTH, 2L * LENGTH, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL) == MAP_FAILED);
    CHECK(madvise(region->addr, LENGTH, MADV_REMOVE));
    CHECK(!mlock(region->addr, PAGE) && madvise(region->addr, LENGTH, MADV_DONTNEED));
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, WRITTEN));
}

/* Registration caches count on this: freed memory that stays in the heap is still the region's. */
static void not_by_free(void) {
    CHECK(mallopt(M_MMAP_THRESHOLD, 8 * LENGTH) && mallopt(M_TRIM_THRESHOLD, 16 * LENGTH));
    struct ibv_mr *region = register_old(malloc(LENGTH));
    free(region->addr);
    char *again = malloc(LENGTH);
    CHECK(again == region->addr);
    write_through(region);
    CHECK(all_are(again, LENGTH, WRITTEN));
    free(again);
}

static void not_if_shared(void) {
    struct ibv_mr *region = register_old(map_at(NULL, LENGTH, MAP_SHARED | MAP_ANONYMOUS));
    CHECK(!madvise(region->addr, LENGTH, MADV_DONTNEED));
    write_through(region);
    CHECK(all_are(region->addr, LENGTH, WRITTEN));
}

/* Two regions share the old pages of a hole, and one that is registered later has the new. */
static void in_part(void) {
    struct ibv_mr *first = register_old(map_at(NULL, LENGTH, PRIVATE));
    struct ibv_mr *second = register_old(first->addr);
    char *memory = first->addr;
    char *hole = memset(map_at(memory + PAGE, PAGE, PRIVATE), NEW, PAGE);
    struct ibv_mr *later = ibv_reg_mr(pd, memory, LENGTH, ALL_ACCESS);
    write_through(first);
    CHECK(!ibv_dereg_mr(first) && region_holds(second, WRITTEN));
    CHECK(all_are(memory, PAGE, WRITTEN) && all_are(hole, PAGE, NEW) && all_are(hole + PAGE, PAGE, WRITTEN));
    write_through(later);
    CHECK(all_are(memory, LENGTH, WRITTEN));
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"munmap", by_munmap},     {"syscall", by_syscall},   {"fixed", by_fixed}, {"madvise", by_madvise},
                {"mremap", by_mremap},     {"free", by_free},         {"trim", by_trim},   {"kept", not_by_free},
                {"shared", not_if_shared}, {"part", in_part}, {"malloc_trim", by_malloc_trim}, {"shmdt", by_shmdt},
                {"thread", by_thread}, {"unsharing", by_unsharing}, {"mprotect", not_by_mprotect},
                {"dlclose", by_dlclose}, {"stack", by_end_of_thread}, {"cached_stack", not_by_caching_a_stack},
                {"large_stack", by_unmapping_a_stack}, {"lazy_free", not_by_lazy_free}, {"long", by_free_of_long_chunk},
                {"refused", not_by_refused_calls}, {"c11_stack", by_end_of_c11_thread},
                {"unseen", by_unseen_call}, {"racing", not_by_other_threads}, {"guard", by_guard},
                {"truncating_syscall", by_truncating_syscall}, {"moving", not_by_moving_during_transfers}, {"truncating", by_truncating}, {"punching", by_punching},
                {"same_file", not_by_other_changes_of_the_file}};
    open_device();
    cq = new_cq();
    requester = new_qp(cq, NULL);
    struct ibv_qp *responder = new_qp(cq, NULL);
    connect_to(requester, endpoint_of(responder));
    connect_to(responder, endpoint_of(requester));
    local = register_old(map_at(NULL, LENGTH, PRIVATE));
    for (size_t way = 0; count == 2 && way < sizeof ways / sizeof *ways; way++) {
        if (strcmp(arguments[1], ways[way].name) == 0) {
            ways[way].run();
            return 0;
        }
    }
    return 1;
}
