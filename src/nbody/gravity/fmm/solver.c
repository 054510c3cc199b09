/* Gravity in open space by a fast multipole method (FMM), after Dehnen (2002). An evaluation goes:
 *
 *     travels     counts          migrants                 roots   exports, LET
 *     computed    decomposition              sort, trees           own cells      the others
 *
 * The force of any dominant bodies is added last. A level of few bodies has no tree. */
#include "nbody/gravity/fmm/solver.h"

#include "nbody/gravity/diagnosis.h"
#include "nbody/gravity/fmm/step_count.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Domain cells are about half full. */
static double expected_cells(int64_t bodies)
{
    return ceil(2 * (double)bodies / (double)domain_cell_limit(bodies));
}

static StoreShape shape_of(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    (void)device;
    (void)gravity;
    StoreShape shape = {.slabs = {bodies, 1, ranks, NULL},
                        .partition = PARTITION_DOMAIN_CELLS,
                        .particles = (double)size_divide_up(bodies, ranks),
                        .cells = expected_cells(bodies) / ranks};
    snprintf(shape.remark, sizeof shape.remark,
             "ranks read and write those bodies, and compute segments of a curve through them: "
             "about %.0f domain cells in all, shared by their work",
             expected_cells(bodies));
    return shape;
}

static void count_memory(Memory *memory, Gravity gravity, StoreShape shape)
{
    (void)gravity;
    int64_t bodies = shape.slabs.elements;
    domain_builder_count_memory(memory, bodies);
    double nodes =
        local_tree_count_memory(memory, shape.particles, shape.cells, expected_cells(bodies));
    let_count_memory(memory, bodies, shape.cells, nodes);
}

/* A type without bodies has no kind. */
static void sort_into_kinds(const Softenings *softenings, bool has_massless,
                            Decomposition *decomposition)
{
    decomposition->softenings = *softenings;
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        int *kind = &decomposition->kind_of_type[type];
        *kind = -1;
        if (!softening_has_bodies(softenings, type)) {
            continue;
        }
        for (int other = 0; other < type && *kind < 0; other++) {
            *kind = softenings->length[other] == softenings->length[type]
                        ? decomposition->kind_of_type[other]
                        : -1;
        }
        *kind = *kind < 0 ? decomposition->kinds++ : *kind;
    }
    decomposition->first_massless_kind = has_massless ? decomposition->kinds : 0;
    decomposition->kinds += decomposition->first_massless_kind;
}

Status fmm_open(ParticleStore *store, Gravity gravity, int64_t bodies, int64_t stride, Fmm *fmm)
{
    const MassSurvey *masses = &store->masses;
    *fmm = (Fmm){.sorted = &store->sorted};
    Partition partition = {.kind = PARTITION_DOMAIN_CELLS};
    sort_into_kinds(&gravity.softenings, masses->massive < store->slabs.elements,
                    &partition.decomposition);
    TRY(sorted_set_partition(fmm->sorted, partition, 0));
    TRY(domain_builder_create(fmm->sorted, bodies, stride, &fmm->domain));
    TRY(local_tree_create(fmm->sorted, gravity.accuracy, &fmm->local));
    TRY(dominant_create(fmm->sorted, masses, &fmm->dominant));
    return let_create(&fmm->local, &fmm->let);
}

void fmm_close(Fmm *fmm)
{
    let_destroy(&fmm->let);
    domain_builder_destroy(&fmm->domain);
}

static Status create(ParticleStore *store, Gravity gravity, void **self)
{
    TRY(host_allocate(1, sizeof(Fmm), self));
    return fmm_open(store, gravity, store->slabs.elements, 1, *self);
}

static void destroy(void *self)
{
    fmm_close(self);
    free(self);
}

/* The unit of length follows most of the bodies, so that neither the run's units nor an outlier use
 * up the range of single precision. `strength` is G times the total mass. */
static void choose_units(Fmm *fmm, double strength)
{
    Decomposition *decomposition = &fmm->sorted->partition.decomposition;
    double length = fmm->domain.usual_side;
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        if (decomposition->kind_of_type[type] >= 0) {
            length = fmax(length, decomposition->softenings.length[type]);
        }
    }
    /* A lone body at the origin gives no length. */
    double inverse = strength / length / length < 1e250 ? ldexp(1, -exponent_of(length)) : 1;
    decomposition->inverse_length = inverse;
    fmm->sorted->units = (ForceUnits){strength * inverse * inverse, strength * inverse};
}

