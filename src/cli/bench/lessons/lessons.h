/* The small kernels of the benchmarks that docs/guides/learn.md explains. */
#pragma once

#include "cli/bench/baselines/baselines.h"
#include "kernels/common/portable.h"

/* sum = a + b. On a GPU the three start on multiples of 16 bytes. */
typedef struct {
    int64_t count;
    const float *a;
    const float *b;
    float *sum;
} VectorAdd;

/* As much arithmetic for each word as you like. The target may be the source. */
typedef struct {
    int64_t count;
    int rounds;
    const uint32_t *source;
    uint32_t *target;
} Stir;

/* No two words give the same, and no compiler can merge rounds. */
#define STIRRED(word) ((word) * (2 * (word) + 1) + 12345)

FORMULA uint32_t stir_word(uint32_t word, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        word = STIRRED(word);
    }
    return word;
}

/* Half of the threads go through the sources forwards, and half backwards: the same work. */
typedef enum { BRANCH_NEVER, BRANCH_BY_WARP, BRANCH_BY_THREAD } Branching;

/* The textbook's gravity in single precision, done well or badly. */
typedef struct {
    Textbook problem;
    int block; /* threads in one; at most 1,024 */
    bool uses_shared_memory;
    Branching branching;
} GravityLesson;

/* The CPU's run at once, on the calling thread, as a program without streams would call them. */
typedef struct {
    void (*add_plainly)(const VectorAdd *arguments);
    void (*add)(const VectorAdd *arguments, int threads);
    void (*stir)(const Stir *arguments, int threads);
} CpuLessons;

typedef struct {
    Status (*add)(Stream *stream, const VectorAdd *arguments);
    Status (*stir)(Stream *stream, const Stir *arguments);
    Status (*gravity)(Stream *stream, const GravityLesson *arguments);
} GpuLessons;
