/* Individual steps by hierarchical Hamiltonian splitting (Pelupessy, Janes and Portegies Zwart
 * 2012; Springel et al. 2021, section 4).
 *
 * A level takes kick-drift-kick steps with the forces among its own bodies. In place of its drift,
 * those of them that are fast form the next level, which takes several steps. That level's first
 * and last kicks also take back what this one's kicks have given them of their mutual forces. So
 * every pair is kicked mutually, as often as its slower body steps, and no force is stored. */
#include "nbody/integrate/individual.h"

#include "nbody/integrate/criterion.h"
#include "nbody/integrate/holders.h"
#include "nbody/integrate/level_plan.h"
#include "nbody/integrate/time_step.h"

#include <stdlib.h>

/* Of a box's cell, the most that bodies move between two kicks by the mesh, as a root mean square.
 */
static const double MESH_TRAVEL = 0.1;

typedef struct {
    StepCriterion criterion; /* for a span of 1 */
    Step step;
    LevelReport report;
} Individual;

/* Times within the whole step are shares of it; with expansion, of its logarithm. */
typedef struct {
    double from;
    double to;
} Span;

static double span_at(Span span, double share)
{
    return span.from + share * (span.to - span.from);
}

static bool has_few_bodies(const System *system)
{
    return ((const Individual *)system->integrator_state)->criterion.reach_share > 0;
}

static double scale_factor_at(const System *system, double time)
{
    const Individual *self = system->integrator_state;
    double start = system->epoch.scale_factor;
    return start * pow(self->step.end / start, time);
}

/* With expansion, the velocities within a whole step are the canonical ones. */
static KickDrift move_over(const System *system, Span kick, Span drift)
{
    Expansion expansion = system->gravity.expansion;
    if (!expansion_is_on(expansion)) {
        double dt = ((const Individual *)system->integrator_state)->step.dt;
        return (KickDrift){1, (kick.to - kick.from) * dt, (drift.to - drift.from) * dt};
    }
    return (KickDrift){1,
                       expansion_kick(expansion, scale_factor_at(system, kick.from),
                                      scale_factor_at(system, kick.to)),
                       expansion_drift(expansion, scale_factor_at(system, drift.from),
                                       scale_factor_at(system, drift.to))};
}

/* Where the kicks before and after a step meet. With expansion that is a little past the middle,
 * which cancels the leading error in the rate of linear growth while matter dominates. */
static double kicks_meet(const System *system, Span step)
{
    bool expands = expansion_is_on(system->gravity.expansion);
    double logarithm =
        expands ? log(scale_factor_at(system, step.to - step.from) / system->epoch.scale_factor)
                : 0;
    return span_at(step, 0.5 + fmin(11.0 / 48 * logarithm, 0.25));
}

static double canonical_factor(const System *system, double time)
{
    return expansion_is_on(system->gravity.expansion) ? pow(scale_factor_at(system, time), 1.5) : 1;
}

/* `lag` is from the time of the velocities to that of the positions. */
static Status survey(System *system, Span span, Span lag, Demands *demands)
{
    KickDrift move = move_over(system, span, span);
    StepCriterion criterion = criterion_for_span(
        ((const Individual *)system->integrator_state)->criterion, move.kick * move.drift);
    criterion.lag = move_over(system, lag, lag).kick;
    TRY(store_survey(&system->particles, &criterion, demands));
    level_excuse_stragglers(demands);
    return OK;
}

static Status count_mesh_steps(System *system, int64_t *steps)
{
    ParticleStore *store = &system->particles;
    *steps = 1;
    if (!gravity_is_periodic(system->gravity) || store->masses.total == 0) {
        return OK;
    }
    double totals[INVARIANT_COUNT];
    if (expansion_is_on(system->gravity.expansion)) {
        totals[INVARIANT_KINETIC] = system->epoch.drain / pow(system->epoch.scale_factor, 2);
    } else {
        TRY(store_invariants(store, totals));
    }
    double speed =
        sqrt(2 * totals[INVARIANT_KINETIC] / store->masses.total) * canonical_factor(system, 0);
    double cells = speed * move_over(system, (Span){0, 1}, (Span){0, 1}).drift *
                   store->sorted.partition.grid.cells_per_length;
    double wanted = cells / MESH_TRAVEL * criterion_fineness(system->eta);
    *steps = (int64_t)fmin(fmax(1, ceil(wanted)), INT32_MAX);
    return OK;
}

