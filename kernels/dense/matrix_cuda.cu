/* The light kernels on matrices, compiled once for each precision. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/dense/table.h"
}

#include "kernels/common/real.h"
#include "kernels/dense/matrix_math.h"

namespace
{

constexpr int THREADS = 256;

__device__ Real *row_of(const View &view, int64_t row)
{
    return static_cast<Real *>(view.data) + row * view.stride;
}

__device__ void random_at(const MatrixRandom *random, int64_t index)
{
    int64_t row = index / random->target.columns;
    int64_t column = index % random->target.columns;
    row_of(random->target, row)[column] = static_cast<Real>(
        entry_random(random->key, random->first_row + row, random->first_column + column));
}

Status make_random(Stream *stream, const MatrixRandom *random)
{
    return launch_each<MatrixRandom, random_at>(stream, "random", random,
                                                random->target.rows * random->target.columns);
}

__device__ void pack_at(const MatrixPack *pack, int64_t index)
{
    int64_t row = index / pack->target.columns;
    int64_t column = index % pack->target.columns;
    row_of(pack->target, row)[column] =
        row_of(pack->source, row)[cyclic_column(pack->cyclic, column)];
}

Status pack(Stream *stream, const MatrixPack *pack)
{
    return launch_each<MatrixPack, pack_at>(stream, "pack", pack,
                                            pack->target.rows * pack->target.columns);
}

__device__ int64_t row_of_warp()
{
    return (static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x) / WARP;
}

unsigned blocks_for_rows(const View &view)
{
    return static_cast<unsigned>(size_divide_up(view.rows, THREADS / WARP));
}

/* One warp for each row. Memory bounds the speed. */
__global__ void checksum_kernel(const MatrixChecksum checksum)
{
    int64_t row = row_of_warp();
    if (row >= checksum.source.rows) {
        return;
    }
    uint64_t sum = 0;
    for (int64_t j = threadIdx.x % WARP; j < checksum.source.columns; j += WARP) {
        sum += entry_hash(checksum.first_row + row, checksum.first_column + j,
                          row_of(checksum.source, row)[j]);
    }
    sum = sum_over_lanes(sum);
    if (threadIdx.x % WARP == 0) {
        add_atomically(checksum.sum, static_cast<int64_t>(sum));
    }
}

Status checksum(Stream *stream, const MatrixChecksum *checksum)
{
    return launch(stream, "checksum", checksum_kernel, blocks_for_rows(checksum->source), THREADS,
                  *checksum);
}

/* One warp for each row. Reading the vector from the cache bounds the speed. */
__global__ void matrix_vector_kernel(const MatrixVector product)
{
    int64_t row = row_of_warp();
    if (row >= product.source.rows) {
        return;
    }
    const Real *values = row_of(product.source, row);
    double largest = 0;
    for (int64_t j = threadIdx.x % WARP; product.norms && j < product.source.columns; j += WARP) {
        largest = fmax(largest, fabs(static_cast<double>(values[j])));
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        largest = fmax(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    }

    double unit = unit_scale(largest);
    DoubleDouble total = {};
    for (int64_t j = threadIdx.x % WARP; j < product.source.columns; j += WARP) {
        add_product(&total, values[j], product.vector[j], product.norms, unit);
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        double_double_add(&total, __shfl_xor_sync(ALL_LANES, total.high, distance),
                          __shfl_xor_sync(ALL_LANES, total.low, distance));
        total.size += __shfl_xor_sync(ALL_LANES, total.size, distance);
    }
    if (threadIdx.x % WARP == 0) {
        total.size = product.norms ? sqrt(total.size) / unit : total.size;
        product.results[row] = total;
    }
}

Status matrix_vector(Stream *stream, const MatrixVector *product)
{
    return launch(stream, "matrix times vector", matrix_vector_kernel,
                  blocks_for_rows(product->source), THREADS, *product);
}

} // namespace

void FOR_REAL(cuda_add_matrix)(DenseKernels *kernels)
{
    kernels->matrix_random[REAL_PRECISION] = make_random;
    kernels->matrix_pack[REAL_PRECISION] = pack;
    kernels->matrix_checksum[REAL_PRECISION] = checksum;
    kernels->matrix_vector[REAL_PRECISION] = matrix_vector;
}
