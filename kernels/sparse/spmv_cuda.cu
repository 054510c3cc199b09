/* The matrix is read once in each product, so its loads ask not to displace the vector in the
 * cache. */
#include "kernels/sparse/tile_dots_cuda.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

constexpr int SEGMENT_THREADS = 256;

/* Loads the products of entries first, first + step, ..., all before any is used. Those from `end`
 * on have no meaning. */
template <int COUNT>
static __device__ __forceinline__ void
load_products(const SparseSource &source, const int32_t *columns, const double *values, int first,
              int step, int end, double (&products)[COUNT])
{
    int32_t wanted[COUNT];
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        int e = first + k * step;
        wanted[k] = e < end ? __ldcs(columns + e) : 0;
        products[k] = e < end ? __ldcs(values + e) : 0;
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        products[k] *= sparse_fetch(&source, wanted[k]);
    }
}

/* One warp for each segment. Memory bounds the speed. */
static __global__ void __launch_bounds__(SEGMENT_THREADS)
    segments_kernel(const __grid_constant__ SparseSegments segments)
{
    constexpr int AT_ONCE = 4;
    int64_t segment =
        static_cast<int64_t>(blockIdx.x) * (SEGMENT_THREADS / WARP) + threadIdx.x / WARP;
    if (segment >= segments.count || *segments.source.halt) {
        return;
    }
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int64_t start = segments.starts[segment];
    int count = static_cast<int>(segments.starts[segment + 1] - start);
    double sum = 0;
    for (int first = lane; first < count; first += AT_ONCE * WARP) {
        double products[AT_ONCE];
        load_products(segments.source, segments.entries.columns + start,
                      segments.entries.values + start, first, WARP, count, products);
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            sum += first + k * WARP < count ? products[k] : 0;
        }
    }
    sum = sum_over_lanes(sum);
    if (lane == 0) {
        segments.sums[segment] = sum;
    }
}

static Status sparse_segments(Stream *stream, const SparseSegments *segments)
{
    auto blocks = static_cast<unsigned>(size_divide_up(segments->count, SEGMENT_THREADS / WARP));
    return launch(stream, "segments", segments_kernel, blocks, SEGMENT_THREADS, *segments);
}

constexpr int ENTRIES_PER_THREAD = 8;
constexpr int CHUNK = ENTRIES_PER_THREAD * TILE_THREADS;

/* Avoids bank conflicts in shared memory between rows whose length is a power of two. */
static __device__ __forceinline__ int padded(int index)
{
    return index + (index >> 5);
}

/* For a whole block, whose rows hold the entries from `first` to `last`: the sum of this thread's,
 * from `start` to `end`. The products pass through shared memory in chunks, so that the matrix is
 * read in order and by all threads alike, however uneven the rows. */
static __device__ __forceinline__ double sum_strip(const SparseRows &rows, int64_t first_entry,
                                                   int first, int last, int start, int end)
{
    __shared__ double shared[CHUNK + CHUNK / 32];
    int thread = static_cast<int>(threadIdx.x);
    double sum = 0;
    for (int chunk = first; chunk < last; chunk += CHUNK) {
        double products[ENTRIES_PER_THREAD];
        load_products(rows.source, rows.entries.columns + first_entry,
                      rows.entries.values + first_entry, chunk + thread, TILE_THREADS, last,
                      products);
#pragma unroll
        for (int k = 0; k < ENTRIES_PER_THREAD; k++) {
            shared[padded(k * TILE_THREADS + thread)] = products[k];
        }
        __syncthreads();
        for (int e = max(start - chunk, 0); e < min(end - chunk, CHUNK); e++) {
            sum += shared[padded(e)];
        }
        __syncthreads();
    }
    return sum;
}

/* One block for each pass over a tile, and one thread for each row of a strip of 256. Memory bounds
 * the speed: 12 bytes an entry, and the vector's elements where the cache misses them. */
static __global__ void __launch_bounds__(TILE_THREADS)
    rows_kernel(const __grid_constant__ SparseRows rows)
{
    TilePass pass = rows.passes[blockIdx.x];
    if (*rows.source.halt) {
        return;
    }
    const uint16_t *ends = rows.ends + blockIdx.x * rows.tiles.tile_rows;
    int height = tiles_height(rows.tiles, pass.tile);
    double terms[2] = {};
    for (int strip = 0, first = 0; strip < height; strip += TILE_THREADS) {
        int row = strip + static_cast<int>(threadIdx.x);
        int last = ends[min(strip + TILE_THREADS, height) - 1];
        int start = row > 0 && row < height ? ends[row - 1] : 0;
        int end = row < height ? ends[row] : 0;
        double sum = sum_strip(rows, pass.first_entry, first, last, start, end);
        if (row < height) {
            sparse_finish_row(&rows.target, pass.adds, pass.tile * rows.tiles.tile_rows + row, sum,
                              &terms[0], &terms[1]);
        }
        first = last;
    }
    if (pass.is_last && rows.target.dots > 0) {
        tile_add(terms, rows.target.dots, rows.target.sums);
    }
}

static Status sparse_rows(Stream *stream, const SparseRows *rows)
{
    return launch(stream, "rows", rows_kernel, static_cast<unsigned>(rows->count), TILE_THREADS,
                  *rows);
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
