#include "nbody/integrate/criterion.h"

#include "nbody/integrate/few_bodies.h"

static const double OWN_ORBIT_STEPS = 15; /* for each radian, at least */

/* A box has only the rule of the pull. Without this factor on it, haloes lose 0.5% of their power.
 */
static const double BOX_STRICTNESS = 1.4;

static const double PASSING_STEPS = 10; /* in which a body moves by its distance from a mass */

/* Encounters that a step skips heat N bodies by about 0.4 v dt / (N eps) of their energy in each
 * crossing time. So a step may cross this many softening lengths for each body; or in all. */
static const double CROSSED_FOR_EACH = 1e-4;
static const double CROSSED_ALWAYS = 0.7;

/* A body is heavy if it has this many times the least m / eps^3 of those with mass; or as many
 * times the least mass, and this share of the total. */
static const double HEAVY_CONTRAST = 8;
static const double HEAVY_SHARE = 1e-3;

StepCriterion criterion_make(SystemSpec spec, const MassSurvey *masses)
{
    double fineness = USUAL_ETA / spec.eta;
    double strictness = gravity_is_periodic(spec.gravity) ? BOX_STRICTNESS : 1;
    StepCriterion criterion = {.per_pull = strictness / (2 * spec.eta),
                               .per_tide = fineness * FIELD_STEPS * FIELD_STEPS,
                               .constant = spec.gravity.constant,
                               .least_centre = INFINITY};
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        criterion.heavy_mass[type] = INFINITY;
    }
    if (gravity_is_periodic(spec.gravity)) {
        return criterion;
    }
    double strength = spec.gravity.constant * masses->total;
    criterion.per_own_tide =
        strength > 0 ? fineness * OWN_ORBIT_STEPS * OWN_ORBIT_STEPS / sqrt(strength) : 0;
    criterion.per_passing = fineness * PASSING_STEPS * PASSING_STEPS;
    criterion.least_centre = masses->least_centre;

    /* A body's distance from the mass is at most sqrt(G M / |a|). In a field, or round a dominant
     * body, the system's parts move apart however slowly they change. */
    bool moves_together = strength > 0 && spec.gravity.external.count == 0 && masses->dominant == 0;
    criterion.per_speed = moves_together ? criterion.per_passing / strength : 0;
    if (spec.bodies <= FEW_BODIES) {
        criterion.reach_share = 1 / (2 * USUAL_ETA * MOST_FEW_STEPS * MOST_FEW_STEPS);
    } else {
        double crossed = fmax(CROSSED_ALWAYS, CROSSED_FOR_EACH * (double)masses->massive);
        criterion.per_crossing =
            fineness * sqrt(spec.gravity.constant * masses->other_mass) / (crossed * crossed);
    }
    return criterion;
}

StepCriterion criterion_for_span(StepCriterion criterion, double squared_time)
{
    criterion.per_pull *= squared_time;
    criterion.per_tide *= squared_time;
    criterion.per_own_tide *= squared_time;
    criterion.per_crossing *= squared_time;
    criterion.per_passing *= squared_time;
    criterion.per_speed *= squared_time;
    return criterion;
}

double criterion_pull_per_mass(const Gravity *gravity, double softening)
{
    const double strongest_pull = 0.385; /* of a Plummer sphere, in G m / eps^2 */
    return strongest_pull * gravity->constant /
           softening_pair_squared(softening, gravity->softening);
}

/* The least m / eps^3 that is not 0. */
static Status find_least_density(const System *system, double *density)
{
    const Softenings *softenings = &system->gravity.softenings;
    const Bodies *own = &system->particles.host;
    double negated = -INFINITY;
    for (int64_t first = own->range.first; first < range_end(own->range);) {
        Range run = softening_run(softenings, first, range_end(own->range));
        double least = INFINITY;
        for (int64_t i = run.first; i < range_end(run); i++) {
            double mass = own->mass[i - own->range.first];
            least = mass < least && mass > 0 ? mass : least;
        }
        negated = fmax(negated, -least / pow(softening_of(softenings, first), 3));
        first = range_end(run);
    }
    TRY(world_max_real(system->runtime->world, &negated, 1));
    *density = -negated;
    return OK;
}

Status criterion_find_heavy(const System *system, StepCriterion *criterion)
{
    const Gravity *gravity = &system->gravity;
    const MassSurvey *masses = &system->particles.masses;
    double density;
    TRY(find_least_density(system, &density));
    double weighty = fmax(HEAVY_CONTRAST * masses->lightest, HEAVY_SHARE * masses->total);
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        double length = gravity->softenings.length[type];
        criterion->heavy_mass[type] = fmin(weighty, HEAVY_CONTRAST * density * pow(length, 3));
        criterion->pull_per_mass[type] =
            criterion_pull_per_mass(gravity, length) / gravity->softening;
    }
    return OK;
}
