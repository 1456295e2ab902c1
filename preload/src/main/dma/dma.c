/* The native methods of ProcessMemory. An agent reaches many ranges of a program's memory in one system call, and wakes its threads. */
#include <jni.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_PIECES = 1000 };

/*
 * Linux copies each local vector by itself, in order, and looks up the pages of each remote one. x86 shows stores in the
 * order of the copies, so there neighbouring pieces can share a look-up. Elsewhere the look-up's locks are the barrier.
 */
#ifdef __x86_64__
static const bool SHARES_LOOKUPS = true;
#else
static const bool SHARES_LOOKUPS = false;
#endif

/* The guard's byte goes first, and Linux stops at the first range that is not mapped. Returns the bytes moved after it. */
JNIEXPORT jlong JNICALL Java_io_verbsim_runtime_local_ProcessMemory_transfer(
        JNIEnv *jni, jclass type, jint pid, jlong guard, jboolean store, jlong bytes, jlongArray pieces, jint count) {
    jlong words[2 * MAX_PIECES];
    struct iovec local[MAX_PIECES + 1];
    struct iovec remote[MAX_PIECES + 1];
    char guard_byte = 0;
    (void)type;
    if (count < 0 || count > MAX_PIECES) {
        return 0;
    }
    (*jni)->GetLongArrayRegion(jni, pieces, 0, 2 * count, words);
    local[0] = (struct iovec){&guard_byte, 1};
    remote[0] = (struct iovec){(void *)guard, 1};
    size_t last = 0;
    for (size_t i = 0; i < (size_t)count; i++) {
        char *address = (char *)words[2 * i];
        size_t length = (size_t)words[2 * i + 1];
        local[i + 1] = (struct iovec){(void *)bytes, length};
        bytes += (jlong)length;
        if (SHARES_LOOKUPS && address == (char *)remote[last].iov_base + remote[last].iov_len) {
            remote[last].iov_len += length;
        } else {
            remote[++last] = (struct iovec){address, length};
        }
    }
    ssize_t moved = (store ? process_vm_writev : process_vm_readv)(pid, local, (size_t)count + 1, remote, last + 1, 0);
    return moved > 0 ? moved - 1 : 0;
}

JNIEXPORT void JNICALL Java_io_verbsim_runtime_local_ProcessMemory_wakeAll(JNIEnv *jni, jclass type, jobject shared, jint offset) {
    (void)type;
    syscall(SYS_futex, (char *)(*jni)->GetDirectBufferAddress(jni, shared) + offset, FUTEX_WAKE, INT_MAX);
}
