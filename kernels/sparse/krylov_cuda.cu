#include "kernels/sparse/tile_dots_cuda.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

#include "kernels/sparse/recurrences_math.h"
#include "kernels/sparse/vector_updates_math.h"

/* One block for each tile, whose threads stride through its rows. Memory bounds the speed. */
template <UpdateKind KIND, int DOTS>
static __global__ void __launch_bounds__(TILE_THREADS)
    update_kernel(const __grid_constant__ KrylovData krylov)
{
    UpdateScalars scalars = update_scalars(krylov.state);
    if (krylov.state->halt) {
        return;
    }
    int64_t first = blockIdx.x * krylov.tiles.tile_rows;
    int height = tiles_height(krylov.tiles, blockIdx.x);
    double terms[2] = {};
    for (int row = static_cast<int>(threadIdx.x); row < height; row += TILE_THREADS) {
        update_at(KIND, &krylov, scalars, first + row, &terms[0], &terms[1]);
    }
    if constexpr (DOTS > 0) {
        tile_add(terms, DOTS, krylov.sums);
    }
}

static Status vector_update(Stream *stream, const VectorUpdate *arguments)
{
#define UPDATE_KERNEL(name, dots) update_kernel<name, dots>,
    void (*const kernels[])(KrylovData) = {EACH_UPDATE(UPDATE_KERNEL)};
    auto tiles = static_cast<unsigned>(tiles_count(arguments->krylov.tiles));
    return launch(stream, "vector update", kernels[arguments->kind], tiles, TILE_THREADS,
                  arguments->krylov);
}

/* The same mapping. A thread reads back only what it wrote itself. The basis bounds the speed. */
static __global__ void __launch_bounds__(TILE_THREADS)
    gram_schmidt_kernel(const __grid_constant__ GramSchmidt step)
{
    const KrylovData &krylov = step.krylov;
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

constexpr int RECURRENCE_THREADS = 256;

/* One block. Its threads move a batch of sums to shared memory, one thread rounds each, and in the
 * end the first runs the recurrence. The launch and a few dependent loads bound the speed. */
static __global__ void __launch_bounds__(RECURRENCE_THREADS)
    recurrence_kernel(const __grid_constant__ Recurrence recurrence)
{
    __shared__ ExactSum batch[WARP];
    if (recurrence.state->halt) {
        return;
    }
    int thread = static_cast<int>(threadIdx.x);
    for (int64_t first = 0; first < recurrence.count; first += WARP) {
        int count = min(static_cast<int>(recurrence.count - first), WARP);
        for (int at = thread; at < count * EXACT_WORDS; at += RECURRENCE_THREADS) {
            int64_t *word = &recurrence.sums[first + at / EXACT_WORDS].words[at % EXACT_WORDS];
            batch[at / EXACT_WORDS].words[at % EXACT_WORDS] = *word;
            *word = 0;
        }
        __syncthreads();
        if (thread < count) {
            recurrence.totals[first + thread] = exact_sum_value(&batch[thread]);
        }
        __syncthreads();
    }
    if (thread == 0) {
        recurrence_apply(&recurrence);
    }
}

static Status recur(Stream *stream, const Recurrence *recurrence)
{
    return launch(stream, "recurrence", recurrence_kernel, 1, RECURRENCE_THREADS, *recurrence);
}

void cuda_add_krylov_kernels(SparseKernels *kernels)
{
    kernels->vector_update = vector_update;
    kernels->gram_schmidt = gram_schmidt;
    kernels->recur = recur;
}
