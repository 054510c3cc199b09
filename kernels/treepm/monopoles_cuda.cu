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

void cuda_add_monopole_kernel(TreepmKernels *kernels)
{
    kernels->monopole_level = monopole_level;
}
