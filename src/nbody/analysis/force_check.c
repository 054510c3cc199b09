#include "nbody/analysis/force_check.h"

#include "base/statistics.h"
#include "kernels/direct/sample_math.h"
#include "kernels/direct/table.h"
#include "nbody/analysis/analysis.h"
#include "nbody/models/random.h"

/* Direct sums in single precision are usually a thousand times better. */
static const double SINGLE_BOUND = 1e-4;
static const double TAIL_ALLOWANCE = 5; /* of the 99th percentile, over the bound */
static const double GROSS_ERROR = 1e-2; /* as a bound: past it, a run is not worth finishing */
static const double CANCELLATION = 0.01;

/* Of the dominant bodies' force. The others' is lost in rounding not far below. */
static const double FAINTEST_SHARE = 1e-9;

enum { SEED = 1, USUAL_HEADROOM_BITS = 8 };

typedef struct {
    SampleTarget *target;
    int64_t *index;
    SampleSum *sums;
    int64_t *largest;
} Targets;

typedef struct {
    System *system;
    Memory memory;
    int count;
    Targets host;
    double mass_limit;     /* bodies of this mass or more are dominant */
    double (*found)[3];    /* the solver's accelerations over G, less the dominant bodies' */
    double *dominant_pull; /* the sum of the sizes of those */
    double *errors;
    BodyForce *bodies;
    Targets device;
} Check;

static void take_arrays(Memory *memory, Check *check)
{
    MEMORY_TAKE_IN(memory, IN_HOST, check->host.target, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->host.index, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->host.sums, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->host.largest, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->found, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->dominant_pull, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->errors, check->count);
    MEMORY_TAKE(memory, check->device.target, check->count);
    MEMORY_TAKE(memory, check->device.index, check->count);
    MEMORY_TAKE(memory, check->device.sums, check->count);
    MEMORY_TAKE(memory, check->device.largest, check->count);
    MEMORY_TAKE_IN(memory, IN_HOST, check->bodies, check->count);
}

static void count_memory(Memory *memory, Slabs slabs)
{
    take_arrays(memory, &(Check){.count = (int)size_min(slabs.elements, FORCE_SAMPLE)});
}

/* One at random from each of `count` equal runs. */
static Status pick_targets(Check *check)
{
    System *system = check->system;
    for (int t = 0; t < check->count; t++) {
        Range run = range_part((Range){0, system->particles.slabs.elements}, check->count, t);
        Random random = {SEED, (uint64_t)t, 0};
        check->host.index[t] = run.first + (int64_t)(random_uniform(&random) * (double)run.count);
    }
    TRY(store_find(&system->particles, check->host.index, check->count, check->bodies));
    for (int t = 0; t < check->count; t++) {
        SampleTarget *target = &check->host.target[t];
        target->softening = softening_of(&system->gravity.softenings, check->host.index[t]);
        for (int axis = 0; axis < 3; axis++) {
            target->position[axis] = check->bodies[t].position[axis];
            check->found[t][axis] = check->bodies[t].acceleration[axis] / system->gravity.constant;
        }
    }
    return OK;
}

static void subtract_source(Check *check, int t, const BodyForce *source)
{
    const SampleTarget *target = &check->host.target[t];
    if (source->index == check->host.index[t]) {
        return;
    }
    double apart[3];
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = source->position[axis] - target->position[axis];
    }
    double softening = sqrt(softening_pair_squared(
        target->softening, softening_of(&check->system->gravity.softenings, source->index)));
    double distance = hypot(length_of(apart), softening);
    double pull = source->mass / distance / distance;
    for (int axis = 0; axis < 3; axis++) {
        check->found[t][axis] -= pull * (apart[axis] / distance);
    }
    check->dominant_pull[t] += pull * (length_of(apart) / distance);
}

