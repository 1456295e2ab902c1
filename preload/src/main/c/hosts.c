#include "hosts.h"

#include "agent.h"
#include "cancellation.h"
#include "next.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NODES = 16384 };

static _Atomic(struct host *) known[MAX_NODES + 1];
static atomic_uint highest;

static in_addr_t resolve(const char *machine) {
    struct addrinfo *found = NULL;
    if (NEXT(getaddrinfo)(machine, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0) {
        return 0;
    }
    in_addr_t address = ntohl(((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr);
    freeaddrinfo(found);
    return address;
}

static const struct host *keep(const struct host *host) {
    unsigned index = host->address - NETWORK;
    struct host *kept = index <= MAX_NODES ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = *host;
        known[index] = kept;
        for (unsigned seen = highest; seen < index && !atomic_compare_exchange_weak(&highest, &seen, index);) {
        }
    }
    return kept;
}

/* This node is known even when the fabric is away. */
static const struct host *own(const struct node *node) {
    struct host host = {.address = node->address, .real = node->loopback};
    memcpy(host.name, node->name, sizeof host.name);
    inet_ntop(AF_INET, &(in_addr_t){htonl(node->address)}, host.address_text, sizeof host.address_text);
    return keep(&host);
}

/* A node on another machine is asked about each time, since a container's address changes when it restarts. */
static bool is_settled(const struct host *host) {
    return host && host_is_loopback(host->real);
}

static bool ask(const char *question, const struct host **host) {
    struct message answer;
    struct host found = {0};
    char machine[NI_MAXHOST];
    int error = errno;
    DEFER_CANCELLATION;
    int socket = agent_dial(FIND_HOST, 0, question, strlen(question), &answer);
    *host = NULL;
    if (socket >= 0) {
        NEXT(close)(socket);
        answer.body[answer.length < MAX_BODY ? answer.length : 0] = '\0';
        if (NEXT(sscanf)(answer.body, "%15s %63s %1024s", found.address_text, found.name, machine) == 3) {
            found.address = ntohl(inet_addr(found.address_text));
            found.real = resolve(machine);
            const struct host *old = found.address - NETWORK <= MAX_NODES ? known[found.address - NETWORK] : NULL;
            *host = old && memcmp(old, &found, sizeof found) == 0 ? old : keep(&found);
        }
    }
    errno = error;
    return socket >= 0;
}

const struct host *host_named(const char *name) {
    const struct node *node = this_node();
    const struct host *host = NULL;
    if (!node || !name || !*name || strlen(name) >= MAX_NAME || strcmp(name, "localhost") == 0 || strchr(name, ':') ||
        inet_pton(AF_INET, name, &(struct in_addr){0}) == 1) {
        return NULL;
    }
    for (unsigned index = 1; index <= highest; index++) {
        host = known[index];
        if (is_settled(host) && strcmp(host->name, name) == 0) {
            return host;
        }
    }
    if (strcmp(name, node->name) == 0) {
        return own(node);
    }
    ask(name, &host);
    return host;
}

bool host_at(in_addr_t address, const struct host **host) {
    char text[INET_ADDRSTRLEN];
    unsigned index = address - NETWORK;
    const struct node *node = index > 0 && index <= MAX_NODES ? this_node() : NULL;
    *host = node ? known[index] : NULL;
    if (!node || is_settled(*host)) {
        return true;
    }
    if (address == node->address) {
        *host = own(node);
        return *host != NULL;
    }
    return ask(inet_ntop(AF_INET, &(in_addr_t){htonl(address)}, text, sizeof text), host);
}

bool host_is_loopback(in_addr_t real) {
    const struct node *node = this_node();
    return node && real / LOOPBACK_BLOCK == node->loopback / LOOPBACK_BLOCK;
}

in_addr_t host_shown(in_addr_t real) {
    return host_is_loopback(real) ? NETWORK + real % LOOPBACK_BLOCK : real;
}
