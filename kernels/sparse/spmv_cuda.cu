/* The matrix is read once in each product, so its loads ask not to displace the vector in the
 * cache. */
#include "kernels/sparse/tile_dots_cuda.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

constexpr int PIECE_THREADS = 256;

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

/* One warp for each piece. Memory bounds the speed. */
static __global__ void __launch_bounds__(PIECE_THREADS)
    pieces_kernel(const __grid_constant__ SparsePieces pieces)
{
    constexpr int AT_ONCE = 4;
    int64_t piece = static_cast<int64_t>(blockIdx.x) * (PIECE_THREADS / WARP) + threadIdx.x / WARP;
    if (piece >= pieces.count || *pieces.source.halt) {
        return;
    }
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int64_t start = pieces.starts[piece];
    int count = static_cast<int>(pieces.starts[piece + 1] - start);
    double sum = 0;
    for (int first = lane; first < count; first += AT_ONCE * WARP) {
        double products[AT_ONCE];
        load_products(pieces.source, pieces.entries.columns + start, pieces.entries.values + start,
                      first, WARP, count, products);
#pragma unroll
        for (int k = 0; k < AT_ONCE; k++) {
            sum += first + k * WARP < count ? products[k] : 0;
        }
    }
    sum = sum_over_lanes(sum);
    if (lane == 0) {
        pieces.sums[piece] = sum;
    }
}

static Status sparse_pieces(Stream *stream, const SparsePieces *pieces)
{
    auto blocks = static_cast<unsigned>(size_divide_up(pieces->count, PIECE_THREADS / WARP));
    return launch(stream, "pieces", pieces_kernel, blocks, PIECE_THREADS, *pieces);
}

constexpr int ENTRIES_PER_THREAD = 8;
constexpr int CHUNK = ENTRIES_PER_THREAD * TILE_THREADS;

/* Keeps rows whose length is a power of two out of each other's banks. */
static __device__ __forceinline__ int padded(int index)
{
    return index + (index >> 5);
}

/* For a whole block, whose rows hold the entries from `first` to `last`: the sum of this thread's,
 * from `start` to `end`. The products pass through shared memory in chunks, so that the matrix is
 * read in order and by all threads alike, however uneven the rows. */
static __device__ __forceinline__ double sum_band(const SparseRows &rows, int64_t first_entry,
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

/* One block for each visit of a tile, and one thread for each row of a band of it. Memory bounds
 * the speed: 12 bytes an entry, and the vector's elements where the cache misses them. */
static __global__ void __launch_bounds__(TILE_THREADS)
    rows_kernel(const __grid_constant__ SparseRows rows)
{
    SparseVisit visit = rows.visits[blockIdx.x];
    if (*rows.source.halt) {
        return;
    }
    const uint16_t *ends = rows.ends + blockIdx.x * rows.tiles.tile_rows;
    int height = tiles_height(rows.tiles, visit.tile);
    double terms[2] = {};
    for (int band = 0, first = 0; band < height; band += TILE_THREADS) {
        int row = band + static_cast<int>(threadIdx.x);
        int last = ends[min(band + TILE_THREADS, height) - 1];
        int start = row > 0 && row < height ? ends[row - 1] : 0;
        int end = row < height ? ends[row] : 0;
        double sum = sum_band(rows, visit.first_entry, first, last, start, end);
        if (row < height) {
            sparse_finish_row(&rows.target, visit.adds, visit.tile * rows.tiles.tile_rows + row,
                              sum, &terms[0], &terms[1]);
        }
        first = last;
    }
    if (visit.is_last && rows.target.dots > 0) {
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
    kernels->sparse_pieces = sparse_pieces;
    kernels->sparse_rows = sparse_rows;
}
