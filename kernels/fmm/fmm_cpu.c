#include "kernels/common/cpu.h"
#include "kernels/fmm/build_math.h"
#include "kernels/fmm/dominant_math.h"
#include "kernels/fmm/let_math.h"
#include "kernels/fmm/table.h"

static void fmm_tolerances_at(const FmmTolerances *job, int64_t root)
{
    tolerance_set(job, root, tolerance_pulls(job, root, 0, 1));
}

CPU_EACH(MultipoleLevel, multipole_level_at, trees_slots(&it->fmm.trees, it->level))
CPU_EACH(TopTreeLevel, top_tree_level_at, top_tree_level_parents(it) * it->fmm.kinds)
CPU_EACH(FmmTolerances, fmm_tolerances_at, fmm_roots(&it->fmm))
CPU_EACH(ExportsFind, exports_find_at, exports_find_count(it))
CPU_EACH(ExportsMark, exports_mark_at, it->list.count)
CPU_EACH(ExportsPack, exports_pack_at, it->list.count *EXPORT_LANES)
CPU_EACH(LetGraft, let_graft_at, it->blocks.count *BLOCK_NODES)
CPU_EACH(DominantExtract, dominant_extract_at, it->set.count)
CPU_EACH(DominantSum, dominant_sum_at, it->set.count)

Status cpu_declare_fmm(Stream *stream, const FmmTree *fmm, bool writes)
{
    const Trees *trees = &fmm->trees;
    Access accesses[] = {READS(trees->leaves.starts, BYTES_OF(int32_t, trees->cells + 1)),
                         READS(fmm->sources, BYTES_OF(PointMass, trees->count)),
                         {fmm->nodes, BYTES_OF(Multipole, trees_end(trees)), writes},
                         {fmm->bboxes, BYTES_OF(BoundingBox, trees_end(trees)), writes},
                         {fmm->tolerances, BYTES_OF(float, fmm_roots(fmm)), writes}};
    return stream_declare(stream, "trees", accesses, COUNT_OF(accesses));
}

static Status multipole_level(Stream *stream, const MultipoleLevel *job)
{
    TRY(cpu_declare_fmm(stream, &job->fmm, true));
    return stream_submit(stream, run_multipole_level_at, job, sizeof *job);
}

static Status top_tree_level(Stream *stream, const TopTreeLevel *job)
{
    TRY(cpu_declare_fmm(stream, &job->fmm, true));
    return stream_submit(stream, run_top_tree_level_at, job, sizeof *job);
}

static Status tolerances(Stream *stream, const FmmTolerances *job)
{
    TRY(cpu_declare_fmm(stream, &job->fmm, true));
    return stream_submit(stream, run_fmm_tolerances_at, job, sizeof *job);
}

static Status find(Stream *stream, const ExportsFind *job)
{
    TRY(cpu_declare_fmm(stream, &job->fmm, false));
    Access accesses[] = {
        READS(job->cuts, BYTES_OF(int64_t, job->cuts ? job->peers + 1 : 0)),
        READS(job->marks, BYTES_OF(int64_t, job->marks ? trees_end(&job->fmm.trees) : 0)),
        WRITES(job->exports, BYTES_OF(Export, job->capacity)),
        WRITES(job->counts, BYTES_OF(int64_t, exports_count_size(job->peers)))};
    return CPU_LAUNCH(stream, "find exports", run_exports_find_at, job, accesses);
}

#define READS_LIST(list)                                                                           \
    READS((list).exports, BYTES_OF(Export, (list).count)),                                         \
        READS((list).places, BYTES_OF(PartPlace, (list).peers))

static Access writes_blocks(void *data, Range blocks)
{
    return WRITES((char *)data + BLOCK_BYTES * blocks.first, BLOCK_BYTES * blocks.count);
}

static Status mark(Stream *stream, const ExportsMark *job)
{
    Access accesses[] = {READS_LIST(job->list),
                         WRITES(job->marks, BYTES_OF(int64_t, trees_end(&job->list.fmm.trees)))};
    return CPU_LAUNCH(stream, "mark exports", run_exports_mark_at, job, accesses);
}

static Status pack(Stream *stream, const ExportsPack *job)
{
    TRY(cpu_declare_fmm(stream, &job->list.fmm, false));
    Access accesses[] = {READS_LIST(job->list), writes_blocks(job->packed, job->blocks)};
    return CPU_LAUNCH(stream, "pack exports", run_exports_pack_at, job, accesses);
}

static Status graft(Stream *stream, const LetGraft *job)
{
    TRY(cpu_declare_fmm(stream, &job->fmm, true));
    Access accesses[] = {READS(job->first_blocks, BYTES_OF(int64_t, job->part_count)),
                         writes_blocks(job->nodes, job->blocks)};
    return CPU_LAUNCH(stream, "graft", run_let_graft_at, job, accesses);
}

static Status dominant_extract(Stream *stream, const DominantExtract *job)
{
    const DominantSet *set = &job->set;
    Access accesses[] = {READS(set->particles, BYTES_OF(Particle, set->count)),
                         READS(job->indices, BYTES_OF(int64_t, set->dominant)),
                         WRITES(set->points, BYTES_OF(PointMass, set->count)),
                         WRITES(set->bodies, BYTES_OF(PairSource, set->dominant))};
    return CPU_LAUNCH(stream, "extract dominant", run_dominant_extract_at, job, accesses);
}

static Status dominant_sum(Stream *stream, const DominantSum *job)
{
    const DominantSet *set = &job->set;
    Access accesses[] = {READS(set->particles, BYTES_OF(Particle, set->count)),
                         READS(set->points, BYTES_OF(PointMass, set->count)),
                         READS(set->bodies, BYTES_OF(PairSource, set->dominant)),
                         WRITES(job->forces, BYTES_OF(Force, set->count)),
                         WRITES(job->remainders, BYTES_OF(Force, set->count)),
                         WRITES(job->not_finite, sizeof *job->not_finite)};
    return CPU_LAUNCH(stream, "sum dominant", run_dominant_sum_at, job, accesses);
}

void cpu_add_fmm_kernels(FmmKernels *kernels)
{
    kernels->multipole_level = multipole_level;
    kernels->top_tree_level = top_tree_level;
    kernels->fmm_tolerances = tolerances;
    kernels->exports_find = find;
    kernels->exports_mark = mark;
    kernels->exports_pack = pack;
    kernels->let_graft = graft;
    kernels->dominant_extract = dominant_extract;
    kernels->dominant_sum = dominant_sum;
}
