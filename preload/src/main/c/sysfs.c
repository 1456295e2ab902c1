#include "sysfs.h"

#include "agent.h"
#include "next.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* It has "sys" and "dev" in it. */
static char root[sizeof(struct sysfs_path) / 2];
static size_t root_length;

__attribute__((constructor)) static void configure(void) {
    const char *tree = getenv("VERBSIM_TREE");
    if (tree && !root_length && strlen(tree) < sizeof root) {
        root_length = (size_t)snprintf(root, sizeof root, "%s", tree);
    }
}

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

bool sysfs_is_device(const char *path) {
    const char *rest = after(in_device_directory(path), "uverbs0", true);
    return rest && !*rest && agent_configured();
}

const char *sysfs_locate(const char *path, struct sysfs_path *room) {
    if (!in_device_directory(path) && !after(after(after(path, "sys", true), "class", true), "infiniband", false)) {
        return path;
    }
    if (sysfs_is_device(path)) {
        return DEVICE_STAND_IN;
    }
    if (!root_length) {
        configure();
    }
    if (root_length + strlen(path) >= sizeof room->text) {
        return path;
    }
    memcpy(room->text, root, root_length);
    memcpy(room->text + root_length, path, strlen(path) + 1);
    return room->text;
}

static bool is_in_tree(const char *path) {
    return root_length && strncmp(path, root, root_length) == 0 && path[root_length] == '/';
}

void sysfs_unlocate(char *path) {
    if (is_in_tree(path)) {
        memmove(path, path + root_length, strlen(path + root_length) + 1);
    }
}

static void replace_with_live_value(int fd) {
    char link[sizeof "/proc/thread-self/fd/2147483647"];
    struct sysfs_path path = {{0}};
    struct message answer;
    (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", fd);
    if (NEXT(readlink)(link, path.text, sizeof path.text - 1) <= 0 || !is_in_tree(path.text)) {
        return;
    }
    const char *name = path.text + root_length + 1;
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
    if (fd >= 0 && root_length && (*path != '/' || is_in_tree(path)) && fstat(fd, &status) == 0 &&
        S_ISREG(status.st_mode) && (status.st_mode & S_ISVTX)) {
        replace_with_live_value(fd);
    }
    errno = error;
}
