#include "nbody/gravity/fmm/local_tree.h"

#include "kernels/fmm/table.h"

/* Chunks for each node above the leaves, at first. */
enum { USUAL_CHUNKS = 12 };

/* A finer tolerance makes more expansions, whose errors add up, so the share falls faster than the
 * accuracy. The figures are fitted so that a lattice and a line, which err most, keep to it. */
static OpeningCriterion criterion_for(double accuracy)
{
    float share = (float)(1.5e-3 * pow(accuracy / 1e-3, 1.35));
    return (OpeningCriterion){.share = share,
                              .first_share = share,
                              .narrowest = (float)sqrt(0.1 * accuracy),
                              .widest = 0.9F};
}

typedef struct {
    double particles;
    double nodes;
    double parents; /* the nodes above the leaves */
    double roots;
} TreeSizes;

static void reserve_arrays(Memory *memory, TreeSizes sizes, LocalTree *local)
{
    memory_reserve_about(memory, sizes.nodes, sizeof(Multipole), &local->nodes);
    memory_reserve_about(memory, sizes.nodes, sizeof(BoundingBox), &local->bboxes);
    memory_reserve_about(memory, sizes.roots, sizeof(float), &local->tolerances);
    memory_reserve_about(memory, sizes.parents, sizeof(LocalExpansion), &local->local_expansions);
    memory_reserve_about(memory, USUAL_CHUNKS * sizes.parents, sizeof(ListChunk), &local->chunks);
    memory_reserve_about(memory, sizes.particles, sizeof(int32_t), &local->costs);
}

double local_tree_count_memory(Memory *memory, double particles, double own_cells, double cells)
{
    double parents = particles / LEAF / (CHILDREN - 1) + 3 * own_cells;
    double nodes = particles / LEAF + own_cells + parents + 2 * cells;
    reserve_arrays(memory, (TreeSizes){particles, nodes, parents, cells}, &(LocalTree){0});
    return nodes;
}

Status local_tree_create(SortedParticles *sorted, double accuracy, LocalTree *local)
{
    *local = (LocalTree){.sorted = sorted, .accuracy = accuracy};
    counters_take(sorted->memory, WALK_COUNTS, &local->counts);
    return memory_check(sorted->memory);
}

static FmmTree lay_out(const SortedParticles *sorted, int64_t fullest)
{
    const Decomposition *decomposition = &sorted->partition.decomposition;
    Range own = sorted_own_parts(sorted);
    FmmTree fmm = {.domain_cells = decomposition->domain_cells,
                   .kinds = decomposition->kinds,
                   .first_cell = (int32_t)own.first * decomposition->kinds,
                   .trees = {.leaves = {sorted->starts.data, 1, 0, LEAF_BITS, true},
                             .cells = own.count * decomposition->kinds,
                             .count = (int32_t)sorted->count},
                   .sources = sorted->points.data};
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        double length = decomposition->softenings.length[type] * decomposition->inverse_length;
        int kind = decomposition->kind_of_type[type];
        if (kind >= 0) {
            fmm.softening[kind] = (float)(length * length / 2);
            fmm.softening[decomposition->first_massless_kind + kind] = fmm.softening[kind];
        }
    }
    for (int32_t width = fmm.domain_cells; width > 1; width = (width + CHILDREN - 1) / CHILDREN) {
        fmm.tops += width * fmm.kinds;
    }
    trees_lay_out(&fmm.trees, fmm.tops + fmm.kinds, fullest);
    return fmm;
}

static Status reserve(LocalTree *local)
{
    FmmTree *fmm = &local->fmm;
    int32_t nodes = trees_end(&fmm->trees);
    TreeSizes sizes = {fmm->trees.count, nodes, nodes - fmm->trees.level_start[2], fmm_roots(fmm)};
    reserve_arrays(local->sorted->memory, sizes, local);
    TRY(memory_check(local->sorted->memory));
    fmm->nodes = local->nodes.data;
    fmm->bboxes = local->bboxes.data;
    fmm->tolerances = local->tolerances.data;
    return OK;
}

static Status share_roots(const LocalTree *local)
{
    Runtime *runtime = local->sorted->runtime;
    const FmmTree *fmm = &local->fmm;
    const int64_t *cuts = local->sorted->cuts;
    for (int32_t first = 0; first < fmm_roots(fmm); first += fmm->domain_cells) {
        TRY(comm_all_gather_v(runtime->comm, runtime->compute, fmm->nodes + first,
                              sizeof(Multipole), cuts));
        TRY(comm_all_gather_v(runtime->comm, runtime->compute, fmm->bboxes + first,
                              sizeof(BoundingBox), cuts));
    }
    return OK;
}

