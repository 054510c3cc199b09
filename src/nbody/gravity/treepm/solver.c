/* Gravity in a periodic box by TreePM (Bagla 2002). An evaluation puts a piece of the short-range
 * work beside each exchange:
 *
 *     travels     migrants         ghosts             patches, transposes, patches
 *     computed               sort  interior   tiles   the other cells                gather
 *
 * A force is the sum of the cells' part and any tile's, in either order, and then of the global
 * mesh's. */
#include "nbody/gravity/diagnosis.h"
#include "nbody/gravity/treepm/mesh.h"
#include "nbody/gravity/treepm/plan.h"
#include "nbody/gravity/treepm/power.h"
#include "nbody/gravity/treepm/short_range.h"

#include <stdlib.h>

typedef struct {
    int64_t bodies;
    ForceSplit split;
    ColumnDomain domain;
    HeldCells cells;
    Mesh mesh;
    int64_t planned_cuts; /* the domain's count of them */
} Treepm;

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
    TRY(columns_create(&store->sorted, levels->grid, tiles_overhead(levels), &treepm->domain));
    TRY(held_cells_create(&treepm->domain, levels->margin, &treepm->cells));
    return mesh_create(&treepm->cells, &treepm->split, &treepm->mesh);
}

static void destroy(void *self)
{
    Treepm *treepm = self;
    mesh_destroy(&treepm->mesh);
    held_cells_destroy(&treepm->cells);
    columns_destroy(&treepm->domain);
    free(treepm);
}

static Status follow_cuts(Treepm *treepm)
{
    if (treepm->planned_cuts == treepm->domain.recuts) {
        return OK;
    }
    treepm->planned_cuts = treepm->domain.recuts;
    TRY(runtime_synchronize(treepm->domain.sorted->runtime));
    TRY(held_cells_follow_cuts(&treepm->cells));
    return mesh_follow_cuts(&treepm->mesh);
}

static Status queue_forces(Treepm *treepm, bool with_potential)
{
    const SortedParticles *sorted = treepm->domain.sorted;
    Runtime *runtime = sorted->runtime;
    int exchanges = mesh_exchanges(&treepm->split.levels, runtime->world->size);
    ShortRangeForce short_range = {
        .cells = &treepm->cells,
        .law = treepm->split.law,
        .with_potential = with_potential,
        .pieces = exchanges > 0 && comm_overlaps(runtime->comm) ? exchanges : 1};
    TRY(held_cells_begin(&treepm->cells));
    TRY(stream_zero(runtime->compute, sorted->forces.data, BYTES_OF(Force, sorted->count)));
    TRY(short_range_begin(&short_range));
    TRY(held_cells_fetch(&treepm->cells));
    TRY(mesh_solve(&treepm->mesh, (Beside){short_range_continue, &short_range}));
    TRY(short_range_finish(&short_range));
    return mesh_gather(&treepm->mesh);
}

static Status evaluate(void *self, ParticleStore *store, Gravity gravity, bool with_potential,
                       ForceOutcome *outcome)
{
    Treepm *treepm = self;
    bool is_finite;
    TRY(columns_decompose(&treepm->domain, &is_finite));
    *outcome = (ForceOutcome){is_finite ? FORCES_GOOD : FORCES_TOO_CLOSE, -1};
    if (!is_finite) {
        return OK;
    }
    TRY(follow_cuts(treepm));
    TRY(queue_forces(treepm, with_potential));
    TRY(runtime_synchronize(store->runtime));

    /* Unsoftened bodies at one point have an infinite potential. */
    return with_potential && gravity.softening == 0 ? find_infinite_force(store, outcome) : OK;
}

static Status measure_power(void *self, PowerTable *power)
{
    Treepm *treepm = self;
    return power_measure(&treepm->cells, &treepm->split.levels, treepm->bodies, power);
}

static void report(const void *self, SolverReport *report)
{
    const Treepm *treepm = self;
    const ColumnDomain *domain = &treepm->domain;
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
    .report = report,
    .measure_power = measure_power,
};
