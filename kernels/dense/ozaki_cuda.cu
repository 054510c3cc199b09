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

/* Entries that each thread of a survey reads, and how many of those loads are in flight. */
constexpr int SURVEY_STRETCH = 128;
constexpr int SURVEY_BATCH = 8;

/* A thread takes a stretch of a column, or a warp a stretch of a row. Memory bounds the speed. */
template <bool BY_COLUMNS, bool FIRST_PASS>
__global__ void survey_kernel(const Survey survey)
{
    constexpr int TEAM = BY_COLUMNS ? 1 : WARP;
    const View &view = survey.source;
    int64_t lines = survey_lines(&survey);
    int64_t length = BY_COLUMNS ? view.rows : view.columns;
    int64_t team = (static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x) / TEAM;
    int64_t line = team % lines;
    int64_t first = team / lines * SURVEY_STRETCH * TEAM;
    if (first >= length) {
        return;
    }

    const Real *values =
        static_cast<const Real *>(view.data) + line * (BY_COLUMNS ? 1 : view.stride);
    Gauge gauge = FIRST_PASS ? Gauge{} : survey.gauges[line];
    int64_t fields[SURVEY_FIELDS] = {};
    int64_t end = min(length, first + SURVEY_STRETCH * TEAM);
    for (int64_t at = first + threadIdx.x % TEAM; at < end; at += SURVEY_BATCH * TEAM) {
        Real batch[SURVEY_BATCH];
#pragma unroll
        for (int q = 0; q < SURVEY_BATCH; q++) {
            int64_t place = at + q * TEAM;
            batch[q] = place < end ? values[place * (BY_COLUMNS ? view.stride : 1)] : 0;
        }
#pragma unroll
        for (Real value : batch) {
            survey_entry(fields, value, FIRST_PASS, gauge);
        }
    }

#pragma unroll
    for (int f = 0; f < SURVEY_FIELDS; f++) {
        for (int distance = TEAM / 2; distance > 0; distance /= 2) {
            survey_combine(&fields[f], __shfl_xor_sync(ALL_LANES, fields[f], distance), f,
                           FIRST_PASS);
        }
        int64_t *total = &survey.fields[f * lines + line];
        if (threadIdx.x % TEAM != 0) {
            continue;
        }
        if (FIRST_PASS && f < SURVEY_MAXIMA) {
            raise_atomically(total, fields[f]);
        } else {
            add_atomically(total, fields[f]);
        }
    }
}

Status survey(Stream *stream, const Survey *survey)
{
    const View &view = survey->source;
    if (survey->by_columns) {
        return launch(
            stream, "survey",
            survey->gauges ? survey_kernel<true, false> : survey_kernel<true, true>,
            count_blocks(view.columns * size_divide_up(view.rows, SURVEY_STRETCH), THREADS),
            THREADS, *survey);
    }
    return launch(
        stream, "survey", survey->gauges ? survey_kernel<false, false> : survey_kernel<false, true>,
        count_blocks(view.rows * size_divide_up(view.columns, SURVEY_STRETCH * WARP), WARPS),
        THREADS, *survey);
}

/* In both of these a warp writes 128 bytes of a line in each plane. The integer units, at five
 * operations for each entry and modulus, and memory bound the speed about alike. */
constexpr int SPLIT_DEPTH = 4 * WARP;
constexpr int SPLIT_COLUMNS = 32;

struct alignas(16) Quad {
    Real values[4];
};

/* One warp for each 128 entries of a row. */
__global__ void split_rows_kernel(const __grid_constant__ Split split)
{
    const View &view = split.source;
    int64_t line = static_cast<int64_t>(blockIdx.y) * WARPS + threadIdx.x / WARP;
    int64_t at = static_cast<int64_t>(blockIdx.x) * SPLIT_DEPTH + 4 * (threadIdx.x % WARP);
    if (line >= split.lines || at >= split.span.count) {
        return;
    }
    const Real *row = static_cast<const Real *>(view.data) + line * view.stride;
    Quad quad = at < view.columns ? *reinterpret_cast<const Quad *>(row + at) : Quad{};
    double values[4];
#pragma unroll
    for (int q = 0; q < 4; q++) {
        values[q] = at + q < view.columns ? quad.values[q] : 0;
    }
    split_store(&split, line, at, values);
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

    int64_t rows = first_line + lane < split.lines ? view.rows : 0;
    int64_t column = comb_column(split.source_comb, first_line + lane);
#pragma unroll
    for (int round = 0; round < SPLIT_DEPTH / WARPS; round++) {
        unsigned at = round * WARPS + warp;
        const auto *values = static_cast<const Real *>(view.data);
        staged[lane][at] = first + at < rows ? values[(first + at) * view.stride + column] : 0;
    }
    __syncthreads();

    for (unsigned line = warp; line < SPLIT_COLUMNS; line += WARPS) {
        if (first_line + line < split.lines && first + 4 * lane < split.span.count) {
            const Real *own = &staged[line][4 * lane];
            double values[4] = {own[0], own[1], own[2], own[3]};
            split_store(&split, first_line + line, first + 4 * lane, values);
        }
    }
}

Status split(Stream *stream, const Split *split)
{
    dim3 blocks(count_blocks(split->span.count, SPLIT_DEPTH),
                count_blocks(split->lines, split->by_columns ? SPLIT_COLUMNS : WARPS));
    return launch(stream, "split", split->by_columns ? split_columns_kernel : split_rows_kernel,
                  blocks, THREADS, *split);
}

/* One thread for each entry. Reading its sums bounds the speed. */
template <int WORDS>
__global__ void rebuild_kernel(const __grid_constant__ Rebuild rebuild)
{
    int64_t index = static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x;
    if (index < rebuild.columns) {
        rebuild_entry(&rebuild, WORDS, blockIdx.y, index);
    }
}

Status rebuild(Stream *stream, const Rebuild *rebuild)
{
    static void (*const KERNELS[PRODUCT_WORDS])(Rebuild) = {rebuild_kernel<1>, rebuild_kernel<2>,
                                                            rebuild_kernel<3>, rebuild_kernel<4>,
                                                            rebuild_kernel<5>};
    dim3 blocks(count_blocks(rebuild->columns, THREADS),
                static_cast<unsigned>(rebuild->target.rows));
    return launch(stream, "rebuild", KERNELS[rebuild_words(rebuild) - 1], blocks, THREADS,
                  *rebuild);
}

} // namespace

void FOR_REAL(cuda_add_emulation)(DenseKernels *kernels)
{
    kernels->survey[REAL_PRECISION] = survey;
    kernels->split[REAL_PRECISION] = split;
    kernels->rebuild[REAL_PRECISION] = rebuild;
}
