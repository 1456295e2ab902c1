#include "stacks.h"

#include "agent.h"
#include "device.h"
#include "unwinding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STACKS = 4096, MAX_SYMBOL = 1024 };

/* The symbol is followed by the path of the binary. */
struct frame {
    uint64_t offset;
    uint32_t depth;
    uint32_t symbol_length;
    char text[MAX_BODY - (2 * sizeof(uint64_t))];
};

/* A hash of the stack and the device that each number stands for. A stack whose number is taken is sent again. */
static _Atomic uint64_t sent[STACKS];

static size_t write_path(const struct link_map *binary, char *into, size_t room) {
    if (binary->l_name[0]) {
        return (size_t)((char *)mempcpy(into, binary->l_name, strnlen(binary->l_name, room)) - into);
    }
    ssize_t length = readlink("/proc/self/exe", into, room);
    return length < 0 ? 0 : (size_t)length;
}

static void send_frames(int fd, int32_t number, void *const *returns, int count) {
    struct frame frame = {0};
    Dl_info own;
    dladdr((void *)sent, &own);
    for (int i = 0; i < count; i++) {
        /* The byte before a return address lies in the call, and so on its line. */
        const char *site = (const char *)returns[i] - 1;
        Dl_info found;
        struct link_map *binary = NULL;
        if (!dladdr1(site, &found, (void **)&binary, RTLD_DL_LINKMAP) || found.dli_fbase == own.dli_fbase) {
            continue;
        }
        const char *symbol = found.dli_sname ? found.dli_sname : "";
        /* libibverbs and the drivers in its folder have called this library on the program's behalf. */
        if (frame.depth == 0 && strstr(binary->l_name, "libibverbs")) {
            continue;
        }
        frame.offset = (uintptr_t)site - binary->l_addr;
        frame.symbol_length = (uint32_t)strnlen(symbol, MAX_SYMBOL);
        memcpy(frame.text, symbol, frame.symbol_length);
        size_t path_length = write_path(binary, frame.text + frame.symbol_length, sizeof frame.text - frame.symbol_length);
        device_note(fd, FRAME, number, &frame, offsetof(struct frame, text) + frame.symbol_length + path_length);
        frame.depth++;
    }
}

int32_t stack_of_call(int fd) {
    void *returns[MAX_DEPTH];
    int count = unwind(returns);
    uint64_t hash = device_identity(fd);
    for (int i = 0; i < count; i++) {
        hash = (hash ^ (hash >> 29) ^ (uintptr_t)returns[i]) * 0x9e3779b97f4a7c15U;
    }
    int32_t number = (int32_t)((hash >> 32) % STACKS);
    if (sent[number] != hash) {
        send_frames(fd, number, returns, count);
        sent[number] = hash;
    }
    return number;
}
