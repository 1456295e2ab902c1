/* registration MAPPINGS REGIONS: prints the seconds that registering so many regions takes beside so many mappings. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { PAGE = 4096, REGION = 64 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char *map(size_t length) {
    return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **arguments) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
    struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
    if (count != 3 || !pd) {
        return 2;
    }
    size_t mappings = strtoul(arguments[1], NULL, 10);
    size_t regions = strtoul(arguments[2], NULL, 10);
    char *memory = map(regions * REGION);
    char *striped = map(mappings * PAGE);
    for (size_t page = 0; page < mappings; page += 2) {
        if (mprotect(striped + page * PAGE, PAGE, PROT_READ) != 0) {
            perror("mprotect");
            return 1;
        }
    }
    double start = now();
    for (size_t index = 0; index < regions; index++) {
        if (!ibv_reg_mr(pd, memory + index * REGION, REGION, IBV_ACCESS_LOCAL_WRITE)) {
            perror("ibv_reg_mr");
            return 1;
        }
    }
    printf("%f\n", now() - start);
    return 0;
}
