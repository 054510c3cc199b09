#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/fmm/table.h"
}

#include "kernels/fmm/build_math.h"
#include "kernels/fmm/dominant_math.h"
#include "kernels/fmm/let_math.h"

static Status multipole_level(Stream *stream, const MultipoleLevel *job)
{
    return launch_each<MultipoleLevel, multipole_level_at>(
        stream, "multipoles", job, trees_slots(&job->fmm.trees, job->level));
}

static Status top_tree_level(Stream *stream, const TopTreeLevel *job)
{
    return launch_each<TopTreeLevel, top_tree_level_at>(
        stream, "top trees", job, top_tree_level_parents(job) * job->fmm.kinds);
}

/* A warp for each root. */
static __global__ void tolerances_kernel(const __grid_constant__ FmmTolerances job)
{
    int lane = static_cast<int>(threadIdx.x);
    RootPulls pulls = tolerance_pulls(&job, blockIdx.x, lane, WARP);
    for (double &net : pulls.net) {
        net = sum_over_lanes(net);
    }
    pulls.gross = sum_over_lanes(pulls.gross);
    if (lane == 0) {
        tolerance_set(&job, blockIdx.x, pulls);
    }
}

static Status fmm_tolerances(Stream *stream, const FmmTolerances *job)
{
    return launch(stream, "tolerances", tolerances_kernel,
                  static_cast<unsigned>(fmm_roots(&job->fmm)), WARP, *job);
}

static Status exports_find(Stream *stream, const ExportsFind *job)
{
    return launch_each<ExportsFind, exports_find_at>(stream, "find exports", job,
                                                     exports_find_count(job));
}

static Status exports_mark(Stream *stream, const ExportsMark *job)
{
    return launch_each<ExportsMark, exports_mark_at>(stream, "mark exports", job, job->list.count);
}

static Status exports_pack(Stream *stream, const ExportsPack *job)
{
    return launch_each<ExportsPack, exports_pack_at>(stream, "pack exports", job,
                                                     job->list.count * EXPORT_LANES);
}

static Status let_graft(Stream *stream, const LetGraft *job)
{
    return launch_each<LetGraft, let_graft_at>(stream, "graft", job,
                                               job->blocks.count * BLOCK_NODES);
}

static Status dominant_extract(Stream *stream, const DominantExtract *job)
{
    return launch_each<DominantExtract, dominant_extract_at>(stream, "extract dominant", job,
                                                             job->set.count);
}

static Status dominant_sum(Stream *stream, const DominantSum *job)
{
    return launch_each<DominantSum, dominant_sum_at>(stream, "sum dominant", job, job->set.count);
}

void cuda_add_fmm_kernels(FmmKernels *kernels)
{
    kernels->multipole_level = multipole_level;
    kernels->top_tree_level = top_tree_level;
    kernels->fmm_tolerances = fmm_tolerances;
    kernels->exports_find = exports_find;
    kernels->exports_mark = exports_mark;
    kernels->exports_pack = exports_pack;
    kernels->let_graft = let_graft;
    kernels->dominant_extract = dominant_extract;
    kernels->dominant_sum = dominant_sum;
}
