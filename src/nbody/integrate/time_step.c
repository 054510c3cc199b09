#include "nbody/integrate/time_step.h"

#include "base/quantity.h"

#include <stdlib.h>

typedef struct {
    double position[3];
    double velocity[3];
    double mass;
    double softening;
} Body;

/* Steps for each unit of time: 100 for each free fall or passage of the pair. */
static double pair_rate(const Body *a, const Body *b, Gravity gravity)
{
    double mass = a->mass + b->mass;
    double softening = gravity_pair_softening(a->softening, b->softening);
    double apart = hypot(gravity_distance(gravity, a->position, b->position), softening);
    double falling = sqrt(gravity.constant * mass / apart) / apart;
    double closing[3];
    for (int axis = 0; axis < 3; axis++) {
        closing[axis] = a->velocity[axis] - b->velocity[axis];
    }
    double passing = mass > 0 ? length_of(closing) / apart : 0;
    return 100 * fmax(falling, passing);
}

static Status rate_of_few(System *system, double *rate)
{
    const Bodies *own = &system->particles.host;
    int64_t count = system->particles.slabs.elements;
    Body *all;
    TRY(ALLOCATE(all, count));
    for (int64_t i = 0; i < own->range.count; i++) {
        Body *body = &all[own->range.first + i];
        memcpy(body->position, &own->position[3 * i], sizeof body->position);
        memcpy(body->velocity, &own->velocity[3 * i], sizeof body->velocity);
        body->mass = own->mass[i];
        body->softening = softening_of(&system->gravity.softenings, own->range.first + i);
    }
    Status status =
        slabs_all_gather(system->runtime->world, system->particles.slabs, all, sizeof *all);
    for (int64_t i = own->range.first; i < range_end(own->range); i++) {
        for (int64_t j = 0; j < i; j++) {
            *rate = fmax(*rate, pair_rate(&all[i], &all[j], system->gravity));
        }
    }
    free(all);
    return status;
}

/* Ten steps to fall through a softening length, and two to cross it at the speed that the depth of
 * the potential allows. */
static double rate_of_many(const System *system)
{
    const Bodies *own = &system->particles.host;
    double rate = 0;
    for (int64_t i = 0; i < own->range.count; i++) {
        double softening = softening_of(&system->gravity.softenings, own->range.first + i);
        double acceleration = length_of(&own->acceleration[3 * i]);
        rate = fmax(rate, 10 * sqrt(acceleration / softening));
        rate = fmax(rate, 2 * sqrt(-own->potential[i]) / softening);
    }
    return rate;
}

/* A smooth box gives no sign of the haloes that will form in it. Their cores are as dense as the
 * softening allows, so that sets the steps for each Hubble time. */
static double rate_of_haloes(const System *system)
{
    double spacing = system->gravity.box / cbrt((double)system->particles.slabs.elements);
    return 4.9 * fmin(fmax(10, spacing / system->gravity.softening), 1000);
}

/* That of a flat universe with the box's density. */
static double hubble_rate(const System *system)
{
    Gravity gravity = system->gravity;
    return sqrt(8 * M_PI / 3 * gravity.constant * system->particles.total_mass / gravity.box) /
           gravity.box;
}

/* A box that has haloes already may ask for a shorter step. */
static double rate_of_expansion(const System *system)
{
    const Bodies *own = &system->particles.host;
    Gravity gravity = system->gravity;
    double a = system->epoch.scale_factor;
    double spacing = gravity.box / cbrt((double)system->particles.slabs.elements);
    double softening = fmax(gravity.softening, spacing / 1000);
    double strongest = 0;
    for (int64_t i = 0; i < own->range.count; i++) {
        strongest = fmax(strongest, length_of(&own->acceleration[3 * i]));
    }
    double falling = sqrt(strongest / softening / pow(a, 3)) / expansion_rate(gravity.expansion, a);
    return fmax(rate_of_haloes(system), falling);
}

Status time_step_choose(System *system, double *dt)
{
    TRY(system_download(system, true));
    double rate = 0;
    if (expansion_is_on(system->gravity.expansion)) {
        rate = rate_of_expansion(system);
    } else if (system->integrator->usual_rate) {
        TRY(system->integrator->usual_rate(system, &rate));
    } else if (system->particles.slabs.elements <= FEW_BODIES) {
        TRY(rate_of_few(system, &rate));
    } else {
        double totals[INVARIANT_COUNT];
        TRY(system_measure(system, totals));
        bool will_collapse = 4 * totals[INVARIANT_KINETIC] < -totals[INVARIANT_POTENTIAL];
        rate = rate_of_many(system) * (will_collapse ? 4 : 1);
        if (gravity_is_periodic(system->gravity)) {
            rate = fmax(rate, rate_of_haloes(system) * hubble_rate(system));
        }
    }
    TRY(world_max_real(system->runtime->world, &rate, 1));

    double longest = isnormal(rate) ? 1 / rate : 1; /* without forces any step is exact */
    double decade = pow(10, floor(log10(longest)));
    double digit = longest / decade;
    *dt = round_to_digits(decade * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1), 1);
    return OK;
}
