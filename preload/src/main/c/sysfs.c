#include "sysfs.h"

#include "agent.h"
#include "cancellation.h"
#include "interface.h"
#include "next.h"
#include "node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A real ibacm would give librdmacm the machine's routes, so its files are looked for in the tree, which has none. */
static const char *const HOST_FILES[] = {"/etc/hostname", "/proc/sys/kernel/hostname", "/proc/sys/kernel/random/boot_id",
                                         "/run/ibacm.port", "/var/run/ibacm.port"};

/* Returns what follows this component, or null if the path goes elsewhere. Only a whole name ends in a slash. */
static const char *after(const char *path, const char *name, bool whole) {
    if (!path || *path != '/') {
        return NULL;
    }
    while (*path == '/' || (path[0] == '.' && path[1] == '/')) {
        path++;
    }
    size_t length = strlen(name);
    bool matches = strncmp(path, name, length) == 0 && (!whole || path[length] == '/' || path[length] == '\0');
    return matches ? path + length : NULL;
}

static const char *in_device_directory(const char *path) {
    return after(after(path, "dev", true), "infiniband", true);
}

const char *sysfs_device(const char *path) {
    const char *verbs = after(in_device_directory(path), "uverbs0", true);
    const char *cm = after(in_device_directory(path), "rdma_cm", true);
    if (verbs && !*verbs && this_node()) {
        return DEVICE_FILE;
    }
    return cm && !*cm && this_node() ? CM_FILE : NULL;
}

static bool belongs_to_node(const char *path) {
    const char *class = after(after(path, "sys", true), "class", true);
    for (size_t i = 0; path && i < sizeof HOST_FILES / sizeof *HOST_FILES; i++) {
        if (strcmp(path, HOST_FILES[i]) == 0) {
            return true;
        }
    }
    return in_device_directory(path) || after(class, "infiniband", false) ||
           after(after(class, "misc", true), "rdma_cm", true) || after(after(class, "net", true), INTERFACE_NAME, true);
}

const char *sysfs_locate(const char *path, struct sysfs_path *room) {
    if (!belongs_to_node(path) || !this_node()) {
        return path;
    }
    if (sysfs_device(path)) {
        return DEVICE_STAND_IN;
    }
    size_t root_length = strlen(this_node()->tree);
    if (root_length + strlen(path) >= sizeof room->text) {
        return path;
    }
    memcpy(room->text, this_node()->tree, root_length + 1);
    memcpy(room->text + root_length, path, strlen(path) + 1);
    return room->text;
}

/* Returns what follows the tree's root, or null if the path is elsewhere. */
static const char *in_tree(const char *path) {
    const struct node *node = this_node();
    size_t length = node ? strlen(node->tree) : 0;
    return node && strncmp(path, node->tree, length) == 0 && path[length] == '/' ? path + length : NULL;
}

void sysfs_unlocate(char *path) {
    const char *rest = in_tree(path);
    if (rest) {
        memmove(path, rest, strlen(rest) + 1);
    }
}

static void replace_with_live_value(int fd) {
    DEFER_CANCELLATION;
    char link[sizeof "/proc/thread-self/fd/2147483647"];
    struct sysfs_path path = {{0}};
    struct message answer;
    (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    if (NEXT(readlink)(link, path.text, sizeof path.text - 1) <= 0 || !in_tree(path.text)) {
        return;
    }
    const char *name = in_tree(path.text) + 1;
    int socket = agent_dial(READ_SYSFS, 0, name, strlen(name), &answer);
    if (socket < 0) {
        return;
    }
    NEXT(close)(socket);
    int value = memfd_create("verbsim-sysfs", MFD_CLOEXEC);
    if (value >= 0) {
        if (pwrite(value, answer.body, answer.length, 0) == answer.length) {
            dup3(value, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
        }
        NEXT(close)(value);
    }
}

/* A relative path may lead into the tree too. There the sticky bit marks the files that have no value on disk. */
void sysfs_refresh(int fd, const char *path) {
    struct stat status;
    int error = errno;
    if (fd >= 0 && this_node() && (*path != '/' || in_tree(path)) && NEXT(fstat)(fd, &status) == 0 &&
        S_ISREG(status.st_mode) && (status.st_mode & S_ISVTX)) {
        replace_with_live_value(fd);
    }
    errno = error;
}
