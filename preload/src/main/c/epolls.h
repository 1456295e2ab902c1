/* An epoll watches a file and not its descriptor, so it forgets a socket that dup3 replaces. */
#ifndef VERBSIM_EPOLLS_H
#define VERBSIM_EPOLLS_H

#include <sys/types.h>

/* Has each epoll that watched the socket with this inode, which must still be open, watch the descriptor's new one. */
void epolls_follow(int fd, ino_t old_inode);

#endif
