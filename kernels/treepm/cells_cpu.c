#include "kernels/common/cpu.h"
#include "kernels/treepm/monopoles_math.h"
#include "kernels/treepm/table.h"

CPU_EACH(MonopoleLevel, monopole_level_at, trees_slots(&it->block.trees, it->level))
CPU_EACH(CellsCount, cells_count_at, it->count)
CPU_EACH(CellsPack, cells_pack_at, it->count)
CPU_EACH(IntegersPick, integers_pick_at, it->count)

static Status declare_points(Stream *stream, const CellBlock *block)
{
    const Trees *trees = &block->trees;
    Access accesses[] = {READS(trees->leaves.starts, BYTES_OF(int32_t, trees->cells + 1)),
                         READS(block->points, BYTES_OF(Point, trees->count))};
    return stream_declare(stream, "cells", accesses, COUNT_OF(accesses));
}

static Status declare_block(Stream *stream, const CellBlock *block, bool writes)
{
    Access accesses[] = {{block->nodes, BYTES_OF(Point, trees_end(&block->trees)), writes},
                         {block->radii, BYTES_OF(float, trees_end(&block->trees)), writes}};
    TRY(declare_points(stream, block));
    return stream_declare(stream, "trees", accesses, COUNT_OF(accesses));
}

Status cpu_declare_cells(Stream *stream, const CellMap *cells, bool with_ghosts)
{
    int64_t columns = (int64_t)cells->held_tiles * cells->width * cells->width;
    Access accesses[] = {READS(cells->around, BYTES_OF(int32_t, cells->tiles) * TILES_AROUND),
                         READS(cells->origins, BYTES_OF(int32_t, columns))};
    TRY(declare_block(stream, &cells->own, false));
    TRY(with_ghosts && cells->ghosts.trees.cells > 0 ? declare_block(stream, &cells->ghosts, false)
                                                     : OK);
    return stream_declare(stream, "map of cells", accesses, COUNT_OF(accesses));
}

static Status monopole_level(Stream *stream, const MonopoleLevel *job)
{
    TRY(declare_block(stream, &job->block, true));
    return stream_submit(stream, run_monopole_level_at, job, sizeof *job);
}

static Status count(Stream *stream, const CellsCount *job)
{
    Access accesses[] = {READS(job->cells, BYTES_OF(int32_t, job->count)),
                         WRITES(job->counts, BYTES_OF(int32_t, job->count))};
    TRY(declare_points(stream, &job->own));
    return CPU_LAUNCH(stream, "count cells", run_cells_count_at, job, accesses);
}

static Status pack(Stream *stream, const CellsPack *job)
{
    Access accesses[] = {READS(job->cells, BYTES_OF(int32_t, job->cell_count)),
                         READS(job->starts, BYTES_OF(int32_t, job->cell_count)),
                         WRITES(job->packed, BYTES_OF(Point, job->count))};
    TRY(declare_points(stream, &job->own));
    return CPU_LAUNCH(stream, "pack cells", run_cells_pack_at, job, accesses);
}

static Status pick(Stream *stream, const IntegersPick *job)
{
    Access accesses[] = {READS(job->indices, BYTES_OF(int32_t, job->count)),
                         READS(job->values, BYTES_OF(int32_t, job->value_count)),
                         WRITES(job->picked, BYTES_OF(int64_t, job->count))};
    return CPU_LAUNCH(stream, "pick", run_integers_pick_at, job, accesses);
}

void cpu_add_cell_kernels(TreepmKernels *kernels)
{
    kernels->monopole_level = monopole_level;
    kernels->cells_count = count;
    kernels->cells_pack = pack;
    kernels->integers_pick = pick;
}
