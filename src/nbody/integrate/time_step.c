#include "nbody/integrate/time_step.h"

#include "base/quantity.h"
#include "runtime/exact.h"

#include <float.h>

/* The external field's frequency at the body's pericentre, as if the field were spherical. */
static double pericentre_rate(const ExternalField *field, BodyState body)
{
    const double *x = body.position;
    const double *v = body.velocity;
    double squared = dot3(x, x);
    double across = squared > 0 ? dot3(v, v) - dot3(x, v) * dot3(x, v) / squared : 0;
    FieldValue value = external_at(field, x);
    double energy = dot3(v, v) / 2 + value.potential;
    double rate = 0;
    for (int probe = 1; probe <= 64; probe++) {
        rate = fmax(rate, sqrt(field_tide(&value)));
        double share = pow(0.9, probe);
        value = external_at(field, (double[]){share * x[0], share * x[1], share * x[2]});
        if (across / (2 * share * share) + value.potential > energy ||
            share * sqrt(squared) < body.softening) {
            break;
        }
    }
    return rate;
}

/* 20 steps for each radian, and 100 for few bodies, over a sample. The field moves with `centre`.
 */
static double rate_in_field(const System *system, const ExternalField *field,
                            const BodyState *centre)
{
    enum { SAMPLE = 4096 };
    Range own = system->particles.host.range;
    int64_t bodies = system->particles.slabs.elements;
    int64_t stride = size_divide_up(bodies, SAMPLE);
    double rate = 0;
    for (int64_t i = size_divide_up(own.first, stride) * stride; i < range_end(own); i += stride) {
        BodyState body = body_at(system, i - own.first);
        for (int axis = 0; axis < 3; axis++) {
            body.position[axis] -= centre->position[axis];
            body.velocity[axis] -= centre->velocity[axis];
        }
        rate = norm3(body.position) > 0 || centre->mass == 0
                   ? fmax(rate, pericentre_rate(field, body))
                   : rate;
    }
    return (bodies <= FEW_BODIES ? 100 : 20) * rate;
}

/* Of those values that are normal numbers; 0 if there are none. Start it zeroed. */
typedef struct {
    ExactSum sums[2];
} GeometricMean;

static void mean_add(GeometricMean *mean, double value)
{
    if (isnormal(value)) {
        exact_sum_add(&mean->sums[0], log(value));
        exact_sum_add(&mean->sums[1], 1);
    }
}

static Status mean_finish(World *world, GeometricMean *mean, double *value)
{
    double totals[2];
    TRY(exact_totals(world, mean->sums, 2, totals));
    *value = totals[1] > 0 ? exp(totals[0] / totals[1]) : 0;
    return OK;
}

static double length_of_sum(const double a[3], const double b[3], double factor)
{
    return length_of((double[]){a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]});
}

/* A field's potential has no natural zero, so the square of its circular speed stands for it. */
static double orbit_rate(const System *system, int64_t i, bool adds_field)
{
    const Bodies *own = &system->particles.host;
    const double *x = &own->position[3 * i];
    FieldValue external = external_at(&system->gravity.external, x);
    double depth = length_of(x) * length_of(external.acceleration) - own->potential[i];
    return length_of_sum(&own->acceleration[3 * i], external.acceleration, adds_field) /
           sqrt(depth);
}

Status time_step_orbit_rate(const System *system, bool adds_field, double *rate)
{
    GeometricMean mean = {0};
    for (int64_t i = 0; i < system->particles.host.range.count; i++) {
        mean_add(&mean, orbit_rate(system, i, adds_field));
    }
    return mean_finish(system->runtime->world, &mean, rate);
}

Status time_step_slow_rate(const System *system, double *rate)
{
    int64_t octaves[DBL_MAX_EXP - DBL_MIN_EXP + 1] = {0};
    for (int64_t i = 0; i < system->particles.host.range.count; i++) {
        double own = orbit_rate(system, i, false);
        if (isnormal(own) && system->particles.host.mass[i] > 0) {
            octaves[ilogb(own) + 1 - DBL_MIN_EXP]++;
        }
    }
    TRY(world_reduce(system->runtime->world, octaves, COUNT_OF(octaves), REDUCE_SUM));
    int64_t left = system->particles.masses.massive / 8;
    *rate = 0;
    for (int k = 0; k < COUNT_OF(octaves) && left >= 0; k++) {
        left -= octaves[k];
        *rate = ldexp(1, k + DBL_MIN_EXP);
    }
    return OK;
}

Status time_step_typical_acceleration(const System *system, double *typical)
{
    const Bodies *own = &system->particles.host;
    GeometricMean mean = {0};
    for (int64_t i = 0; i < own->range.count; i++) {
        FieldValue external = external_at(&system->gravity.external, &own->position[3 * i]);
        mean_add(&mean, length_of_sum(&own->acceleration[3 * i], external.acceleration, 1));
    }
    return mean_finish(system->runtime->world, &mean, typical);
}

static Status gather_dominant(const System *system, int count, BodyState dominant[MOST_DOMINANT])
{
    const ParticleStore *store = &system->particles;
    const int64_t *indices = store->masses.dominant_index;
    for (int k = 0; k < count; k++) {
        if (range_holds(store->host.range, indices[k])) {
            dominant[k] = body_at(system, indices[k] - store->host.range.first);
        }
    }
    return store_share_sample(store, indices, count, sizeof *dominant, dominant);
}

