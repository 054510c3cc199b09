#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/monopoles_math.h"

static Status monopole_level(Stream *stream, const MonopoleLevel *job)
{
    return launch_each<MonopoleLevel, monopole_level_at>(
        stream, "monopoles", job, trees_slots(&job->block.trees, job->level));
}

static Status cells_count(Stream *stream, const CellsCount *job)
{
    return launch_each<CellsCount, cells_count_at>(stream, "count cells", job, job->count);
}

static Status cells_pack(Stream *stream, const CellsPack *job)
{
    return launch_each<CellsPack, cells_pack_at>(stream, "pack cells", job, job->count);
}

static Status integers_pick(Stream *stream, const IntegersPick *job)
{
    return launch_each<IntegersPick, integers_pick_at>(stream, "pick", job, job->count);
}

void cuda_add_cell_kernels(TreepmKernels *kernels)
{
    kernels->monopole_level = monopole_level;
    kernels->cells_count = cells_count;
    kernels->cells_pack = cells_pack;
    kernels->integers_pick = integers_pick;
}
