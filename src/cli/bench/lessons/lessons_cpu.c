/* The lessons on a CPU, compiled once for each instruction set. The build keeps the compiler from
 * using vectors where none are written. */
#include "cli/bench/lessons/table.h"
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"

typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

/* Vectors that are stirred together, to hide the latency of a multiplication. */
enum { CHAINS = 8 };

static void add_from(const VectorAdd *add, int64_t first)
{
    for (int64_t i = first; i < add->count; i++) {
        add->sum[i] = add->a[i] + add->b[i];
    }
}

static void add_plainly(const VectorAdd *add)
{
    add_from(add, 0);
}

static void add_vectors(const VectorAdd *add, int threads)
{
    int64_t vectors = add->count / LANES;
    const Floats *a = (const Floats *)add->a;
    const Floats *b = (const Floats *)add->b;
    Floats *sum = (Floats *)add->sum;
#pragma omp parallel for num_threads(threads)
    for (int64_t v = 0; v < vectors; v++) {
        sum[v] = a[v] + b[v];
    }
    add_from(add, vectors * LANES);
}

static void stir_vectors(const Stir *stir, int threads)
{
    int64_t bundles = stir->count / ((int64_t)CHAINS * LANES);
#pragma omp parallel for num_threads(threads)
    for (int64_t bundle = 0; bundle < bundles; bundle++) {
        Words words[CHAINS];
        memcpy(words, stir->source + bundle * CHAINS * LANES, sizeof words);
        for (int round = 0; round < stir->rounds; round++) {
            for (int c = 0; c < CHAINS; c++) {
                words[c] = STIRRED(words[c]);
            }
        }
        memcpy(stir->target + bundle * CHAINS * LANES, words, sizeof words);
    }
    for (int64_t i = bundles * CHAINS * LANES; i < stir->count; i++) {
        stir->target[i] = stir_word(stir->source[i], stir->rounds);
    }
}

void FOR_VECTOR(cpu_add_lessons)(LessonKernels *kernels)
{
    kernels->cpu_lessons = (CpuLessons){add_plainly, add_vectors, stir_vectors};
}
