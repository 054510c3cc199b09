#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/multigrid/table.h"
}

static Status cycle_vectors(Stream *stream, const CycleVectors *job)
{
    return launch_each<CycleVectors, cycle_vectors_at>(stream, "cycle's vectors", job,
                                                       job->update.rows);
}

/* One block for each tile. Its threads load a chunk of the products in order, and then each adds up
 * its own row's. Memory bounds the speed: 12 bytes an entry, or 8. */
template <bool IS_SINGLE>
static __global__ void __launch_bounds__(CYCLE_THREADS)
    rows_kernel(const __grid_constant__ CycleRows job)
{
    __shared__ double products[CYCLE_CHUNK];
    if (*job.update.halt) {
        return;
    }
    const DeviceCsr &matrix = job.matrix;
    int64_t first_row = job.tiles[blockIdx.x] * job.tile_rows;
    int64_t end_row =
        first_row + job.tile_rows < matrix.rows ? first_row + job.tile_rows : matrix.rows;
    int64_t row = first_row + threadIdx.x;
    int64_t next = row < end_row ? matrix.starts[row] : 0;
    int64_t end = row < end_row ? matrix.starts[row + 1] : 0;
    int64_t last = matrix.starts[end_row];
    double sum = 0;
    for (int64_t chunk = matrix.starts[first_row]; chunk < last; chunk += CYCLE_CHUNK) {
#pragma unroll
        for (int k = 0; k < CYCLE_CHUNK; k += CYCLE_THREADS) {
            int64_t e = chunk + k + threadIdx.x;
            double value = e >= last ? 0 : IS_SINGLE ? matrix.singles[e] : matrix.values[e];
            products[k + threadIdx.x] = e < last ? value * job.vector[matrix.columns[e]] : 0;
        }
        __syncthreads();
        for (; next < end && next < chunk + CYCLE_CHUNK; next++) {
            sum += products[next - chunk];
        }
        __syncthreads();
    }
    if (row < end_row) {
        cycle_store(&job.update, row, sum);
    }
}

static Status cycle_rows(Stream *stream, const CycleRows *job)
{
    return launch(stream, "cycle's rows",
                  job->matrix.singles ? rows_kernel<true> : rows_kernel<false>,
                  static_cast<unsigned>(job->tile_count), CYCLE_THREADS, *job);
}

void cuda_add_cycle_kernels(MultigridKernels *kernels)
{
    kernels->cycle_vectors = cycle_vectors;
    kernels->cycle_rows = cycle_rows;
}
