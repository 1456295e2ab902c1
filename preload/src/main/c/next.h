/* The functions that this library hooks, as the next library has them. Its own calls use these, and so pass no hook. */
/* They also call strtoul and sscanf this way, which newer headers rename to symbols that an older glibc lacks. */
#ifndef VERBSIM_NEXT_H
#define VERBSIM_NEXT_H

#define EXPORT __attribute__((visibility("default")))

/* The end of the heap. sbrk(0) would say the same, but UCX patches that function to call back into these hooks. */
extern void *__curbrk;

struct next {
    const char *name;
    void *_Atomic function;
};

/* The linker gathers every use into one section, so that all can be looked up at load. */
#define NEXT(function)                                                                                                 \
    ({                                                                                                                 \
        static struct next use __attribute__((section("verbsim_next"), used)) = {.name = #function};                   \
        (__typeof__(function) *)look_up_next(&use);                                                                    \
    })

/* Null for free, if it is dlsym that calls it in the course of looking for free. */
void *look_up_next(struct next *use);

/* A program may have loaded libibverbs with dlopen, where NEXT does not look. */
void *in_library(const char *file, const char *name);

#define IN_LIBIBVERBS(function) ((__typeof__(function) *)in_library("libibverbs.so.1", #function))

#endif
