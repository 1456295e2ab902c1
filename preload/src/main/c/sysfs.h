/* Where the files of the node's device, and those that name a host, really are: in the tree that verbsim exec has made. */
#ifndef VERBSIM_SYSFS_H
#define VERBSIM_SYSFS_H

#include <stdbool.h>

#define DEVICE_FILE "/dev/infiniband/uverbs0"
#define CM_FILE "/dev/infiniband/rdma_cm"

/* What the device file opens as. It is a character device, and its ioctl fails with ENOTTY. */
#define DEVICE_STAND_IN "/dev/zero"

struct sysfs_path {
    char text[1024];
};

/* DEVICE_FILE or CM_FILE, if the path leads to one of them, and else null. */
const char *sysfs_device(const char *path);

/* The path itself, unless it is one of the node's. Then its place in the tree, which is written into the room. */
const char *sysfs_locate(const char *path, struct sysfs_path *room);

/* Turns a path in the tree into the one that it stands for. */
void sysfs_unlocate(char *path);

/*
 * Takes a descriptor that has just been opened by a located path. If it is a file whose value changes, such as a counter,
 * it is replaced by one that holds the agent's value.
 */
void sysfs_refresh(int fd, const char *path);

#endif
