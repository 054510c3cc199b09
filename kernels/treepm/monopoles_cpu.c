#include "kernels/common/cpu.h"
#include "kernels/treepm/monopoles_math.h"
#include "kernels/treepm/table.h"

CPU_EACH(MonopoleLevel, monopole_level_at, trees_slots(&it->block.trees, it->level))

Status cpu_declare_block(Stream *stream, const CellBlock *block, bool writes)
{
    const Trees *trees = &block->trees;
    Access accesses[] = {READS(trees->leaves.starts, BYTES_OF(int32_t, trees->cells + 1)),
                         READS(block->points, BYTES_OF(Point, trees->count)),
                         {block->nodes, BYTES_OF(Point, trees_end(trees)), writes},
                         {block->radii, BYTES_OF(float, trees_end(trees)), writes}};
    return stream_declare(stream, "cells", accesses, COUNT_OF(accesses));
}

static Status monopole_level(Stream *stream, const MonopoleLevel *job)
{
    TRY(cpu_declare_block(stream, &job->block, true));
    return stream_submit(stream, run_monopole_level_at, job, sizeof *job);
}

void cpu_add_monopole_kernel(TreepmKernels *kernels)
{
    kernels->monopole_level = monopole_level;
}