/* If they have all the mass, their force is all there is to judge. */
static Status subtract_dominant(Check *check)
{
    ParticleStore *store = &check->system->particles;
    const MassSurvey *masses = &store->masses;
    if (masses->dominant == 0 || masses->other_mass == 0) {
        return OK;
    }
    check->mass_limit = masses->least_dominant;
    BodyForce sources[MOST_DOMINANT];
    TRY(store_find(store, masses->dominant_index, masses->dominant, sources));
    for (int t = 0; t < check->count; t++) {
        for (int k = 0; k < masses->dominant; k++) {
            subtract_source(check, t, &sources[k]);
        }
    }
    return OK;
}

static Status add_sources(const Check *check)
{
    Runtime *runtime = check->system->runtime;
    Stream *compute = runtime->compute;
    const Targets *device = &check->device;
    SampleForces pull = {.targets = check->count,
                         .target = device->target,
                         .index = device->index,
                         .sources = store_device_view(&check->system->particles),
                         .softenings = check->system->gravity.softenings,
                         .mass_limit = check->mass_limit,
                         .sums = device->sums,
                         .largest = device->largest};
    TRY_COMPUTE(compute, "force check",
                direct_kernels(runtime->device).sample_forces(compute, &pull));
    return OK;
}

static Status sum_forces(Check *check)
{
    Runtime *runtime = check->system->runtime;
    Stream *compute = runtime->compute;
    const Targets *host = &check->host;
    const Targets *device = &check->device;
    int64_t words = BYTES_OF(int64_t, check->count);
    int64_t sum_bytes = BYTES_OF(SampleSum, check->count);
    TRY(stream_copy(compute, device->target, host->target, BYTES_OF(SampleTarget, check->count)));
    TRY(stream_copy(compute, device->index, host->index, words));
    TRY(stream_zero(compute, device->sums, sum_bytes));
    TRY(stream_zero(compute, device->largest, words));
    TRY(add_sources(check));
    TRY(runtime_synchronize(runtime)); /* unlike the copies, this wait is watched */
    TRY(stream_copy(compute, host->sums, device->sums, sum_bytes));
    TRY(stream_copy(compute, host->largest, device->largest, words));
    TRY(runtime_synchronize(runtime));
    TRY(world_reduce(runtime->world, (int64_t *)host->sums, (int)(sum_bytes / 8), REDUCE_SUM));
    return world_reduce(runtime->world, host->largest, check->count, REDUCE_MAX);
}

/* The finest that holds a term of this size. */
static double unit_for(double size)
{
    return ldexp(1, (int)size_max(exponent_of(size) + 1 - SAMPLE_TERM_BITS, -1022));
}

/* The solver's forces suggest the units. Where they are far from the largest term, as in a
 * cancellation or a gross error, that term sets the unit for a second sum. */
static Status sum_in_fitting_units(Check *check)
{
    for (int t = 0; t < check->count; t++) {
        check->host.target[t].unit =
            unit_for(ldexp(length_of(check->found[t]), USUAL_HEADROOM_BITS));
    }
    TRY(sum_forces(check));

    double coarsest =
        ldexp((double)check->system->particles.slabs.elements, 2 * USUAL_HEADROOM_BITS);
    bool repeats = false;
    for (int t = 0; t < check->count; t++) {
        double *unit = &check->host.target[t].unit;
        double finest = unit_for(double_of_bits(check->host.largest[t]));
        if (*unit < finest || *unit > coarsest * finest) {
            *unit = finest;
            repeats = true;
        }
    }
    return repeats ? sum_forces(check) : OK;
}

/* The error counts as 1 if the exact force is zero and the one found is not, or if a term is not
 * finite. */
