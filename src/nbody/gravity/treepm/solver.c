/* Gravity in a periodic box by TreePM (Bagla 2002). An evaluation puts a piece of the short-range
 * work beside each exchange:
 *
 *     travels     migrants         ghosts             patches, transposes, patches
 *     computed               sort  interior   tiles   the other cells                gather
 *
 * A force is the sum of the cells' part and any tile's, in either order, and then of the global
 * mesh's. Each deeper level of individual steps has cuts and ghosts of its own, and no mesh. */
#include "nbody/gravity/diagnosis.h"
#include "nbody/gravity/treepm/mesh.h"
#include "nbody/gravity/treepm/plan.h"
#include "nbody/gravity/treepm/power.h"
#include "nbody/gravity/treepm/short_range.h"

#include <stdlib.h>

typedef struct {
    ColumnDomain domain;
    HeldCells cells;
    int64_t planned_cuts; /* the domain's count of them */
} Share;

typedef struct {
    int64_t bodies;
    ForceSplit split;
    Share of_depth[MOST_LEVELS];
    Mesh mesh;
    Buffer pulls; /* where the particles' arena has no room for the short-range ones */
} Treepm;

static Status share_create(SortedParticles *sorted, const MeshLevels *levels, bool has_mesh,
                           Share *share)
{
    TRY(columns_create(sorted, levels->grid, has_mesh ? tiles_overhead(levels) : 0,
                       &share->domain));
    return held_cells_create(&share->domain, has_mesh ? levels->margin : 0, &share->cells);
}

static Status create(ParticleStore *store, Gravity gravity, void **self)
{
    BodyCounts counts;
    TRY(masses_count_bodies(store->runtime->world, &store->host, &store->masses, &counts));
    TRY(host_allocate(1, sizeof(Treepm), self));
    Treepm *treepm = *self;
    treepm->bodies = store->slabs.elements;
    treepm->split = split_make(gravity, counts);
    const MeshLevels *levels = &treepm->split.levels;
    double potential = gravity.constant * store->masses.total * levels->grid.cells_per_length;
    store->sorted.units = (ForceUnits){potential * levels->grid.cells_per_length, potential};
    store->sorted.tags = treepm->split.tags;
    TRY(share_create(&store->sorted, levels, true, treepm->of_depth));
    return mesh_create(&treepm->of_depth->cells, &treepm->split, &treepm->mesh);
}

static void destroy(void *self)
{
    Treepm *treepm = self;
    mesh_destroy(&treepm->mesh);
    for (int depth = 0; depth < MOST_LEVELS; depth++) {
        held_cells_destroy(&treepm->of_depth[depth].cells);
        columns_destroy(&treepm->of_depth[depth].domain);
    }
    free(treepm);
}

/* `mesh` may be NULL, here and in the next. */
static Status follow_cuts(Share *share, Mesh *mesh)
{
    if (share->planned_cuts == share->domain.recuts) {
        return OK;
    }
    share->planned_cuts = share->domain.recuts;
    TRY(runtime_synchronize(share->domain.sorted->runtime));
    TRY(held_cells_follow_cuts(&share->cells));
    return mesh ? mesh_follow_cuts(mesh) : OK;
}

static Status queue_forces(const ForceSplit *split, Share *share, Mesh *mesh, bool with_potential)
{
    const SortedParticles *sorted = share->domain.sorted;
    Runtime *runtime = sorted->runtime;
    int exchanges = mesh ? mesh_exchanges(&split->levels, runtime->world->size) : 0;
    ShortRangeForce short_range = {
        .cells = &share->cells,
        .law = split->law,
        .with_potential = with_potential,
        .pieces = exchanges > 0 && comm_overlaps(runtime->comm) ? exchanges : 1};
    TRY(held_cells_begin(&share->cells));
    TRY(stream_zero(runtime->compute, sorted->forces.data, BYTES_OF(Force, sorted->count)));
    TRY(short_range_begin(&short_range));
    TRY(held_cells_fetch(&share->cells));
    TRY(mesh ? mesh_solve(mesh, (Beside){short_range_continue, &short_range}) : OK);
    TRY(short_range_finish(&short_range));
    return mesh ? mesh_gather(mesh) : OK;
}

static Status evaluate(void *self, ParticleStore *store, Gravity gravity, bool with_potential,
                       ForceOutcome *outcome)
{
    Treepm *treepm = self;
    SortedParticles *sorted = &store->sorted;
    Share *share = &treepm->of_depth[store->levels.depth];
    Mesh *mesh = store->levels.depth == 0 ? &treepm->mesh : NULL;
    TRY(share->domain.sorted ? OK : share_create(sorted, &treepm->split.levels, false, share));
    bool is_finite;
    TRY(columns_decompose(&share->domain, &is_finite));
    *outcome = (ForceOutcome){is_finite ? FORCES_GOOD : FORCES_TOO_CLOSE, -1};
    if (!is_finite) {
        return OK;
    }
    TRY(follow_cuts(share, mesh));
    sorted->short_range_pulls =
        mesh && gravity.has_levels
            ? memory_borrow(store->memory, &sorted->arena, (double)sorted->count, sizeof(float),
                            &treepm->pulls)
            : NULL;
    TRY(memory_check(store->memory));
    TRY(queue_forces(&treepm->split, share, mesh, with_potential));
    TRY(runtime_synchronize(store->runtime));

    /* Unsoftened bodies at one point have an infinite potential. */
    return with_potential && gravity.softening == 0 ? find_infinite_force(store, outcome) : OK;
}

/* Few bodies are active only where they are crowded, so they cost nearly as much without a mesh. */
static double seconds(const ParticleStore *store, Gravity gravity, int64_t active)
{
    (void)gravity;
    double cells = pow(store->sorted.partition.grid.side, 3);
    return store->runtime->device->kind == DEVICE_GPU
               ? 3e-4 + 1e-10 * cells + 1.8e-9 * (double)active
               : 2e-4 + 2e-8 * cells + 1.5e-6 * (double)active;
}

static Status before_descent(void *self, const ParticleStore *store)
{
    Treepm *treepm = self;
    return columns_rebalance(&treepm->of_depth[store->levels.depth].domain);
}

static Status measure_power(void *self, PowerTable *power)
{
    Treepm *treepm = self;
    return power_measure(&treepm->of_depth->cells, &treepm->split.levels, treepm->bodies, power);
}

static void report(const void *self, SolverReport *report)
{
    const Treepm *treepm = self;
    const ColumnDomain *domain = &treepm->of_depth->domain;
    int ranks = domain->sorted->runtime->world->size;
    for (int rank = 0; rank < ranks; rank++) {
        report->cuts[rank + 1] = (double)domain->cuts[rank + 1] / domain->cuts[ranks];
    }
    report->cuts[0] = 0;
    report->figures[0] = (Figure){"recuts", (double)domain->recuts - 1, true};
    report->figures[1] =
        (Figure){"pairs_per_body", (double)domain->pairs / (double)treepm->bodies, false};
}

const GravitySolver TREEPM_SOLVER = {
    .layout = &SORTED_LAYOUT,
    .is_periodic = true,
    .accuracies = {.finest = 1e-4, .usual = 3e-3, .coarsest = 0.03},
    .shape = treepm_shape,
    .evaluate = evaluate,
    .create = create,
    .destroy = destroy,
    .count_memory = treepm_count_memory,
    .step_cost = treepm_step_cost,
    .seconds = seconds,
    .before_descent = before_descent,
    .report = report,
    .measure_power = measure_power,
};
