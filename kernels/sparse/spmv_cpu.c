#include "kernels/sparse/table.h"
#include "kernels/sparse/tile_dots_cpu.h"

static void sum_segment(const SparseSegments *segments, const SparseSource *source, int64_t segment)
{
    const int32_t *columns = segments->entries.columns + segments->starts[segment];
    const double *values = segments->entries.values + segments->starts[segment];
    size_t count = (size_t)(segments->starts[segment + 1] - segments->starts[segment]);
    double lanes[SUM_LANES] = {0};
    for (size_t e = 0; e < count; e++) {
        lanes[e % SUM_LANES] += values[e] * sparse_fetch(source, columns[e]);
    }
    source->extras[segments->first_sum + segment] = sum_over_lanes(lanes);
}

static void run_segments(const void *arguments, int threads)
{
    const SparseSegments *segments = arguments;
    const SparseSources *sources = &segments->sources;
#pragma omp parallel for num_threads(host_threads_for(segments->entries.count, threads))           \
    schedule(dynamic, 64)
    for (int64_t segment = 0; segment < segments->count; segment++) {
        for (int v = 0; v < sources->width; v++) {
            if (!*sources->each[v].halt) {
                sum_segment(segments, &sources->each[v], segment);
            }
        }
    }
}

#define READS_SOURCE(source)                                                                       \
    READS((source)->vector, BYTES_OF(double, (source)->length)),                                   \
        READS((source)->extras, BYTES_OF(double, (source)->extra_count)),                          \
        READS((source)->halt, sizeof(int64_t))

#define READS_ENTRIES(entries)                                                                     \
    READS((entries).columns, BYTES_OF(int32_t, (entries).count)),                                  \
        READS((entries).values, BYTES_OF(double, (entries).count))

static Status sparse_segments(Stream *stream, const SparseSegments *segments)
{
    for (int v = 0; v < segments->sources.width; v++) {
        const SparseSource *source = &segments->sources.each[v];
        Access accesses[] = {READS_SOURCE(source), WRITES(source->extras + segments->first_sum,
                                                          BYTES_OF(double, segments->count))};
        TRY(stream_declare(stream, "segments", accesses, COUNT_OF(accesses)));
    }
    Access accesses[] = {READS_ENTRIES(segments->entries),
                         READS(segments->starts, BYTES_OF(int64_t, segments->count + 1))};
    return CPU_LAUNCH(stream, "segments", run_segments, segments, accesses);
}

/* One vector of a bundle. */
typedef struct {
    const SparseRows *rows;
    int vector;
} RowsOfVector;

/* Without software prefetching a core has too few loads in flight to reach the memory's
 * bandwidth. */
static inline void sum_rows(const SparseRows *rows, const SparseSource source, TilePass pass,
                            const uint16_t *ends, int e, int count, bool has_extras, double *sums)
{
    enum { AHEAD = 256 };
    const int32_t *columns = rows->entries.columns + pass.first_entry;
    const double *values = rows->entries.values + pass.first_entry;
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

static bool multiply_tile_pass(const void *arguments, int64_t index, TileTerms *terms)
{
    const RowsOfVector *job = arguments;
    const SparseRows *rows = job->rows;
    const SparseSource source = rows->sources.each[job->vector];
    const SparseTarget target = rows->targets[job->vector];
    TilePass pass = rows->passes[index];
    const uint16_t *ends = rows->ends + index * rows->tiles.tile_rows;
    int height = tiles_height(rows->tiles, pass.tile);
    for (int strip = 0; strip < height; strip += TILE_THREADS) {
        double sums[TILE_THREADS];
        int64_t first = pass.tile * rows->tiles.tile_rows + strip;
        int count = (int)size_min(height - strip, TILE_THREADS);
        int e = strip > 0 ? ends[strip - 1] : 0;
        if (source.extra_count > 0) {
            sum_rows(rows, source, pass, ends + strip, e, count, true, sums);
        } else {
            sum_rows(rows, source, pass, ends + strip, e, count, false, sums);
        }
#pragma omp simd
        for (int t = 0; t < count; t++) {
            sparse_finish_row(&target, pass.adds, first + t, sums[t], &terms[0][t], &terms[1][t]);
        }
    }
    return pass.is_last;
}

static void run_rows(const void *arguments, int threads)
{
    const SparseRows *rows = arguments;
    RowsOfVector jobs[BUNDLE_LIMIT];
    TileLoop loops[BUNDLE_LIMIT];
    int count = 0;
    for (int v = 0; v < rows->sources.width; v++) {
        jobs[v] = (RowsOfVector){rows, v};
        loops[count] = (TileLoop){multiply_tile_pass,    &jobs[v],
                                  rows->count,           rows->tiles.tile_rows,
                                  rows->targets[v].dots, rows->targets[v].sums};
        count += !*rows->sources.each[v].halt;
    }
    tiles_run(loops, count, host_threads_for(count * rows->entries.count, threads));
}

static Status sparse_rows(Stream *stream, const SparseRows *rows)
{
    int64_t bytes = BYTES_OF(double, rows->tiles.rows);
    for (int v = 0; v < rows->sources.width; v++) {
        const SparseTarget *target = &rows->targets[v];
        Access accesses[] = {READS_SOURCE(&rows->sources.each[v]),
                             READS(target->dot_with, target->dots > 0 ? bytes : 0),
                             READS(target->weights, target->weights ? bytes : 0),
                             WRITES(target->product, bytes),
                             WRITES(target->sums, BYTES_OF(ExactSum, target->dots))};
        TRY(stream_declare(stream, "rows", accesses, COUNT_OF(accesses)));
    }
    Access accesses[] = {
        READS_ENTRIES(rows->entries), READS(rows->passes, BYTES_OF(TilePass, rows->count)),
        READS(rows->ends, BYTES_OF(uint16_t, rows->count * rows->tiles.tile_rows))};
    return CPU_LAUNCH(stream, "rows", run_rows, rows, accesses);
}

CPU_EACH(SparseGather, sparse_gather_at, it->count)

static Status sparse_gather(Stream *stream, const SparseGather *gather)
{
    Access accesses[] = {READS(gather->vector, BYTES_OF(double, gather->length)),
                         READS(gather->indices, BYTES_OF(int32_t, gather->count)),
                         WRITES(gather->packed, BYTES_OF(double, gather->count))};
    return CPU_LAUNCH(stream, "pack", run_sparse_gather_at, gather, accesses);
}

void cpu_add_sparse_kernels(SparseKernels *kernels)
{
    kernels->sparse_gather = sparse_gather;
    kernels->sparse_segments = sparse_segments;
    kernels->sparse_rows = sparse_rows;
}
