/* The conversions of the emulated product, compiled once for each precision. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/dense/table.h"
}

#include "kernels/dense/ozaki_math.h"

namespace
{

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

unsigned count_blocks(int64_t count, int64_t in_each)
{
    return static_cast<unsigned>(size_divide_up(count, in_each));
}

/* Entries that each thread of the statistics reads, and how many of those loads are in flight. */
constexpr int STATISTICS_CHUNK = 128;
constexpr int STATISTICS_BATCH = 8;

/* A thread takes a chunk of a column, or a warp a chunk of a row. Memory bounds the speed. */
template <bool BY_COLUMNS, bool FIRST_PASS>
__global__ void statistics_kernel(const Statistics statistics)
{
    constexpr int TEAM = BY_COLUMNS ? 1 : WARP;
    const View &view = statistics.source;
    int64_t vectors = statistics_vectors(&statistics);
    int64_t length = BY_COLUMNS ? view.rows : view.columns;
    int64_t group = (static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x) / TEAM;
    int64_t vector = group % vectors;
    int64_t first = group / vectors * STATISTICS_CHUNK * TEAM;
    if (first >= length) {
        return;
    }

    const Real *values =
        static_cast<const Real *>(view.data) + vector * (BY_COLUMNS ? 1 : view.stride);
    Quantizer quantizer = FIRST_PASS ? Quantizer{} : statistics.quantizers[vector];
    int64_t fields[STATISTICS_FIELDS] = {};
    int64_t end = min(length, first + STATISTICS_CHUNK * TEAM);
    for (int64_t at = first + threadIdx.x % TEAM; at < end; at += STATISTICS_BATCH * TEAM) {
        Real batch[STATISTICS_BATCH];
#pragma unroll
        for (int q = 0; q < STATISTICS_BATCH; q++) {
            int64_t place = at + q * TEAM;
            batch[q] = place < end ? values[place * (BY_COLUMNS ? view.stride : 1)] : 0;
        }
#pragma unroll
        for (Real value : batch) {
            statistics_entry(fields, value, FIRST_PASS, quantizer);
        }
    }

#pragma unroll
    for (int f = 0; f < STATISTICS_FIELDS; f++) {
        for (int distance = TEAM / 2; distance > 0; distance /= 2) {
            statistics_combine(&fields[f], __shfl_xor_sync(ALL_LANES, fields[f], distance), f,
                               FIRST_PASS);
        }
        int64_t *total = &statistics.fields[f * vectors + vector];
        if (threadIdx.x % TEAM != 0) {
            continue;
        }
        if (FIRST_PASS && f < STATISTICS_MAXIMA) {
            raise_atomically(total, fields[f]);
        } else {
            add_atomically(total, fields[f]);
        }
    }
}

Status statistics(Stream *stream, const Statistics *statistics)
{
    const View &view = statistics->source;
    if (statistics->by_columns) {
        return launch(
            stream, "statistics",
            statistics->quantizers ? statistics_kernel<true, false> : statistics_kernel<true, true>,
            count_blocks(view.columns * size_divide_up(view.rows, STATISTICS_CHUNK), THREADS),
            THREADS, *statistics);
    }
    return launch(
        stream, "statistics",
        statistics->quantizers ? statistics_kernel<false, false> : statistics_kernel<false, true>,
        count_blocks(view.rows * size_divide_up(view.columns, STATISTICS_CHUNK * WARP), WARPS),
        THREADS, *statistics);
}

/* In both kernels that split, a warp writes 128 bytes of a vector in each plane. The integer units,
 * at five operations for each entry and modulus, and memory bound the speed about alike. */
constexpr int SPLIT_DEPTH = 4 * WARP;
constexpr int SPLIT_COLUMNS = 32;

struct alignas(16) Quad {
    Real values[4];
};

