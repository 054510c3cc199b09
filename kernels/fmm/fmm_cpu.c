#include "kernels/common/cpu.h"
#include "kernels/fmm/build_math.h"
#include "kernels/fmm/let_math.h"
#include "kernels/fmm/table.h"

CPU_EACH(MultipoleLevel, multipole_level_at, trees_slots(&it->forest.trees, it->level))
CPU_EACH(CrownLevel, crown_level_at, crown_level_parents(it) * it->forest.kinds)
CPU_EACH(ForestGauge, forest_gauge_at, forest_roots(&it->forest))
CPU_EACH(ExportsFind, exports_find_at, exports_find_count(it))
CPU_EACH(ExportsPack, exports_pack_at, it->count)
CPU_EACH(GuestsGraft, guests_graft_at, it->count)

Status cpu_declare_forest(Stream *stream, const Forest *forest, bool writes)
{
    const Trees *trees = &forest->trees;
    Access accesses[] = {READS(trees->leaves.starts, BYTES_OF(int32_t, trees->cells + 1)),
                         READS(forest->sources, BYTES_OF(PointMass, trees->count)),
                         {forest->nodes, BYTES_OF(Multipole, trees_end(trees)), writes},
                         {forest->hulls, BYTES_OF(Hull, trees_end(trees)), writes},
                         {forest->tolerances, BYTES_OF(float, forest_roots(forest)), writes}};
    return stream_declare(stream, "forest", accesses, COUNT_OF(accesses));
}

static Status multipole_level(Stream *stream, const MultipoleLevel *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, true));
    return stream_submit(stream, run_multipole_level_at, job, sizeof *job);
}

static Status crown_level(Stream *stream, const CrownLevel *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, true));
    return stream_submit(stream, run_crown_level_at, job, sizeof *job);
}

static Status gauge(Stream *stream, const ForestGauge *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, true));
    return stream_submit(stream, run_forest_gauge_at, job, sizeof *job);
}

static Status find(Stream *stream, const ExportsFind *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, false));
    Access accesses[] = {READS(job->cuts, BYTES_OF(int64_t, job->ranks + 1)),
                         WRITES(job->exports, BYTES_OF(Export, job->capacity)),
                         WRITES(job->counts, BYTES_OF(int64_t, exports_count_size(job->ranks)))};
    return CPU_LAUNCH(stream, "find exports", run_exports_find_at, job, accesses);
}

static Status pack(Stream *stream, const ExportsPack *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, false));
    Access accesses[] = {READS(job->exports, BYTES_OF(Export, job->count)),
                         READS(job->offsets, BYTES_OF(int64_t, 2 * job->ranks)),
                         WRITES(job->nodes, BYTES_OF(Multipole, job->node_count)),
                         WRITES(job->sources, BYTES_OF(PointMass, job->source_count))};
    return CPU_LAUNCH(stream, "pack exports", run_exports_pack_at, job, accesses);
}

static Status graft(Stream *stream, const GuestsGraft *job)
{
    TRY(cpu_declare_forest(stream, &job->forest, true));
    Access accesses[] = {WRITES(job->nodes, BYTES_OF(Multipole, job->count))};
    return CPU_LAUNCH(stream, "graft", run_guests_graft_at, job, accesses);
}

void cpu_add_forest_kernels(FmmKernels *kernels)
{
    kernels->multipole_level = multipole_level;
    kernels->crown_level = crown_level;
    kernels->forest_gauge = gauge;
    kernels->exports_find = find;
    kernels->exports_pack = pack;
    kernels->guests_graft = graft;
}