static double error_of(const Check *check, int t)
{
    double exact[3];
    double miss[3];
    for (int axis = 0; axis < 3; axis++) {
        exact[axis] = sample_sum_value(&check->host.sums[t], axis, check->host.target[t].unit);
        miss[axis] = check->found[t][axis] - exact[axis];
    }
    double strongest = double_of_bits(check->host.largest[t]);
    double least = fmax(CANCELLATION * strongest, FAINTEST_SHARE * check->dominant_pull[t]);
    double error = length_of(miss) / fmax(length_of(exact), least);
    return length_of(miss) == 0 ? 0 : isfinite(error) && isfinite(strongest) ? error : 1;
}

static Status compare(Check *check, ForceErrors *errors)
{
    TRY(check->system->has_stale_forces ? system_need_potential(check->system) : OK);
    take_arrays(&check->memory, check);
    TRY(world_agree(check->system->runtime->world, memory_check(&check->memory)));
    TRY(pick_targets(check));
    TRY(subtract_dominant(check));
    TRY(sum_in_fitting_units(check));
    for (int t = 0; t < check->count; t++) {
        check->errors[t] = error_of(check, t);
    }
    statistics_sort(check->errors, check->count);
    *errors = (ForceErrors){statistics_quantile(check->errors, check->count, 0.5),
                            statistics_quantile(check->errors, check->count, 0.99), check->count};
    return OK;
}

Status force_check(System *system, int sample, ForceErrors *errors)
{
    Check check = {.system = system,
                   .memory.runtime = system->runtime,
                   .count = (int)size_min(sample, system->particles.slabs.elements),
                   .mass_limit = INFINITY};
    Status status = runtime_drain(system->runtime, compare(&check, errors));
    memory_release(&check.memory);
    return status;
}

double force_check_bound(Gravity gravity)
{
    if (gravity_is_periodic(gravity) || gravity.solver->modifies_law) {
        return 0;
    }
    return solver_approximates(gravity.solver)     ? gravity.accuracy
           : gravity.precision == PRECISION_SINGLE ? SINGLE_BOUND
                                                   : 0;
}

bool force_check_fails(ForceErrors errors, double bound)
{
    return errors.median > bound || errors.p99 > TAIL_ALLOWANCE * bound;
}

static Status describe_failure(const System *system, double time, ForceErrors errors)
{
    double bound = force_check_bound(system->gravity);
    return failure("the force errors at time %g have a median of %.1e and a 99th percentile of "
                   "%.1e, but should stay under %g and %g; try %s",
                   time, errors.median, errors.p99, bound, TAIL_ALLOWANCE * bound,
                   solver_approximates(system->gravity.solver)
                       ? "a smaller --accuracy, or --gravity direct --precision double"
                       : "--precision double");
}

Status force_check_judge(const System *system, double time, ForceErrors now, ForceErrors *worst)
{
    Log *log = &system->runtime->world->log;
    double bound = force_check_bound(system->gravity);
    log_note(log, "Force errors at t = %g: median %.1e, 99th percentile %.1e", time, now.median,
             now.p99);
    /* If a direct sum is wrong from its start, the user asked for single precision, and only
     * gets a warning. */
    double gross = fmax(GROSS_ERROR, 3 * bound);
    bool is_wanted = !solver_approximates(system->gravity.solver) &&
                     (worst->sample == 0 || force_check_fails(*worst, gross));
    if (force_check_fails(now, gross) && !is_wanted) {
        return world_agree(system->runtime->world, describe_failure(system, time, now));
    }
    if (force_check_fails(now, bound) && !force_check_fails(*worst, bound)) {
        Status status = describe_failure(system, time, now);
        log_warning(log, "%s", status->message);
        status_free(status);
    }
    *worst = (ForceErrors){fmax(worst->median, now.median), fmax(worst->p99, now.p99), now.sample};
    return OK;
}

static bool applies(Gravity gravity)
{
    return force_check_bound(gravity) > 0;
}

static Status measure(System *system, Findings *findings)
{
    return force_check(system, FORCE_SAMPLE, &findings->force_errors);
}

const Analysis FORCE_CHECK_ANALYSIS = {AT_SNAPSHOTS, applies, measure, count_memory};