/* One warp for each 128 entries of a row. */
__global__ void split_rows_kernel(const __grid_constant__ Split split)
{
    const View &view = split.source;
    int64_t vector = static_cast<int64_t>(blockIdx.y) * WARPS + threadIdx.x / WARP;
    int64_t at = static_cast<int64_t>(blockIdx.x) * SPLIT_DEPTH + 4 * (threadIdx.x % WARP);
    if (vector >= split.vectors || at >= split.span.count) {
        return;
    }
    const Real *row = static_cast<const Real *>(view.data) + vector * view.stride;
    Quad quad = at < view.columns ? *reinterpret_cast<const Quad *>(row + at) : Quad{};
    double values[4];
#pragma unroll
    for (int q = 0; q < 4; q++) {
        values[q] = at + q < view.columns ? quad.values[q] : 0;
    }
    split_store(&split, vector, at, values);
}

/* A block takes 128 entries of 32 columns through shared memory, which turns them into rows. */
__global__ void split_columns_kernel(const __grid_constant__ Split split)
{
    __shared__ Real staged[SPLIT_COLUMNS][SPLIT_DEPTH + 1];
    const View &view = split.source;
    int64_t first_line = static_cast<int64_t>(blockIdx.y) * SPLIT_COLUMNS;
    int64_t first = static_cast<int64_t>(blockIdx.x) * SPLIT_DEPTH;
    unsigned lane = threadIdx.x % WARP;
    unsigned warp = threadIdx.x / WARP;

    int64_t rows = first_line + lane < split.vectors ? view.rows : 0;
    int64_t column = cyclic_column(split.source_columns, first_line + lane);
#pragma unroll
    for (int round = 0; round < SPLIT_DEPTH / WARPS; round++) {
        unsigned at = round * WARPS + warp;
        const auto *values = static_cast<const Real *>(view.data);
        staged[lane][at] = first + at < rows ? values[(first + at) * view.stride + column] : 0;
    }
    __syncthreads();

    for (unsigned vector = warp; vector < SPLIT_COLUMNS; vector += WARPS) {
        if (first_line + vector < split.vectors && first + 4 * lane < split.span.count) {
            const Real *own = &staged[vector][4 * lane];
            double values[4] = {own[0], own[1], own[2], own[3]};
            split_store(&split, first_line + vector, first + 4 * lane, values);
        }
    }
}

Status split(Stream *stream, const Split *split)
{
    dim3 blocks(count_blocks(split->span.count, SPLIT_DEPTH),
                count_blocks(split->vectors, split->by_columns ? SPLIT_COLUMNS : WARPS));
    return launch(stream, "split", split->by_columns ? split_columns_kernel : split_rows_kernel,
                  blocks, THREADS, *split);
}

/* One thread for each entry. Reading its sums bounds the speed. */
template <int WORDS>
__global__ void reconstruct_kernel(const __grid_constant__ Reconstruction reconstruction)
{
    int64_t index = static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x;
    if (index < reconstruction.columns) {
        reconstruct_entry(&reconstruction, WORDS, blockIdx.y, index);
    }
}

Status reconstruct(Stream *stream, const Reconstruction *reconstruction)
{
    static void (*const KERNELS[PRODUCT_WORDS])(Reconstruction) = {
        reconstruct_kernel<1>, reconstruct_kernel<2>, reconstruct_kernel<3>, reconstruct_kernel<4>,
        reconstruct_kernel<5>};
    dim3 blocks(count_blocks(reconstruction->columns, THREADS),
                static_cast<unsigned>(reconstruction->target.rows));
    return launch(stream, "reconstruct", KERNELS[reconstruct_words(reconstruction) - 1], blocks,
                  THREADS, *reconstruction);
}

} // namespace

void FOR_REAL(cuda_add_ozaki)(DenseKernels *kernels)
{
    kernels->statistics[REAL_PRECISION] = statistics;
    kernels->split[REAL_PRECISION] = split;
    kernels->reconstruct[REAL_PRECISION] = reconstruct;
}
