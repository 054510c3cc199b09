#include "kernels/common/bundle.cuh"
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/multigrid/table.h"
}

static Status cycle_vectors(Stream *stream, const CycleVectors *job)
{
    return launch_each<CycleVectors, cycle_vectors_at>(stream, "cycle's vectors", job,
                                                       job->update.rows);
}

/* One block for each tile. Its threads load a chunk of the entries in order. For each vector in
 * turn they store the products, and each adds up its own row's. Memory bounds the speed: 12 bytes
 * an entry, or 8. */
template <bool IS_SINGLE, int WIDTH>
static __global__ void __launch_bounds__(CYCLE_THREADS)
    rows_kernel(const __grid_constant__ CycleRows job)
{
    constexpr int EACH = CYCLE_CHUNK / CYCLE_THREADS;
    __shared__ double products[CYCLE_CHUNK];
    unsigned running = running_vectors<WIDTH>(job.bundle.width, job.bundle.updates);
    if (!running) {
        return;
    }
    const DeviceCsr &matrix = job.matrix;
    int64_t first_row = job.tiles[blockIdx.x] * job.tile_rows;
    int64_t end_row =
        first_row + job.tile_rows < matrix.rows ? first_row + job.tile_rows : matrix.rows;
    int64_t row = first_row + threadIdx.x;
    int64_t start = row < end_row ? matrix.starts[row] : 0;
    int64_t end = row < end_row ? matrix.starts[row + 1] : 0;
    int64_t last = matrix.starts[end_row];
    double sums[WIDTH] = {};
    for (int64_t chunk = matrix.starts[first_row]; chunk < last; chunk += CYCLE_CHUNK) {
        int32_t columns[EACH];
        double values[EACH];
#pragma unroll
        for (int k = 0; k < EACH; k++) {
            int64_t e = chunk + k * CYCLE_THREADS + threadIdx.x;
            columns[k] = e < last ? matrix.columns[e] : 0;
            values[k] = e >= last ? 0 : IS_SINGLE ? matrix.singles[e] : matrix.values[e];
        }
        FOR_RUNNING (v, running) {
#pragma unroll
            for (int k = 0; k < EACH; k++) {
                int at = k * CYCLE_THREADS + static_cast<int>(threadIdx.x);
                products[at] =
                    chunk + at < last ? values[k] * job.bundle.vectors[v][columns[k]] : 0;
            }
            __syncthreads();
            for (int64_t e = start > chunk ? start : chunk; e < end && e < chunk + CYCLE_CHUNK;
                 e++) {
                sums[v] += products[e - chunk];
            }
            __syncthreads();
        }
    }
    FOR_RUNNING (v, running) {
        if (row < end_row) {
            cycle_store(&job.bundle.updates[v], row, sums[v]);
        }
    }
}

template <int WIDTH>
static Status launch_rows(Stream *stream, const CycleRows *job)
{
    return launch(stream, "cycle's rows",
                  job->matrix.singles ? rows_kernel<true, WIDTH> : rows_kernel<false, WIDTH>,
                  static_cast<unsigned>(job->tile_count), CYCLE_THREADS, *job);
}

static Status cycle_rows(Stream *stream, const CycleRows *job)
{
    return job->bundle.width == 1 ? launch_rows<1>(stream, job)
                                  : launch_rows<BUNDLE_LIMIT>(stream, job);
}

void cuda_add_cycle_kernels(MultigridKernels *kernels)
{
    kernels->cycle_vectors = cycle_vectors;
    kernels->cycle_rows = cycle_rows;
}