static Status find_forces(System *system, bool with_potential)
{
    system->tally.counts[COUNT_OWN_STEPS] += store_active(&system->particles)->slabs.elements;
    return system_find_forces(system, with_potential || has_few_bodies(system));
}

static void note_level(System *system, Span span, int64_t steps)
{
    LevelReport *report = &((Individual *)system->integrator_state)->report;
    int depth = system->particles.levels.depth;
    report->count = (int)size_max(report->count, depth + 1);
    report->levels[depth].bodies = store_active(&system->particles)->slabs.elements;
    report->levels[depth].steps = (double)steps / (span.to - span.from);
}

/* Before step k of a level. Where only centres have mass, a survey costs more than the forces, and
 * demands change slowly. But a descent cannot use the last survey once the bodies are sorted anew.
 */
static bool needs_survey(const System *system, const Demands *last, int64_t steps, int64_t k)
{
    enum { STEPS_BETWEEN = 5 };
    bool is_steady =
        masses_are_all_centres(&system->particles.masses) && !gravity_is_periodic(system->gravity);
    bool is_usable =
        system->particles.layout == &ARRAY_LAYOUT || demands_fast(last, level_fast_bin(steps)) == 0;
    return k > 0 && (!is_steady || !is_usable || k % STEPS_BETWEEN == 0);
}

static Status advance_level(System *system, Span span, bool with_potential);

/* Kicks the active bodies, and takes them across one step of their level. */
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_LEVELS deep
static Status cross_step(System *system, Span step, Descent descent)
{
    int64_t active = descent.demands->from[0];
    bool is_deepest = system->particles.levels.depth == MOST_LEVELS - 1;
    int64_t fast = is_deepest ? 0 : demands_fast(descent.demands, descent.fast_bin);
    system->tally.counts[COUNT_BODY_STEPS] += active - fast;
    if (fast == 0) {
        return system_kick_drift(system, descent.move);
    }
    TRY(system_descend(system, descent));
    TRY(find_forces(system, false));
    TRY(advance_level(system, step, false));
    return store_ascend(&system->particles);
}

/* It starts with the active bodies' forces. */
// NOLINTNEXTLINE(misc-no-recursion): likewise
static Status advance_level(System *system, Span span, bool with_potential)
{
    bool is_first = system->particles.levels.depth == 0;
    Demands demands;
    double kicked = is_first ? span.from : kicks_meet(system, span);
    TRY(survey(system, span, (Span){kicked, span.from}, &demands));
    if (!is_first && demands.highest == 0) {
        /* Their own forces are slow, so the level above has kicked them enough. */
        system->tally.counts[COUNT_BODY_STEPS] += demands.from[0];
        return system_kick_drift(system, move_over(system, (Span){0}, span));
    }
    int64_t least = 2;
    TRY(is_first ? count_mesh_steps(system, &least) : OK);
    int64_t steps = level_plan_steps(system, &demands, least);
    note_level(system, span, steps);

    for (int64_t k = 0; k < steps; k++) {
        Span step = {span_at(span, (double)k / (double)steps),
                     span_at(span, (double)(k + 1) / (double)steps)};
        TRY(needs_survey(system, &demands, steps, k)
                ? survey(system, span, (Span){kicked, step.from}, &demands)
                : OK);
        KickDrift move = move_over(system, (Span){kicked, kicks_meet(system, step)}, step);
        move.keep = is_first && k == 0 ? canonical_factor(system, 0) : 1;
        kicked = kicks_meet(system, step);
        TRY(cross_step(system, step, (Descent){&demands, level_fast_bin(steps), move, 1}));
        TRY(system->stash && !system->is_interrupted ? system_poll_interrupt(system) : OK);
        if (system->is_interrupted) {
            return OK;
        }
        TRY(find_forces(system, with_potential && k == steps - 1));
    }
    Span last = {kicked, is_first ? span.to : kicks_meet(system, span)};
    double back = is_first ? 1 / canonical_factor(system, 1) : 1;
    return system_kick(system, (KickDrift){back, back * move_over(system, last, last).kick, 0});
}

