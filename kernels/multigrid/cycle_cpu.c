#include "kernels/common/cpu.h"
#include "kernels/multigrid/table.h"

#define READS_IF_GIVEN(vector, rows) READS(vector, (vector) ? BYTES_OF(double, rows) : 0)

#define TOUCHES(update)                                                                            \
    WRITES((update).out, BYTES_OF(double, (update).rows)),                                         \
        READS_IF_GIVEN((update).x, (update).rows),                                                 \
        READS_IF_GIVEN((update).previous, (update).rows),                                          \
        READS_IF_GIVEN((update).inverse, (update).rows),                                           \
        READS_IF_GIVEN((update).rhs, (update).rows), READS((update).halt, sizeof(int64_t))

CPU_EACH(CycleVectors, cycle_vectors_at, it->update.rows)

static Status cycle_vectors(Stream *stream, const CycleVectors *job)
{
    Access accesses[] = {TOUCHES(job->update), READS_IF_GIVEN(job->product, job->update.rows)};
    return CPU_LAUNCH(stream, "cycle's vectors", run_cycle_vectors_at, job, accesses);
}

/* Without software prefetching a core has too few loads in flight to reach the memory's
 * bandwidth. */
static inline void run_tile(const CycleRows *job, int v, int64_t first, bool is_single)
{
    enum { AHEAD = 256, VALUES_IN_LINE = 8 };
    const DeviceCsr matrix = job->matrix;
    const CycleUpdate update = job->bundle.updates[v];
    const double *vector = job->bundle.vectors[v];
    int64_t fetched = matrix.starts[first];
    for (int64_t row = first; row < size_min(first + job->tile_rows, matrix.rows); row++) {
        for (; fetched < matrix.starts[row + 1]; fetched += VALUES_IN_LINE) {
            __builtin_prefetch(matrix.columns + fetched + AHEAD);
            __builtin_prefetch(is_single ? (void *)(matrix.singles + fetched + AHEAD)
                                         : (void *)(matrix.values + fetched + AHEAD));
        }
        double sum = 0;
        FOR_ENTRIES (e, matrix, row) {
            sum += (is_single ? matrix.singles[e] : matrix.values[e]) * vector[matrix.columns[e]];
        }
        cycle_store(&update, row, sum);
    }
}

static void run_rows(const void *arguments, int threads)
{
    const CycleRows *job = arguments;
#pragma omp parallel for num_threads(host_threads_for(job->tile_count *CYCLE_CHUNK, threads))
    for (int64_t t = 0; t < job->tile_count; t++) {
        for (int v = 0; v < job->bundle.width; v++) {
            if (*job->bundle.updates[v].halt) {
                continue;
            }
            if (job->matrix.singles) {
                run_tile(job, v, job->tiles[t] * job->tile_rows, true);
            } else {
                run_tile(job, v, job->tiles[t] * job->tile_rows, false);
            }
        }
    }
}

static Status cycle_rows(Stream *stream, const CycleRows *job)
{
    const DeviceCsr *matrix = &job->matrix;
    for (int v = 0; v < job->bundle.width; v++) {
        Access accesses[] = {
            TOUCHES(job->bundle.updates[v]),
            READS(job->bundle.vectors[v] + job->read.first, BYTES_OF(double, job->read.count))};
        TRY(stream_declare(stream, "cycle's rows", accesses, COUNT_OF(accesses)));
    }
    Access accesses[] = {
        READS(job->tiles, BYTES_OF(int32_t, job->tile_count)),
        READS(matrix->starts, BYTES_OF(int64_t, matrix->rows + 1)),
        READS(matrix->columns, BYTES_OF(int32_t, matrix->count)),
        READS_IF_GIVEN(matrix->values, matrix->count),
        READS(matrix->singles, matrix->singles ? BYTES_OF(float, matrix->count) : 0)};
    return CPU_LAUNCH(stream, "cycle's rows", run_rows, job, accesses);
}

void cpu_add_cycle_kernels(MultigridKernels *kernels)
{
    kernels->cycle_vectors = cycle_vectors;
    kernels->cycle_rows = cycle_rows;
}
