/* late_listener COMMAND: binds port 5000 and has epoll watch it, as Asio does, and listens only after the command has run. */
#include "rig.h"

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { PORT = 5000, COOKIE = 0x1234567, SOON_MS = 20000 };

int main(int count, char **arguments) {
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(PORT)};
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(PORT), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = COOKIE};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    CHECK(count == 2 && !epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &event) && !bind(listener, (struct sockaddr *)&any, sizeof any));
    CHECK(!system(arguments[1]) && !listen(listener, 1)); // NOLINT(cert-env33-c,concurrency-mt-unsafe)
    CHECK(!connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&own, sizeof own));
    event = (struct epoll_event){0};
    CHECK(epoll_wait(epoll, &event, 1, SOON_MS) == 1 && event.events == EPOLLIN && event.data.u64 == COOKIE);
    return 0;
}
