/* The conversions of the emulated product, compiled once for each precision. */
#include "kernels/common/cpu.h"
#include "kernels/dense/ozaki_math.h"
#include "kernels/dense/table.h"

/* Lines that a thread takes together, so that columns are read by whole cache lines. */
enum { BUNDLE = 16 };

static void run_survey(const void *arguments, int threads)
{
    const Survey *survey = arguments;
    View view = survey->source;
    int64_t lines = survey_lines(survey);
    int64_t length = survey->by_columns ? view.rows : view.columns;
    int64_t across = survey->by_columns ? 1 : view.stride;
    int64_t along = survey->by_columns ? view.stride : 1;
    bool is_first_pass = !survey->gauges;
#pragma omp parallel for num_threads(host_threads_for(lines *length, threads))
    for (int64_t first = 0; first < lines; first += BUNDLE) {
        int64_t count = size_min(BUNDLE, lines - first);
        int64_t fields[BUNDLE][SURVEY_FIELDS] = {0};
        for (int64_t at = 0; at < length; at++) {
            for (int64_t line = first; line < first + count; line++) {
                survey_entry(fields[line - first], ((Real *)view.data)[line * across + at * along],
                             is_first_pass, is_first_pass ? (Gauge){0} : survey->gauges[line]);
            }
        }
        for (int64_t line = first; line < first + count; line++) {
            for (int f = 0; f < SURVEY_FIELDS; f++) {
                survey_combine(&survey->fields[f * lines + line], fields[line - first][f], f,
                               is_first_pass);
            }
        }
    }
}

static Status survey(Stream *stream, const Survey *survey)
{
    int64_t lines = survey_lines(survey);
    Access accesses[] = {READS_VIEW(survey->source, REAL_PRECISION),
                         READS(survey->gauges, survey->gauges ? BYTES_OF(Gauge, lines) : 0),
                         WRITES(survey->fields, BYTES_OF(int64_t, SURVEY_FIELDS * lines))};
    return CPU_LAUNCH(stream, "survey", run_survey, survey, accesses);
}

static void split_stretch(const Split *split, int64_t line, int64_t first)
{
    View view = split->source;
    int64_t length = split->by_columns ? view.rows : view.columns;
    int64_t along = split->by_columns ? view.stride : 1;
    int64_t start = split->by_columns ? comb_column(split->source_comb, line) : line * view.stride;
    for (int64_t at = first; at < size_min(first + RESIDUE_DEPTH_UNIT, split->span.count);
         at += 4) {
        double values[4];
        for (int q = 0; q < 4; q++) {
            values[q] = at + q < length ? ((const Real *)view.data)[start + (at + q) * along] : 0;
        }
        split_store(split, line, at, values);
    }
}

static void run_split(const void *arguments, int threads)
{
    const Split *split = arguments;
#pragma omp parallel for num_threads(host_threads_for(split->lines * split->span.count, threads))
    for (int64_t first = 0; first < split->lines; first += BUNDLE) {
        for (int64_t at = 0; at < split->span.count; at += RESIDUE_DEPTH_UNIT) {
            for (int64_t line = first; line < size_min(first + BUNDLE, split->lines); line++) {
                split_stretch(split, line, at);
            }
        }
    }
}

static Status split(Stream *stream, const Split *split)
{
    int64_t exponents = comb_column(split->exponent_comb, split->lines - 1) + 1;
    Access accesses[] = {
        READS_VIEW(split->source, REAL_PRECISION),
        READS(split->exponents, BYTES_OF(int32_t, exponents)),
        WRITES(split->target.data, split->moduli.count * residues_plane_bytes(split->target))};
    return CPU_LAUNCH(stream, "split", run_split, split, accesses);
}

static void run_rebuild(const void *arguments, int threads)
{
    const Rebuild *rebuild = arguments;
    int64_t rows = rebuild->target.rows;
#pragma omp parallel for num_threads(host_threads_for(rows * rebuild->columns, threads))
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t index = 0; index < rebuild->columns; index++) {
            rebuild_entry(rebuild, rebuild_words(rebuild), row, index);
        }
    }
}

static Status rebuild(Stream *stream, const Rebuild *rebuild)
{
    int64_t sums = rebuild->moduli.count * rebuild->plane_rows * rebuild->plane_columns;
    Access accesses[] = {
        READS(rebuild->sums, BYTES_OF(int32_t, sums)),
        READS(rebuild->row_exponents, BYTES_OF(int32_t, rebuild->target.rows)),
        READS(rebuild->column_exponents, BYTES_OF(int32_t, rebuild->target.columns)),
        WRITES_VIEW(rebuild->target, REAL_PRECISION)};
    return CPU_LAUNCH(stream, "rebuild", run_rebuild, rebuild, accesses);
}

void FOR_REAL(cpu_add_emulation)(DenseKernels *kernels)
{
    kernels->survey[REAL_PRECISION] = survey;
    kernels->split[REAL_PRECISION] = split;
    kernels->rebuild[REAL_PRECISION] = rebuild;
}
