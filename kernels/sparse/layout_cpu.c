/* These declare no accesses to the check device, as none runs beside an exchange. */
#include "kernels/common/cpu.h"
#include "kernels/sparse/table.h"

typedef void Formula(const void *job, int64_t index);

static void run_each(Formula *formula, const void *job, int64_t count, const CsrPiece *piece,
                     int threads)
{
#pragma omp parallel for num_threads(host_threads_for(piece->entries.count, threads))
    for (int64_t i = 0; i < count; i++) {
        formula(job, i);
    }
}

/* Each element is a run of so many of the piece's rows or entries. */
#define DEFINE_KERNEL(name, Arguments, items, length)                                              \
    static void name##_formula(const void *job, int64_t index)                                     \
    {                                                                                              \
        name##_at(job, index);                                                                     \
    }                                                                                              \
                                                                                                   \
    static void run_##name(const void *arguments, int threads)                                     \
    {                                                                                              \
        const Arguments *job = arguments;                                                          \
        int64_t count = size_divide_up(job->piece.items.count, job->length);                       \
        run_each(name##_formula, job, count, &job->piece, threads);                                \
    }                                                                                              \
                                                                                                   \
    static Status name(Stream *stream, const Arguments *job)                                       \
    {                                                                                              \
        return cpu_launch(stream, #name, run_##name, job, sizeof *job, NULL, 0);                   \
    }

DEFINE_KERNEL(poisson_rows, PoissonRows, rows, run)
DEFINE_KERNEL(layout_tile, Layout, rows, tile_rows)
DEFINE_KERNEL(layout_entries, Layout, entries, run)

void cpu_add_layout_kernels(SparseKernels *kernels)
{
    kernels->poisson_rows = poisson_rows;
    kernels->layout_tile = layout_tile;
    kernels->layout_entries = layout_entries;
}
