#include "epolls.h"

#include "next.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum { MAX_LINE = 256 };

/* The line's form is that of ep_show_fdinfo. The information on any other kind of file has no such line. */
static void follow(int epoll, int fd, ino_t old_inode) {
    char line[MAX_LINE];
    (void)snprintf(line, sizeof line, "/proc/thread-self/fdinfo/%d", epoll);
    FILE *information = NEXT(fopen)(line, "re");
    while (information && fgets(line, sizeof line, information)) {
        int watched = -1;
        unsigned events = 0;
        unsigned long data = 0;
        unsigned long inode = 0;
        if (NEXT(sscanf)(line, "tfd: %d events: %x data: %lx pos:%*d ino:%lx", &watched, &events, &data, &inode) == 4 &&
            watched == fd && inode == old_inode) {
            epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events, .data.u64 = data});
        }
    }
    if (information) {
        (void)fclose(information);
    }
}

void epolls_follow(int fd, ino_t old_inode) {
    DIR *descriptors = NEXT(opendir)("/proc/thread-self/fdinfo");
    if (!descriptors) {
        return;
    }
    for (struct dirent *entry = NULL; (entry = readdir(descriptors));) { // NOLINT(concurrency-mt-unsafe)
        if (entry->d_name[0] != '.') {
            follow((int)NEXT(strtoul)(entry->d_name, NULL, 10), fd, old_inode);
        }
    }
    closedir(descriptors);
}
