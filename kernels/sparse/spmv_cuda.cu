/* The matrix is read once in each product, so its loads ask not to displace the vector in the
 * cache. Its entries then wait in registers while each vector of a bundle takes its turn. */
#include "kernels/common/bundle.cuh"
#include "kernels/sparse/tile_dots_cuda.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

constexpr int SEGMENT_THREADS = 256;

/* Entries first, first + step, ..., all loaded before any is used. Those from `end` on have no
 * meaning. */
template <int COUNT>
struct LoadedEntries {
    int32_t columns[COUNT];
    double values[COUNT];

    __device__ __forceinline__ LoadedEntries(const SparseEntries &entries, int64_t start, int first,
                                             int step, int end)
    {
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            int e = first + k * step;
            columns[k] = e < end ? __ldcs(entries.columns + start + e) : 0;
            values[k] = e < end ? __ldcs(entries.values + start + e) : 0;
        }
    }

    __device__ __forceinline__ void multiply(const SparseSource &source,
                                             double (&products)[COUNT]) const
    {
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            products[k] = values[k] * sparse_fetch(&source, columns[k]);
        }
    }
};

/* One warp for each segment. Memory bounds the speed. */
template <int WIDTH>
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    segments_kernel(const __grid_constant__ SparseSegments segments)
{
    constexpr int AT_ONCE = 4;
    int64_t segment =
        static_cast<int64_t>(blockIdx.x) * (SEGMENT_THREADS / WARP) + threadIdx.x / WARP;
    unsigned running = running_vectors<WIDTH>(segments.sources.width, segments.sources.each);
    if (segment >= segments.count || !running) {
        return;
    }
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int64_t start = segments.starts[segment];
    int count = static_cast<int>(segments.starts[segment + 1] - start);
    double sums[WIDTH] = {};
    for (int first = lane; first < count; first += AT_ONCE * WARP) {
        LoadedEntries<AT_ONCE> loaded(segments.entries, start, first, WARP, count);
        FOR_RUNNING (v, running) {
            double products[AT_ONCE];
            loaded.multiply(segments.sources.each[v], products);
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                sums[v] += first + k * WARP < count ? products[k] : 0;
            }
        }
    }
    FOR_RUNNING (v, running) {
        double sum = sum_over_lanes(sums[v]);
        if (lane == 0) {
            segments.sources.each[v].extras[segments.first_sum + segment] = sum;
        }
    }
}

static Status sparse_segments(Stream *stream, const SparseSegments *segments)
{
    auto blocks = static_cast<unsigned>(size_divide_up(segments->count, SEGMENT_THREADS / WARP));
    return launch(stream, "segments",
                  segments->sources.width == 1 ? segments_kernel<1> : segments_kernel<BUNDLE_LIMIT>,
                  blocks, SEGMENT_THREADS, *segments);
}

constexpr int ENTRIES_PER_THREAD = 8;
constexpr int CHUNK = ENTRIES_PER_THREAD * TILE_THREADS;

/* Avoids bank conflicts in shared memory between rows whose length is a power of two. */
static __device__ __forceinline__ int padded(int index)
{
    return index + (index >> 5);
}

/* For a whole block, whose rows hold the entries from `first` to `last`: the sums of this thread's,
 * from `start` to `end`. The products pass through shared memory in chunks, so that the matrix is
 * read in order and by all threads alike, however uneven the rows. */
template <int WIDTH>
static __device__ __forceinline__ void sum_strip(const SparseRows &rows, unsigned running,
                                                 int64_t first_entry, int first, int last,
                                                 int start, int end, double (&sums)[WIDTH])
{
    __shared__ double shared[CHUNK + CHUNK / 32];
    int thread = static_cast<int>(threadIdx.x);
    for (int chunk = first; chunk < last; chunk += CHUNK) {
        LoadedEntries<ENTRIES_PER_THREAD> loaded(rows.entries, first_entry, chunk + thread,
                                                 TILE_THREADS, last);
        FOR_RUNNING (v, running) {
            double products[ENTRIES_PER_THREAD];
            loaded.multiply(rows.sources.each[v], products);
#pragma unroll
            for (int k = 0; k < ENTRIES_PER_THREAD; k++) {
                shared[padded(k * TILE_THREADS + thread)] = products[k];
            }
            __syncthreads();
            for (int e = max(start - chunk, 0); e < min(end - chunk, CHUNK); e++) {
                sums[v] += shared[padded(e)];
            }
            __syncthreads();
        }
    }
}

/* One block for each pass over a tile, and one thread for each row of a strip of 256. Memory bounds
 * the speed: 12 bytes an entry, and the vectors' elements where the cache misses them. */
template <int WIDTH>
static __global__ void __launch_bounds__(TILE_THREADS)
    rows_kernel(const __grid_constant__ SparseRows rows)
{
    TilePass pass = rows.passes[blockIdx.x];
    unsigned running = running_vectors<WIDTH>(rows.sources.width, rows.sources.each);
    if (!running) {
        return;
    }
    const uint16_t *ends = rows.ends + blockIdx.x * rows.tiles.tile_rows;
    int height = tiles_height(rows.tiles, pass.tile);
    double terms[WIDTH][2] = {};
    for (int strip = 0, first = 0; strip < height; strip += TILE_THREADS) {
        int row = strip + static_cast<int>(threadIdx.x);
        int last = ends[min(strip + TILE_THREADS, height) - 1];
        int start = row > 0 && row < height ? ends[row - 1] : 0;
        int end = row < height ? ends[row] : 0;
        double sums[WIDTH] = {};
        sum_strip(rows, running, pass.first_entry, first, last, start, end, sums);
        FOR_RUNNING (v, running) {
            if (row < height) {
                sparse_finish_row(&rows.targets[v], pass.adds,
                                  pass.tile * rows.tiles.tile_rows + row, sums[v], &terms[v][0],
                                  &terms[v][1]);
            }
        }
        first = last;
    }
    FOR_RUNNING (v, running) {
        if (v > 0) {
            __syncthreads();
        }
        if (pass.is_last && rows.targets[v].dots > 0) {
            tile_add(terms[v], rows.targets[v].dots, rows.targets[v].sums);
        }
    }
}

static Status sparse_rows(Stream *stream, const SparseRows *rows)
{
    return launch(stream, "rows",
                  rows->sources.width == 1 ? rows_kernel<1> : rows_kernel<BUNDLE_LIMIT>,
                  static_cast<unsigned>(rows->count), TILE_THREADS, *rows);
}

static Status sparse_gather(Stream *stream, const SparseGather *gather)
{
    return launch_each<SparseGather, sparse_gather_at>(stream, "pack", gather, gather->count);
}

void cuda_add_sparse_kernels(SparseKernels *kernels)
{
    kernels->sparse_gather = sparse_gather;
    kernels->sparse_segments = sparse_segments;
    kernels->sparse_rows = sparse_rows;
}
