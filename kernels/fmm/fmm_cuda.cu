#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/fmm/table.h"
}

#include "kernels/fmm/build_math.h"
#include "kernels/fmm/let_math.h"

static Status multipole_level(Stream *stream, const MultipoleLevel *job)
{
    return launch_each<MultipoleLevel, multipole_level_at>(
        stream, "multipoles", job, trees_slots(&job->forest.trees, job->level));
}

static Status crown_level(Stream *stream, const CrownLevel *job)
{
    return launch_each<CrownLevel, crown_level_at>(stream, "crowns", job,
                                                   crown_level_parents(job) * job->forest.kinds);
}

static Status forest_gauge(Stream *stream, const ForestGauge *job)
{
    return launch_each<ForestGauge, forest_gauge_at>(stream, "gauge", job,
                                                     forest_roots(&job->forest));
}

static Status exports_find(Stream *stream, const ExportsFind *job)
{
    return launch_each<ExportsFind, exports_find_at>(stream, "find exports", job,
                                                     exports_find_count(job));
}

static Status exports_pack(Stream *stream, const ExportsPack *job)
{
    return launch_each<ExportsPack, exports_pack_at>(stream, "pack exports", job, job->count);
}

static Status guests_graft(Stream *stream, const GuestsGraft *job)
{
    return launch_each<GuestsGraft, guests_graft_at>(stream, "graft", job, job->count);
}

void cuda_add_forest_kernels(FmmKernels *kernels)
{
    kernels->multipole_level = multipole_level;
    kernels->crown_level = crown_level;
    kernels->forest_gauge = forest_gauge;
    kernels->exports_find = exports_find;
    kernels->exports_pack = exports_pack;
    kernels->guests_graft = guests_graft;
}
