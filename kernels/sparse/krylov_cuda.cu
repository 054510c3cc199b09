#include "kernels/sparse/tile_dots_cuda.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

#include "kernels/sparse/recurrences_math.h"
#include "kernels/sparse/vector_updates_math.h"

/* One block for each tile, whose threads stride through its rows. Memory bounds the speed. */
template <SweepKind KIND, int DOTS>
static __global__ void __launch_bounds__(TILE_THREADS)
    sweep_kernel(const __grid_constant__ Krylov krylov)
{
    SweepScalars scalars = sweep_scalars(krylov.state);
    if (krylov.state->halt) {
        return;
    }
    int64_t first = blockIdx.x * krylov.tiles.tile_rows;
    int height = tiles_height(krylov.tiles, blockIdx.x);
    double terms[2] = {};
    for (int row = static_cast<int>(threadIdx.x); row < height; row += TILE_THREADS) {
        sweep_at(KIND, &krylov, scalars, first + row, &terms[0], &terms[1]);
    }
    if constexpr (DOTS > 0) {
        tile_add(terms, DOTS, krylov.sums);
    }
}

static Status sweep(Stream *stream, const Sweep *arguments)
{
#define SWEEP_KERNEL(name, dots) sweep_kernel<name, dots>,
    void (*const kernels[])(Krylov) = {EACH_SWEEP(SWEEP_KERNEL)};
    auto tiles = static_cast<unsigned>(tiles_count(arguments->krylov.tiles));
    return launch(stream, "sweep", kernels[arguments->kind], tiles, TILE_THREADS,
                  arguments->krylov);
}

/* The same mapping. A thread reads back only what it wrote itself. The basis bounds the speed. */
static __global__ void __launch_bounds__(TILE_THREADS)
    gram_schmidt_kernel(const __grid_constant__ GramSchmidt step)
{
    const Krylov &krylov = step.krylov;
    if (krylov.state->halt) {
        return;
    }
    int64_t first = blockIdx.x * krylov.tiles.tile_rows + threadIdx.x;
    int64_t end = blockIdx.x * krylov.tiles.tile_rows + tiles_height(krylov.tiles, blockIdx.x);
    for (int64_t row = first; row < end && (step.subtracted > 0 || step.normalizes);
         row += TILE_THREADS) {
        double value = step.target[row];
#pragma unroll 8
        for (int64_t k = 0; k < step.subtracted; k++) {
            value -= step.coefficients[k] * step.basis[k * krylov.stride + row];
        }
        gram_schmidt_store(&step, row, value);
    }

    for (int64_t group = 0; group < step.projected; group += TILE_DOT_LIMIT) {
        int dots = min(static_cast<int>(step.projected - group), static_cast<int>(TILE_DOT_LIMIT));
        double terms[TILE_DOT_LIMIT] = {};
        for (int64_t row = first; row < end; row += TILE_THREADS) {
            double value = step.target[row];
#pragma unroll
            for (int k = 0; k < TILE_DOT_LIMIT; k++) {
                terms[k] += value * (k < dots ? step.basis[(group + k) * krylov.stride + row] : 0);
            }
        }
        tile_add(terms, dots, krylov.sums + group);
        __syncthreads();
    }
}

static Status gram_schmidt(Stream *stream, const GramSchmidt *step)
{
    auto tiles = static_cast<unsigned>(tiles_count(step->krylov.tiles));
    return launch(stream, "orthogonalize", gram_schmidt_kernel, tiles, TILE_THREADS, *step);
}

constexpr int DECISION_THREADS = 256;

/* One block. Its threads move a batch of sums to shared memory, one thread rounds each, and in the
 * end the first decides. The launch and a few dependent loads bound the speed. */
static __global__ void __launch_bounds__(DECISION_THREADS)
    decision_kernel(const __grid_constant__ Decision decision)
{
    __shared__ ExactSum batch[WARP];
    if (decision.state->halt) {
        return;
    }
    int thread = static_cast<int>(threadIdx.x);
    for (int64_t first = 0; first < decision.count; first += WARP) {
        int count = min(static_cast<int>(decision.count - first), WARP);
        for (int at = thread; at < count * EXACT_WORDS; at += DECISION_THREADS) {
            int64_t *word = &decision.sums[first + at / EXACT_WORDS].words[at % EXACT_WORDS];
            batch[at / EXACT_WORDS].words[at % EXACT_WORDS] = *word;
            *word = 0;
        }
        __syncthreads();
        if (thread < count) {
            decision.totals[first + thread] = exact_sum_value(&batch[thread]);
        }
        __syncthreads();
    }
    if (thread == 0) {
        decision_take(&decision);
    }
}

static Status decide(Stream *stream, const Decision *decision)
{
    return launch(stream, "decide", decision_kernel, 1, DECISION_THREADS, *decision);
}

void cuda_add_krylov_kernels(SparseKernels *kernels)
{
    kernels->sweep = sweep;
    kernels->gram_schmidt = gram_schmidt;
    kernels->decide = decide;
}
