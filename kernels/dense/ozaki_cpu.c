/* The conversions of the emulated product, compiled once for each precision. */
#include "kernels/common/cpu.h"
#include "kernels/dense/ozaki_math.h"
#include "kernels/dense/table.h"

/* Vectors that a thread takes together, so that columns are read by whole cache lines. */
enum { BUNDLE = 16 };

static void run_statistics(const void *arguments, int threads)
{
    const Statistics *statistics = arguments;
    View view = statistics->source;
    int64_t vectors = statistics_vectors(statistics);
    int64_t length = statistics->by_columns ? view.rows : view.columns;
    int64_t across = statistics->by_columns ? 1 : view.stride;
    int64_t along = statistics->by_columns ? view.stride : 1;
    bool is_first_pass = !statistics->quantizers;
#pragma omp parallel for num_threads(host_threads_for(vectors *length, threads))
    for (int64_t first = 0; first < vectors; first += BUNDLE) {
        int64_t count = size_min(BUNDLE, vectors - first);
        int64_t fields[BUNDLE][STATISTICS_FIELDS] = {0};
        for (int64_t at = 0; at < length; at++) {
            for (int64_t vector = first; vector < first + count; vector++) {
                statistics_entry(fields[vector - first],
                                 ((Real *)view.data)[vector * across + at * along], is_first_pass,
                                 is_first_pass ? (Quantizer){0} : statistics->quantizers[vector]);
            }
        }
        for (int64_t vector = first; vector < first + count; vector++) {
            for (int f = 0; f < STATISTICS_FIELDS; f++) {
                statistics_combine(&statistics->fields[f * vectors + vector],
                                   fields[vector - first][f], f, is_first_pass);
            }
        }
    }
}

static Status statistics(Stream *stream, const Statistics *statistics)
{
    int64_t vectors = statistics_vectors(statistics);
    Access accesses[] = {
        READS_VIEW(statistics->source, REAL_PRECISION),
        READS(statistics->quantizers, statistics->quantizers ? BYTES_OF(Quantizer, vectors) : 0),
        WRITES(statistics->fields, BYTES_OF(int64_t, STATISTICS_FIELDS * vectors))};
    return CPU_LAUNCH(stream, "statistics", run_statistics, statistics, accesses);
}

static void split_chunk(const Split *split, int64_t vector, int64_t first)
{
    View view = split->source;
    int64_t length = split->by_columns ? view.rows : view.columns;
    int64_t along = split->by_columns ? view.stride : 1;
    int64_t start =
        split->by_columns ? cyclic_column(split->source_columns, vector) : vector * view.stride;
    for (int64_t at = first; at < size_min(first + RESIDUE_DEPTH_UNIT, split->span.count);
         at += 4) {
        double values[4];
        for (int q = 0; q < 4; q++) {
            values[q] = at + q < length ? ((const Real *)view.data)[start + (at + q) * along] : 0;
        }
        split_store(split, vector, at, values);
    }
}

static void run_split(const void *arguments, int threads)
{
    const Split *split = arguments;
#pragma omp parallel for num_threads(host_threads_for(split->vectors * split->span.count, threads))
    for (int64_t first = 0; first < split->vectors; first += BUNDLE) {
        for (int64_t at = 0; at < split->span.count; at += RESIDUE_DEPTH_UNIT) {
            for (int64_t vector = first; vector < size_min(first + BUNDLE, split->vectors);
                 vector++) {
                split_chunk(split, vector, at);
            }
        }
    }
}

static Status split(Stream *stream, const Split *split)
{
    int64_t exponents = cyclic_column(split->exponent_columns, split->vectors - 1) + 1;
    Access accesses[] = {
        READS_VIEW(split->source, REAL_PRECISION),
        READS(split->exponents, BYTES_OF(int32_t, exponents)),
        WRITES(split->target.data, split->moduli.count * residues_plane_bytes(split->target))};
    return CPU_LAUNCH(stream, "split", run_split, split, accesses);
}

static void run_reconstruct(const void *arguments, int threads)
{
    const Reconstruction *reconstruction = arguments;
    int64_t rows = reconstruction->target.rows;
#pragma omp parallel for num_threads(host_threads_for(rows * reconstruction->columns, threads))
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t index = 0; index < reconstruction->columns; index++) {
            reconstruct_entry(reconstruction, reconstruct_words(reconstruction), row, index);
        }
    }
}

static Status reconstruct(Stream *stream, const Reconstruction *reconstruction)
{
    int64_t sums =
        reconstruction->moduli.count * reconstruction->plane_rows * reconstruction->plane_columns;
    Access accesses[] = {
        READS(reconstruction->sums, BYTES_OF(int32_t, sums)),
        READS(reconstruction->row_exponents, BYTES_OF(int32_t, reconstruction->target.rows)),
        READS(reconstruction->column_exponents, BYTES_OF(int32_t, reconstruction->target.columns)),
        WRITES_VIEW(reconstruction->target, REAL_PRECISION)};
    return CPU_LAUNCH(stream, "reconstruct", run_reconstruct, reconstruction, accesses);
}

void FOR_REAL(cpu_add_ozaki)(DenseKernels *kernels)
{
    kernels->statistics[REAL_PRECISION] = statistics;
    kernels->split[REAL_PRECISION] = split;
    kernels->reconstruct[REAL_PRECISION] = reconstruct;
}
