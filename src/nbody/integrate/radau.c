/* The Gauss-Radau integrator of order 15, for few massive bodies; kernels/integrate/radau.h has the
 * scheme. Every rank's host takes the massive bodies' steps, and its device then moves its own
 * massless bodies along their paths.
 *
 * Each whole step finds its first step and its predictor afresh. So the positions and velocities
 * are the whole state, and a run may go on from any snapshot. */
#include "base/host.h"
#include "kernels/integrate/table.h"
#include "nbody/integrate/massless.h"
#include "nbody/integrate/time_step.h"

#include <stdlib.h>

enum { MOST_MASSIVE = 1024 };

/* The paths are handed over, and a stop is heard, after this many steps of all massive bodies
 * together. */
enum { PATH_POLYNOMIALS = 4096 };

/* A step of a third of a radian on a circular orbit, whose error is far below rounding. */
static const double USUAL_TOLERANCE = 1e-7;

typedef struct {
    RadauJob job;
    BodyState *earlier; /* at the start of the last whole step */
    Massless massless;
} Radau;

static void take_arrays(Memory *memory, SystemSpec spec, int64_t own, Radau *radau)
{
    RadauJob *job = &radau->job;
    job->count = spec.bodies - spec.massless;
    job->most_steps = PATH_POLYNOMIALS / size_max(job->count, 4);
    MEMORY_TAKE_IN(memory, IN_HOST, job->bodies, job->count);
    MEMORY_TAKE_IN(memory, IN_HOST, job->work, job->count);
    MEMORY_TAKE_IN(memory, IN_HOST, radau->earlier, job->count);
    if (spec.massless > 0) {
        MEMORY_TAKE_IN(memory, IN_HOST, job->paths.segment, job->most_steps);
        MEMORY_TAKE_IN(memory, IN_HOST, job->paths.polynomial, job->most_steps * job->count);
    }
    massless_take_arrays(memory, spec, own, job->most_steps, &radau->massless);
}

static void count_memory(Memory *memory, SystemSpec spec, DeviceKind device, Slabs slabs)
{
    (void)device;
    take_arrays(memory, spec, slabs_elements(slabs, 0).count, &(Radau){0});
}

/* The least that a whole step takes: one step of each body. Work is pairs. */
static StepCost step_cost(DeviceKind device, SystemSpec spec, int ranks)
{
    (void)device;
    double massive = (double)(spec.bodies - spec.massless);
    double work = (massive + (double)spec.massless / ranks) * fmax(massive, 1);
    return (StepCost){.work = work, .mean_work = work};
}

static Status create(System *system)
{
    TRY(host_allocate(1, sizeof(Radau), &system->integrator_state));
    Radau *radau = system->integrator_state;
    radau->job.scheme = radau_scheme();
    radau->job.field = system->gravity.external;
    double ratio = system->eta / system->integrator->usual_eta;
    radau->job.tolerance = USUAL_TOLERANCE * ratio * ratio * ratio * sqrt(ratio);
    take_arrays(&system->memory, system_spec(system), system->particles.host.range.count, radau);
    return memory_check(&system->memory);
}

static Status start(System *system)
{
    TRY(world_agree(system->runtime->world, create(system)));
    Radau *radau = system->integrator_state;
    TRY(few_bodies_gather(system, radau->job.bodies));
    for (int64_t i = 0; i < radau->job.count; i++) {
        radau->job.bodies[i].mass *= system->gravity.constant;
    }
    return massless_start(system, &radau->job, &radau->massless);
}

static void destroy(System *system)
{
    free(system->integrator_state);
}

static Status undo(System *system)
{
    Radau *radau = system->integrator_state;
    memcpy(radau->job.bodies, radau->earlier, (size_t)BYTES_OF(BodyState, radau->job.count));
    return OK;
}

static void begin(Radau *radau, double span)
{
    RadauJob *job = &radau->job;
    memcpy(radau->earlier, job->bodies, (size_t)BYTES_OF(BodyState, job->count));
    memset(job->work, 0, (size_t)BYTES_OF(RadauWork, job->count));
    job->span = span;
    job->left = (TimeLeft){span, 0};
    job->next_step = job->last_step = 0;
}

/* Takes all bodies as far as the paths have room for. */
static Status advance(System *system, int64_t *culprit)
{
    Radau *radau = system->integrator_state;
    RadauJob *job = &radau->job;
    double started = host_seconds();
    integrate_kernels(system->runtime->device).radau_advance(job);
    TRY(timeline_add_host(system->runtime->device->timeline, SPAN_COMPUTE, "massive bodies", "host",
                          started, host_seconds()));
    system->tally.counts[COUNT_OWN_STEPS] += job->paths.segments;
    system->tally.counts[COUNT_BODY_STEPS] += job->paths.segments * job->count;
    if (job->fault) {
        *culprit = job->bodies[job->fault - 1].index;
        return OK;
    }
    TRY(massless_follow(&radau->massless, &job->paths, culprit));
    return job->left.high > 0 && !system->is_interrupted ? system_poll_interrupt(system) : OK;
}

static Status take_step(System *system, Step step, bool with_potential)
{
    (void)with_potential;
    Radau *radau = system->integrator_state;
    begin(radau, step.dt);
    TRY(massless_begin(&radau->massless, step.dt, system->tally.counts[COUNT_OWN_STEPS]));
    int64_t culprit = -1;
    while (radau->job.left.high > 0 && culprit < 0 && !system->is_interrupted) {
        TRY(advance(system, &culprit));
    }
    if (system->is_interrupted) {
        TRY(undo(system));
        return massless_give_up(&radau->massless);
    }
    TRY(massless_place_massive(&radau->massless, radau->job.bodies));
    return culprit < 0 ? massless_check(&radau->massless) : system_fail_for_step(system, culprit);
}

/* A whole step starts without a predictor, so it should hold several steps: two radians of a
 * typical orbit. But each snapshot within it repeats it from its start, so it holds at most ten
 * orbits of the fastest pair. */
static Status usual_rate(System *system, double *rate)
{
    FastestPair fastest;
    TRY(few_bodies_fastest(system, &fastest));
    TRY(time_step_orbit_rate(system, true, rate));
    *rate = fmax(*rate / 2, fastest.mean_motion / 64);
    return OK;
}

const Integrator RADAU_INTEGRATOR = {
    .step = take_step,
    .needs_direct_double = true,
    .most_massive = MOST_MASSIVE,
    .title = "Gauss-Radau",
    .usual_eta = 0.02,
    .error_bound = 1e-8,
    .checks_massless = true,
    .usual_rate = usual_rate,
    .start = start,
    .destroy = destroy,
    .undo = undo,
    .count_memory = count_memory,
    .step_cost = step_cost,
    .own_steps = {"RadauSteps", "radau_steps"},
};