typedef struct {
    Gravity gravity;
    int count;
    BodyState dominant[MOST_DOMINANT];
    double rate;
} Crowd;

/* Ten steps to fall through a softening length, and two to cross it at the speed that the depth of
 * the potential allows. Neighbours share their motion round a dominant body, so its potential does
 * not count; their pericentres about it do. */
static void raise_to_body(void *context, const BodyForce *body)
{
    Crowd *crowd = context;
    const Gravity *gravity = &crowd->gravity;
    double softening = softening_of(&gravity->softenings, body->index);
    double depth = -body->potential;
    for (const BodyState *heavy = crowd->dominant; heavy < crowd->dominant + crowd->count;
         heavy++) {
        double apart = hypot(gravity_distance(*gravity, body->position, heavy->position),
                             gravity_pair_softening(softening, heavy->softening));
        depth -= heavy->index == body->index ? 0 : gravity->constant * heavy->mass / apart;
    }
    crowd->rate = fmax(crowd->rate, 10 * sqrt(length_of(body->acceleration) / softening));
    crowd->rate = fmax(crowd->rate, 2 * sqrt(fmax(depth, 0)) / softening);
}

static Status rate_of_many(System *system, double *rate)
{
    double totals[INVARIANT_COUNT];
    TRY(system_measure(system, totals));
    bool will_collapse = 4 * totals[INVARIANT_KINETIC] < -totals[INVARIANT_POTENTIAL];
    Gravity gravity = system->gravity;
    int count = gravity_is_periodic(gravity) ? 0 : system->particles.masses.dominant;
    Crowd crowd = {.gravity = gravity, .count = count};
    const BodyState *dominant = crowd.dominant;
    TRY(gather_dominant(system, count, crowd.dominant));
    TRY(store_visit_forces(&system->particles, raise_to_body, &crowd));
    *rate = crowd.rate;
    for (int k = 0; k < count; k++) {
        ExternalField field = {
            1, {{TERM_PLUMMER, {gravity.constant * dominant[k].mass, dominant[k].softening}}}};
        *rate = fmax(*rate, rate_in_field(system, &field, &dominant[k]));
    }
    *rate *= will_collapse ? 4 : 1;
    return OK;
}

/* A smooth box gives no sign of the haloes that will form in it. Their cores are as dense as the
 * softening allows, so that sets the steps for each Hubble time. */
static double rate_of_haloes(const System *system)
{
    double spacing = system->gravity.box / cbrt((double)system->particles.slabs.elements);
    return 4.9 * fmin(fmax(10, spacing / system->gravity.softening), 1000);
}

double time_step_hubble_rate(const System *system)
{
    Gravity gravity = system->gravity;
    return sqrt(8 * M_PI / 3 * gravity.constant * system->particles.masses.total / gravity.box) /
           gravity.box;
}

static void raise_to_acceleration(void *strongest, const BodyForce *body)
{
    *(double *)strongest = fmax(*(double *)strongest, length_of(body->acceleration));
}

/* A box that has haloes already may ask for a shorter step. */
static Status rate_of_expansion(System *system, double *rate)
{
    Gravity gravity = system->gravity;
    double a = system->epoch.scale_factor;
    double spacing = gravity.box / cbrt((double)system->particles.slabs.elements);
    double softening = fmax(gravity.softening, spacing / 1000);
    double strongest = 0;
    TRY(store_visit_forces(&system->particles, raise_to_acceleration, &strongest));
    double falling = sqrt(strongest / softening / pow(a, 3)) / expansion_rate(gravity.expansion, a);
    *rate = fmax(rate_of_haloes(system), falling);
    return OK;
}

double time_step_for_rate(double rate)
{
    double longest = isnormal(rate) ? 1 / rate : 1; /* without forces any step is exact */
    double decade = pow(10, floor(log10(longest)));
    double digit = longest / decade;
    return round_to_digits(decade * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1), 1);
}

Status time_step_choose(System *system, double *dt)
{
    TRY(system_need_potential(system));
    const Integrator *integrator = system->integrator;
    TRY(store_download(&system->particles, integrator->needs_direct_double ? HOST_HAS_FORCES
                                           : integrator->usual_rate        ? HOST_HAS_NOTHING
                                                                           : HOST_HAS_STATE));
    double rate = 0;
    if (integrator->usual_rate) {
        TRY(integrator->usual_rate(system, &rate));
    } else if (expansion_is_on(system->gravity.expansion)) {
        TRY(rate_of_expansion(system, &rate));
    } else if (system->particles.slabs.elements <= FEW_BODIES || system->gravity.softening == 0) {
        TRY(few_bodies_encounter_rate(system, &rate));
        rate *= 100;
    } else {
        TRY(rate_of_many(system, &rate));
        if (gravity_is_periodic(system->gravity)) {
            rate = fmax(rate, rate_of_haloes(system) * time_step_hubble_rate(system));
        }
    }
    if (system->gravity.external.count > 0 && !integrator->usual_rate) {
        rate = fmax(rate, rate_in_field(system, &system->gravity.external, &(BodyState){0}));
    }
    TRY(world_max_real(system->runtime->world, &rate, 1));

    *dt = time_step_for_rate(rate);
    return OK;
}