/* The opening criterion uses an acceleration estimated from the top-level monopoles. Where forces
 * nearly cancel, as along a line, that estimate is too high. If that has happened to more than a
 * few bodies, the walks are repeated with tighter tolerances. Among only some of the bodies, forces
 * that cancel are a small part of the whole, and need no more digits. */
static Status walk(Fmm *fmm, bool has_all, WalkOutcome *outcome)
{
    enum { MOST_ATTEMPTS = 5, TOLERABLE = 4 };
    for (int attempt = 1;; attempt++) {
        TRY(let_prepare(&fmm->let));
        TRY(local_tree_walk(&fmm->local, PASS_OWN_CELL));
        TRY(let_begin(&fmm->let));
        TRY(let_end(&fmm->let));
        TRY(local_tree_walk(&fmm->local, PASS_OTHER_CELLS));
        TRY(local_tree_finish(&fmm->local, outcome));
        if (!has_all || !outcome->is_finite ||
            outcome->misjudged <= fmm->domain.bodies / TOLERABLE || attempt == MOST_ATTEMPTS) {
            return OK;
        }
        fmm->repeats++;
        TRY(local_tree_tighten(&fmm->local));
    }
}

Status fmm_build(Fmm *fmm, const ParticleStore *store, Gravity gravity, bool *is_finite)
{
    SortedParticles *sorted = fmm->sorted;
    TRY(domain_decompose(&fmm->domain, sorted->is_sorted ? fmm->local.costs.data : NULL,
                         is_finite));
    if (!*is_finite) {
        return OK;
    }
    choose_units(fmm, gravity.constant * store->masses.total);
    sorted_cut(sorted, fmm->domain.work_before);
    TRY(sorted_migrate_and_sort(sorted, fmm->domain.held));
    TRY(dominant_extract(&fmm->dominant));
    return local_tree_build(&fmm->local, fmm->domain.fullest);
}

static Status evaluate(void *self, ParticleStore *store, Gravity gravity, bool with_potential,
                       ForceOutcome *outcome)
{
    (void)with_potential;
    Fmm *fmm = self;
    int depth = store->levels.depth;
    int64_t active = store_active(store)->slabs.elements;
    if (few_active_suffice(store, active)) {
        return few_active_evaluate(&fmm->few, store);
    }
    domain_builder_follow(&fmm->domain, depth, active, store->slabs.elements);
    bool is_finite;
    TRY(fmm_build(fmm, store, gravity, &is_finite));
    *outcome = (ForceOutcome){is_finite ? FORCES_GOOD : FORCES_TOO_CLOSE, -1};
    if (!is_finite) {
        return OK;
    }
    WalkOutcome walked;
    TRY(walk(fmm, depth == 0, &walked));
    TRY(dominant_add_forces(&fmm->dominant, &walked.is_finite));
    return walked.is_finite ? OK : find_infinite_force(store, outcome);
}

static double seconds(const ParticleStore *store, Gravity gravity, int64_t active)
{
    (void)gravity;
    DeviceKind device = store->runtime->device->kind;
    if (few_active_suffice(store, active)) {
        return few_active_seconds(device, active);
    }
    return device == DEVICE_GPU ? 1.2e-3 + 2.7e-9 * (double)active : 5e-4 + 4e-6 * (double)active;
}

static void report(const void *self, SolverReport *report)
{
    const Fmm *fmm = self;
    const SortedParticles *sorted = fmm->sorted;
    for (int rank = 0; rank <= sorted->runtime->world->size; rank++) {
        report->cuts[rank] =
            (double)fmm->domain.before[sorted->cuts[rank]] / (double)fmm->domain.bodies;
    }
    report->figures[0] = (Figure){"tiles", sorted->partition.decomposition.domain_cells, true};
    report->figures[1] = (Figure){"repeated_walks", (double)fmm->repeats, true};
    report->figures[2] = (Figure){"pairs_per_body", domain_pairs_per_body(&fmm->domain), false};
}

const GravitySolver FMM_SOLVER = {
    .layout = &SORTED_LAYOUT,
    .accuracies = {.finest = 1e-5, .usual = 1e-3, .coarsest = 0.03},
    .shape = shape_of,
    .evaluate = evaluate,
    .create = create,
    .destroy = destroy,
    .count_memory = count_memory,
    .step_cost = fmm_count_step,
    .seconds = seconds,
    .report = report,
};
