#include "kernels/sparse/table.h"
#include "kernels/sparse/tile_dots_cpu.h"

static void run_pieces(const void *arguments, int threads)
{
    const SparsePieces *pieces = arguments;
    if (*pieces->source.halt) {
        return;
    }
#pragma omp parallel for num_threads(host_threads_for(pieces->entries.count, threads))             \
    schedule(dynamic, 64)
    for (int64_t piece = 0; piece < pieces->count; piece++) {
        const int32_t *columns = pieces->entries.columns + pieces->starts[piece];
        const double *values = pieces->entries.values + pieces->starts[piece];
        size_t count = (size_t)(pieces->starts[piece + 1] - pieces->starts[piece]);
        double lanes[SUM_LANES] = {0};
        for (size_t e = 0; e < count; e++) {
            lanes[e % SUM_LANES] += values[e] * sparse_fetch(&pieces->source, columns[e]);
        }
        pieces->sums[piece] = sum_over_lanes(lanes);
    }
}

#define READS_SOURCE(source)                                                                       \
    READS((source).vector, BYTES_OF(double, (source).rows)),                                       \
        READS((source).extras, BYTES_OF(double, (source).extra_count)),                            \
        READS((source).halt, sizeof(int64_t))

#define READS_ENTRIES(entries)                                                                     \
    READS((entries).columns, BYTES_OF(int32_t, (entries).count)),                                  \
        READS((entries).values, BYTES_OF(double, (entries).count))

static Status sparse_pieces(Stream *stream, const SparsePieces *pieces)
{
    Access accesses[] = {READS_SOURCE(pieces->source), READS_ENTRIES(pieces->entries),
                         READS(pieces->starts, BYTES_OF(int64_t, pieces->count + 1)),
                         WRITES(pieces->sums, BYTES_OF(double, pieces->count))};
    return CPU_LAUNCH(stream, "pieces", run_pieces, pieces, accesses);
}

/* A core keeps too few loads under way unless it is told what comes. */
static inline void sum_rows(const SparseRows *rows, SparseVisit visit, const uint16_t *ends, int e,
                            int count, bool has_extras, double *sums)
{
    enum { AHEAD = 256 };
    const SparseSource source = rows->source;
    const int32_t *columns = rows->entries.columns + visit.first_entry;
    const double *values = rows->entries.values + visit.first_entry;
    for (int row = 0; row < count; row++) {
        double sum = 0;
        __builtin_prefetch(columns + e + AHEAD);
        __builtin_prefetch(values + e + AHEAD);
        for (int end = ends[row]; e < end; e++) {
            sum += values[e] *
                   (has_extras ? sparse_fetch(&source, columns[e]) : source.vector[columns[e]]);
        }
        sums[row] = sum;
    }
}

static bool visit_tile(const void *arguments, int64_t index, TileTerms *terms)
{
    const SparseRows *rows = arguments;
    const SparseTarget target = rows->target;
    SparseVisit visit = rows->visits[index];
    const uint16_t *ends = rows->ends + index * rows->tiles.tile_rows;
    int height = tiles_height(rows->tiles, visit.tile);
    for (int band = 0; band < height; band += TILE_THREADS) {
        double sums[TILE_THREADS];
        int64_t first = visit.tile * rows->tiles.tile_rows + band;
        int count = (int)size_min(height - band, TILE_THREADS);
        int e = band > 0 ? ends[band - 1] : 0;
        if (rows->source.extra_count > 0) {
            sum_rows(rows, visit, ends + band, e, count, true, sums);
        } else {
            sum_rows(rows, visit, ends + band, e, count, false, sums);
        }
#pragma omp simd
        for (int t = 0; t < count; t++) {
            sparse_finish_row(&target, visit.adds, first + t, sums[t], &terms[0][t], &terms[1][t]);
        }
    }
    return visit.is_last;
}

static void run_rows(const void *arguments, int threads)
{
    const SparseRows *rows = arguments;
    TileLoop loop = {visit_tile,       rows, rows->count, rows->tiles.tile_rows, rows->target.dots,
                     rows->target.sums};
    if (!*rows->source.halt) {
        tiles_run(loop, host_threads_for(rows->entries.count, threads));
    }
}

static Status sparse_rows(Stream *stream, const SparseRows *rows)
{
    const SparseTarget *target = &rows->target;
    int64_t bytes = BYTES_OF(double, rows->tiles.rows);
    Access accesses[] = {READS_SOURCE(rows->source),
                         READS_ENTRIES(rows->entries),
                         READS(rows->visits, BYTES_OF(SparseVisit, rows->count)),
                         READS(rows->ends, BYTES_OF(uint16_t, rows->count * rows->tiles.tile_rows)),
                         READS(target->partner, target->dots > 0 ? bytes : 0),
                         READS(target->weights, target->weights ? bytes : 0),
                         WRITES(target->product, bytes),
                         WRITES(target->sums, BYTES_OF(ExactSum, target->dots))};
    return CPU_LAUNCH(stream, "rows", run_rows, rows, accesses);
}

CPU_EACH(SparseGather, sparse_gather_at, it->count)

static Status sparse_gather(Stream *stream, const SparseGather *gather)
{
    Access accesses[] = {READS(gather->vector, BYTES_OF(double, gather->rows)),
                         READS(gather->indices, BYTES_OF(int32_t, gather->count)),
                         WRITES(gather->packed, BYTES_OF(double, gather->count))};
    return CPU_LAUNCH(stream, "pack", run_sparse_gather_at, gather, accesses);
}

void cpu_add_sparse_kernels(SparseKernels *kernels)
{
    kernels->sparse_gather = sparse_gather;
    kernels->sparse_pieces = sparse_pieces;
    kernels->sparse_rows = sparse_rows;
}
