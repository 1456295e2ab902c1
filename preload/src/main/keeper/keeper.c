/*
 * keeper server|program COMMAND: runs a command of verbsim run, so that none of its processes outlives the run.
 *
 * It adopts every orphan of the command, and kills them all when its standard input ends, as that does when verbsim run
 * dies. It has a session of its own, so that Ctrl-C leaves the programs as they are until they have been explained.
 * Its status is the command's. A server that has succeeded lasts as long as any of its processes, as a daemon needs.
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, BY_SIGNAL = 128 };

static pid_t command;
static int status = -1;

/* A name in /proc/PID/stat may hold anything, so the fields are counted from its end. */
static long parent_of(const char *process) {
    char text[512];
    (void)snprintf(text, sizeof text, "/proc/%s/stat", process);
    int fd = open(text, O_RDONLY);
    ssize_t length = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end ? strtol(name_end + sizeof ") S", NULL, 10) : 0;
}

static void kill_children(void) {
    DIR *processes = opendir("/proc");
    for (struct dirent *entry = NULL; processes && (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(entry->d_name) == getpid()) {
            kill((pid_t)pid, SIGKILL);
        }
    }
    if (processes) {
        closedir(processes);
    }
}

/* Returns whether any child is left. */
static bool reap(void) {
    int how = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &how, WNOHANG)) > 0) {
        if (child == command) {
            status = WIFEXITED(how) ? WEXITSTATUS(how) : BY_SIGNAL + WTERMSIG(how);
        }
    }
    return child == 0;
}

/* The library makes stdout line-buffered where it is this pipe, so that a program which hangs has shown its output. */
static void become(const char *text) {
    struct stat output;
    char inode[sizeof "18446744073709551615"];
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (fstat(STDOUT_FILENO, &output) == 0) {
        (void)snprintf(inode, sizeof inode, "%ju", (uintmax_t)output.st_ino);
        setenv("VERBSIM_OUTPUT_PIPE", inode, 1);
    }
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO) {
        execl("/bin/sh", "sh", "-c", text, NULL);
    }
    perror("verbsim: cannot run sh");
    _exit(CANNOT_RUN);
}

int main(int count, char **words) {
    sigset_t awaited;
    struct signalfd_siginfo news = {0};
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {signalfd(-1, &awaited, SFD_CLOEXEC), POLLIN, 0}};
    setsid();
    if (count != 3 || sources[1].fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) || (command = fork()) < 0) {
        perror("verbsim: cannot start a process");
        return CANNOT_RUN;
    }
    if (command == 0) {
        become(words[2]);
    }
    bool server = strcmp(words[1], "server") == 0;
    while (reap() && (status < 0 || (server && status == 0)) && !sources[0].revents && news.ssi_signo != SIGTERM) {
        if (poll(sources, 2, -1) > 0 && sources[1].revents && read(sources[1].fd, &news, sizeof news) < 0) {
            break;
        }
    }
    while (reap()) {
        kill_children();
        poll(NULL, 0, 1);
    }
    return status;
}
