#include "node.h"

#include "next.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char PREFIX[] = "VERBSIM_ON_";

static struct node node;

/*
 * An MPI launcher copies its own variables over those of the ranks that it starts on other nodes. So each exec adds a
 * variable with the next number, and the highest counts.
 */
static const char *description(void) {
    const char *found = NULL;
    unsigned long highest = 0;
    for (char **variable = environ; variable && *variable; variable++) {
        char *end = NULL;
        if (strncmp(*variable, PREFIX, sizeof PREFIX - 1) == 0) {
            unsigned long number = NEXT(strtoul)(*variable + sizeof PREFIX - 1, &end, 10);
            if (*end == '=' && number > highest) {
                highest = number;
                found = end + 1;
            }
        }
    }
    return found;
}

/* It is copied at once, since a program may clear its environment. */
__attribute__((constructor)) static void configure(void) {
    char address[INET_ADDRSTRLEN];
    char loopback[INET_ADDRSTRLEN];
    const char *text = node.address ? NULL : description();
    if (text &&
        NEXT(sscanf)(text, "%63[^,],%15[^,],%15[^,],%63[^,],%511[^\n]", node.name, address, loopback, node.socket,
                     node.tree) == 5) {
        node.alone = getenv("VERBSIM_OWN_NETWORK");
        node.loopback = ntohl(inet_addr(loopback));
        node.address = ntohl(inet_addr(address));
    }
}

const struct node *this_node(void) {
    /* Another library's constructor may come here before ours has run. */
    if (!node.address) {
        configure();
    }
    return node.address ? &node : NULL;
}
