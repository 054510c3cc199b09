#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/sparse/table.h"
}

static Status poisson_rows(Stream *stream, const PoissonRows *job)
{
    return launch_each<PoissonRows, poisson_rows_at>(
        stream, "poisson_rows", job, size_divide_up(job->piece.rows.count, job->run));
}

/* Blocks of one warp spread a piece's few tiles over the multiprocessors. */
static Status layout_tile(Stream *stream, const Layout *job)
{
    return launch_each<Layout, layout_tile_at>(
        stream, "layout_tile", job, size_divide_up(job->piece.rows.count, job->tile_rows), WARP);
}

static Status layout_entries(Stream *stream, const Layout *job)
{
    return launch_each<Layout, layout_entries_at>(
        stream, "layout_entries", job, size_divide_up(job->piece.entries.count, job->run));
}

void cuda_add_layout_kernels(SparseKernels *kernels)
{
    kernels->poisson_rows = poisson_rows;
    kernels->layout_tile = layout_tile;
    kernels->layout_entries = layout_entries;
}