static Status find_bulk_velocity(System *system)
{
    StepCriterion *criterion = &((Individual *)system->integrator_state)->criterion;
    if (criterion->per_speed == 0) {
        return OK;
    }
    double totals[INVARIANT_COUNT];
    TRY(store_invariants(&system->particles, totals));
    for (int axis = 0; axis < 3; axis++) {
        criterion->bulk_velocity[axis] =
            totals[INVARIANT_MOMENTUM + axis] / system->particles.masses.total;
    }
    return OK;
}

static Status take_step(System *system, Step step, bool with_potential)
{
    Individual *self = system->integrator_state;
    self->step = step;
    self->report.count = 0;
    TRY(has_few_bodies(system) ? system_need_potential(system) : OK);
    TRY(find_bulk_velocity(system));
    return advance_level(system, (Span){0, 1}, with_potential);
}

static Status start(System *system)
{
    StepCriterion criterion = criterion_make(system_spec(system), &system->particles.masses);
    TRY(criterion_find_heavy(system, &criterion));
    TRY(world_agree(system->runtime->world,
                    host_allocate(1, sizeof(Individual), &system->integrator_state)));
    ((Individual *)system->integrator_state)->criterion = criterion;
    return OK;
}

static void destroy(System *system)
{
    free(system->integrator_state);
}

/* The steps for each unit of time that the slowest eighth of the bodies need. A survey resolves
 * five decades of that, so it may take several to find the right ones. */
static Status find_slow_rate(System *system, double *rate)
{
    enum { MOST_SURVEYS = 24, LEAP = 15 };
    double span = 0x1p4;
    *rate = 0;
    TRY(find_bulk_velocity(system));
    for (int attempt = 0; attempt < MOST_SURVEYS && *rate == 0; attempt++) {
        Demands demands;
        StepCriterion criterion = criterion_for_span(
            ((const Individual *)system->integrator_state)->criterion, span * span);
        TRY(store_survey(&system->particles, &criterion, &demands));
        int bin = DEMAND_BINS - 1;
        while (demands.from[bin] < demands.from[0] - demands.from[0] / 8) {
            bin--;
        }
        bin = (int)size_min(bin, demands.highest);
        *rate = bin > 0 && bin < DEMAND_BINS - 1 ? sqrt(demand_bin_end(bin)) / span : 0;
        span = ldexp(span, bin > 0 ? -LEAP : LEAP);
    }
    return OK;
}

/* The criterion cannot see orbits that are smaller than the softening. So the whole step also
 * resolves the time in which the system crosses its gravitational radius. */
static Status usual_rate(System *system, double *rate)
{
    if (gravity_is_periodic(system->gravity)) {
        bool expands = expansion_is_on(system->gravity.expansion);
        *rate = BOX_STEP_RATE * criterion_fineness(system->eta) *
                (expands ? 1 : time_step_hubble_rate(system));
        return OK;
    }
    TRY(find_slow_rate(system, rate));
    double other;
    TRY(holders_rate(system, &((const Individual *)system->integrator_state)->criterion, &other));
    *rate = fmax(*rate, other);
    if (has_few_bodies(system)) {
        TRY(store_download(&system->particles, HOST_HAS_STATE));
        TRY(few_bodies_encounter_rate(system, &other));
        other *= MOST_FEW_STEPS;
    } else {
        double totals[INVARIANT_COUNT];
        TRY(system_measure(system, totals));
        double mass = system->particles.masses.total;
        double depth = -2 * totals[INVARIANT_POTENTIAL] / mass;
        other = FIELD_STEPS * depth * sqrt(depth) / (system->gravity.constant * mass);
    }
    /* It is rounded first, so that rounding never hides a smaller eta. */
    double rounded = isnormal(other) ? (1 - 1e-9) / time_step_for_rate(other) : 0;
    *rate = fmax(*rate, rounded * criterion_fineness(system->eta));
    return OK;
}

LevelReport individual_report(const System *system)
{
    const Individual *self = system->integrator_state;
    return self ? self->report : (LevelReport){0};
}

const Integrator INDIVIDUAL_INTEGRATOR = {
    .step = take_step,
    .takes_boxes = true,
    .has_levels = true,
    .title = "Individual leapfrog",
    .usual_eta = USUAL_ETA,
    .error_bound = 0.01,
    .own_steps = {"ForceEvaluations", "force_evaluations"},
    .usual_rate = usual_rate,
    .start = start,
    .destroy = destroy,
    .evaluations = 1,
};
