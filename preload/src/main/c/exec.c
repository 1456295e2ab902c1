/* The one native method of verbsim exec, by which the JVM becomes the program. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jni.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* The last words of this process's command line, as the very bytes, which Java's decoding may not have kept. */
static char **last_words(int count) {
    FILE *line = fopen("/proc/self/cmdline", "re");
    char **words = calloc((size_t)count + 1, sizeof *words);
    if (!line || !words) {
        return NULL;
    }
    int total = 0;
    for (int byte; (byte = getc(line)) != EOF;) {
        total += byte == '\0';
    }
    rewind(line);
    for (int index = 0; index < total; index++) {
        char *word = NULL;
        size_t size = 0;
        if (getdelim(&word, &size, '\0', line) < 0) {
            return NULL;
        }
        if (index >= total - count) {
            words[index - (total - count)] = word;
        }
    }
    return total > count ? words : NULL;
}

/* Before any of our code runs, the JDK keeps one end of a socket pair of its own, and closes the other. */
static bool is_half_of_own_pair(int fd) {
    struct ucred maker;
    struct pollfd end = {.fd = fd};
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &(socklen_t){sizeof maker}) == 0 && maker.pid == getpid() &&
           poll(&end, 1, 0) == 1 && (end.revents & POLLHUP);
}

/* The JVM's other threads open files up to the last moment, so this one first takes a table of its own. */
static void keep_only(const jint *kept, jsize count) {
    (void)unshare(CLONE_FILES);
    DIR *table = opendir("/proc/thread-self/fd");
    for (struct dirent *entry; table && (entry = readdir(table));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        bool wanted = entry->d_name[0] == '.';
        for (jsize index = 0; index < count; index++) {
            wanted = wanted || kept[index] == fd;
        }
        if (!wanted || (fd > STDERR_FILENO && is_half_of_own_pair(fd))) {
            fcntl(fd, F_SETFD, FD_CLOEXEC);
        }
    }
    if (table) {
        closedir(table);
    }
}

/* Returns an errno, if it returns at all. Then the JVM ends, so nothing is freed. */
JNIEXPORT jint JNICALL Java_io_verbsim_cli_exec_Replacement_execute(
        JNIEnv *jni, jclass type, jint word_count, jobjectArray variables, jintArray kept_descriptors) {
    char **words = last_words(word_count);
    sigset_t blocked;
    (void)type;
    if (!words) {
        return EINVAL;
    }
    for (jsize index = 0; index < (*jni)->GetArrayLength(jni, variables); index++) {
        jstring variable = (*jni)->GetObjectArrayElement(jni, variables, index);
        putenv((char *)(*jni)->GetStringUTFChars(jni, variable, NULL));
    }
    keep_only((*jni)->GetIntArrayElements(jni, kept_descriptors, NULL), (*jni)->GetArrayLength(jni, kept_descriptors));
    /* The JVM's threads block SIGQUIT, and a mask outlives exec. */
    sigemptyset(&blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    execvp(words[0], words);
    return errno;
}