/* Only queues its work. With few roots, each looks at all the others. */
static Status set_tolerances(const LocalTree *local)
{
    enum { MOST_AT_START = 2048 };
    Runtime *runtime = local->sorted->runtime;
    const FmmTree *fmm = &local->fmm;
    TopTreeLevel level = {*fmm, 0, fmm->domain_cells};
    while (level.children > MOST_AT_START) {
        level = top_tree_level_above(&level);
    }
    FmmTolerances job = {*fmm, local->criterion, {level.first_child, level.children * fmm->kinds}};
    return fmm_kernels(runtime->device).fmm_tolerances(runtime->compute, &job);
}

Status local_tree_build(LocalTree *local, int64_t fullest)
{
    Runtime *runtime = local->sorted->runtime;
    Stream *compute = runtime->compute;
    FmmTree *fmm = &local->fmm;
    *fmm = lay_out(local->sorted, fullest);
    local->criterion = criterion_for(local->accuracy);
    TRY(reserve(local));

    TRY(span_begin(compute, SPAN_COMPUTE, "trees"));
    for (MultipoleLevel job = {*fmm, 1}; job.level <= fmm->trees.levels; job.level++) {
        TRY(fmm_kernels(runtime->device).multipole_level(compute, &job));
    }
    TRY(span_end(compute));
    TRY(share_roots(local));

    TRY(span_begin(compute, SPAN_COMPUTE, "top trees"));
    for (TopTreeLevel top_tree = {*fmm, 0, fmm->domain_cells}; top_tree.children > 1;) {
        TRY(fmm_kernels(runtime->device).top_tree_level(compute, &top_tree));
        top_tree = top_tree_level_above(&top_tree);
    }
    TRY(set_tolerances(local));
    return span_end(compute);
}

Status local_tree_walk(LocalTree *local, Pass pass)
{
    Runtime *runtime = local->sorted->runtime;
    FmmWalk walk = {.fmm = local->fmm,
                    .criterion = local->criterion,
                    .pass = pass,
                    .local_expansions = local->local_expansions.data,
                    .chunks = local->chunks.data,
                    .chunk_capacity = local->chunks.bytes / (int64_t)sizeof(ListChunk),
                    .counts = local->counts.on_device,
                    .forces = local->sorted->forces.data,
                    .costs = local->costs.data};
    TRY(span_begin(runtime->compute, SPAN_COMPUTE,
                   pass == PASS_OWN_CELL ? "own cells" : "other cells"));
    for (walk.level = local->fmm.trees.levels; walk.level >= 1; walk.level--) {
        TRY(fmm_kernels(runtime->device).fmm_walk(runtime->compute, &walk));
    }
    return span_end(runtime->compute);
}

Status local_tree_finish(LocalTree *local, WalkOutcome *outcome)
{
    const int64_t *own = local->counts.own;
    const int64_t *counts = local->counts.all;
    TRY(counters_collect(&local->counts, WALK_COUNTS));
    while (counts[WALK_SHORT_OF_CHUNKS] > 0) {
        int64_t wanted =
            size_max(own[WALK_CHUNKS + PASS_OWN_CELL], own[WALK_CHUNKS + PASS_OTHER_CELLS]);
        wanted += own[WALK_SHORT_OF_CHUNKS] > 0 ? wanted / 2 : 0;
        memory_reserve_about(local->sorted->memory, (double)wanted, sizeof(ListChunk),
                             &local->chunks);
        TRY(memory_check(local->sorted->memory));
        TRY(local_tree_walk(local, PASS_OWN_CELL));
        TRY(local_tree_walk(local, PASS_OTHER_CELLS));
        TRY(counters_collect(&local->counts, WALK_COUNTS));
    }
    *outcome = (WalkOutcome){counts[WALK_NOT_FINITE] == 0, counts[WALK_MISJUDGED]};
    return outcome->is_finite && counts[WALK_UNSENT] > 0
               ? failure("a tree walk lacks nodes of another rank")
               : OK;
}

/* Where forces nearly cancel, two more errors matter: rounding, and that of an M2L at an angle
 * that is otherwise always accepted. */
Status local_tree_tighten(LocalTree *local)
{
    Runtime *runtime = local->sorted->runtime;
    local->criterion.share /= 8;
    local->criterion.narrowest /= 10;
    local->criterion.pairs_in_double = true;
    TRY_COMPUTE(runtime->compute, "top trees", set_tolerances(local));
    return OK;
}
