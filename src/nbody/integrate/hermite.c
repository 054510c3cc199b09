#include "nbody/integrate/hermite.h"

#include "base/host.h"
#include "kernels/integrate/table.h"
#include "nbody/system.h"
#include "runtime/exact.h"
#include <inttypes.h>
#include <stdlib.h>

/* One field of all bodies must fit in an all-gather-v, whose limit is 2 GiB. */
enum { MOST_BODIES = 1 << 24 };

/* A round should outlast its launches, but its message has a fixed size, and so have its sums. Up
 * to four ranks share these targets; more ranks take a quarter each. */
enum { GPU_ROUND = 4096, CPU_ROUND = 256, MOST_PARTIAL_SUMS = 1 << 21 };

/* Rounds that are queued before the host looks at the clock. */
enum { LONGEST_BATCH = 32 };

/* One allocation has what a step changes: position, velocity, acceleration, jerk and desired step.
 * Then comes the mass. */
enum { MOVING_VALUES = 13 };

enum { CARRIED_ACCELERATION, CARRIED_JERK, CARRIED_STEP };

typedef struct {
    Runtime *runtime;
    HermiteJob job;
    HermiteClock *clock_on_host;
    int64_t *offsets;      /* of the ranks' runs of bodies */
    double *earlier_state; /* these two are from the start of the last whole step */
    int64_t earlier_counts[STEP_COUNT_LIMIT];
    bool has_warned;
} Hermite;

/* Returns their number. `tiles` may be NULL. */
static int64_t cut_tiles(const Softenings *softenings, int64_t bodies, HermiteTile *tiles)
{
    int64_t count = 0;
    for (int64_t first = 0; first < bodies; count++) {
        Range run = softening_run(softenings, first, size_min(first + HERMITE_TILE, bodies));
        if (tiles) {
            tiles[count] = (HermiteTile){run, softening_of(softenings, first)};
        }
        first = range_end(run);
    }
    return count;
}

static HermiteJob plan(DeviceKind device, SystemSpec spec, int ranks)
{
    HermiteJob job = {.count = spec.bodies,
                      .ranks = ranks,
                      .constant = spec.gravity.constant,
                      .eta = spec.eta,
                      .tile_count = cut_tiles(&spec.gravity.softenings, spec.bodies, NULL)};
    int64_t most = size_min((device == DEVICE_GPU ? GPU_ROUND : CPU_ROUND) / size_min(ranks, 4),
                            MOST_PARTIAL_SUMS / size_max(job.tile_count, 1));
    job.capacity = size_min(most, hermite_most_targets(&job));
    return job;
}

static int64_t moving_bytes(const HermiteJob *job)
{
    return BYTES_OF(double[MOVING_VALUES], job->count);
}

static int64_t message_bytes(const HermiteJob *job)
{
    return BYTES_OF(HermiteForce, job->capacity);
}

static int64_t rounds_for_all(const HermiteJob *job)
{
    return size_divide_up(hermite_most_targets(job), job->capacity);
}

static void take_arrays(Memory *memory, Hermite *hermite)
{
    HermiteJob *job = &hermite->job;
    memory_take_zeroed(memory, (double)job->count, sizeof(double[MOVING_VALUES + 1]),
                       &job->position);
    MEMORY_TAKE(memory, hermite->earlier_state, MOVING_VALUES * job->count);
    MEMORY_TAKE(memory, job->level, job->count);
    MEMORY_TAKE(memory, job->clock, 1);
    MEMORY_TAKE(memory, job->tiles, job->tile_count);
    MEMORY_TAKE(memory, job->targets, hermite_most_targets(job));
    memory_take(memory, (double)hermite_source_bytes(job), 1, &job->sources);
    memory_take(memory, (double)hermite_partial_bytes(job), 1, &job->partial);
    memory_take_zeroed(memory, job->ranks, (size_t)message_bytes(job), &job->forces);
    MEMORY_TAKE_IN(memory, IN_PINNED, hermite->clock_on_host, 1);
}

static void count_memory(Memory *memory, DeviceKind device, SystemSpec spec)
{
    take_arrays(memory, &(Hermite){.job = plan(device, spec, memory->ranks)});
}

/* The least that a whole step takes: one block step of all bodies. Work is ordered pairs. */
static StepCost step_cost(DeviceKind device, SystemSpec spec, int ranks)
{
    HermiteJob job = plan(device, spec, ranks);
    return (StepCost){.work = (double)job.count * (double)hermite_most_targets(&job),
                      .mean_work = (double)job.count * (double)job.count / ranks,
                      .collectives = ranks > 1 ? (double)rounds_for_all(&job) : 0};
}

static Status upload_tiles(Runtime *runtime, const Softenings *softenings, HermiteJob *job)
{
    HermiteTile *tiles;
    TRY(ALLOCATE(tiles, job->tile_count));
    cut_tiles(softenings, job->count, tiles);
    Status status =
        runtime_copy(runtime, job->tiles, tiles, BYTES_OF(HermiteTile, job->tile_count));
    free(tiles);
    return status;
}

static Status create(System *system)
{
    TRY(host_allocate(1, sizeof(Hermite), &system->integrator_state));
    Hermite *hermite = system->integrator_state;
    Runtime *runtime = hermite->runtime = system->runtime;
    HermiteJob *job = &hermite->job;
    int64_t bodies = system->particles.slabs.elements;
    SystemSpec spec = {bodies, system->gravity, system->integrator, system->eta};
    *job = plan(runtime->device->kind, spec, runtime->world->size);
    job->rank = runtime->world->rank;
    take_arrays(&system->memory, hermite);
    TRY(memory_check(&system->memory));

    job->velocity = job->position + 3 * bodies;
    job->acceleration = job->velocity + 3 * bodies;
    job->jerk = job->acceleration + 3 * bodies;
    job->desired_step = job->jerk + 3 * bodies;
    job->mass = job->desired_step + bodies;
    TRY(slabs_offsets(system->particles.slabs, &hermite->offsets));
    return upload_tiles(runtime, &system->gravity.softenings, job);
}

static void destroy(System *system)
{
    Hermite *hermite = system->integrator_state;
    free(hermite->offsets);
    free(hermite);
}

/* From each host's run of bodies to all devices. */
static Status share_field(const System *system, int64_t columns, const double *own, double *all)
{
    const Hermite *hermite = system->integrator_state;
    Runtime *runtime = system->runtime;
    Range slab = system->particles.host.range;
    int64_t item_bytes = BYTES_OF(double, columns);
    TRY(stream_copy(runtime->compute, all + columns * slab.first, own, slab.count * item_bytes));
    TRY(comm_all_gather_v(runtime->comm, runtime->compute, all, item_bytes, hermite->offsets));
    return runtime_synchronize(runtime);
}

static Status start(System *system)
{
    TRY(world_agree(system->runtime->world, create(system)));
    const HermiteJob *job = &((const Hermite *)system->integrator_state)->job;
    const Bodies *host = &system->particles.host;
    TRY(share_field(system, 3, host->position, job->position));
    TRY(share_field(system, 3, host->velocity, job->velocity));
    return share_field(system, 1, host->mass, job->mass);
}

static Status queue_round(Hermite *hermite)
{
    Runtime *runtime = hermite->runtime;
    Stream *compute = runtime->compute;
    IntegrateKernels kernels = integrate_kernels(runtime->device);
    const HermiteJob *job = &hermite->job;
    TRY(span_begin(compute, SPAN_COMPUTE, "predict and pairs"));
    TRY(kernels.hermite_predict(compute, job));
    TRY(kernels.hermite_pairs(compute, job));
    TRY(span_end(compute));
    TRY(comm_all_gather(runtime->comm, compute, job->forces, message_bytes(job)));
    TRY(span_begin(compute, SPAN_COMPUTE, "correct"));
    TRY(kernels.hermite_correct(compute, job));
    TRY(kernels.hermite_advance(compute, job));
    return span_end(compute);
}

/* The rounds left in this step, assuming that no body changes its time-step level. It reads only
 * those fields of the clock that are equal on all ranks, so all ranks queue the same rounds. */
static int64_t rounds_ahead(const HermiteJob *job, const HermiteClock *clock)
{
    int64_t later_blocks = (hermite_ticks(0) - clock->tick) / hermite_ticks(clock->deepest);
    return later_blocks + size_max(1, size_divide_up(clock->waiting, job->ranks * job->capacity));
}

static void warn_of_long_step(Hermite *hermite, double seconds)
{
    const double long_step = 10;
    double share = (double)hermite->clock_on_host->tick / (double)hermite_ticks(0);
    if (!hermite->has_warned && seconds > long_step && share < 0.5) {
        hermite->has_warned = true;
        log_warning(&hermite->runtime->world->log,
                    "%.2g%% of a whole step has taken %.0f s; checkpoints wait for its end, and "
                    "a stop gives it up, so a smaller --dt would be safer",
                    100 * share, seconds);
    }
}

/* Leaves the last clock on the host. */
static Status run_blocks(System *system, double span)
{
    Hermite *hermite = system->integrator_state;
    Runtime *runtime = hermite->runtime;
    Stream *compute = runtime->compute;
    HermiteJob *job = &hermite->job;
    const HermiteClock *clock = hermite->clock_on_host;
    job->span = span;
    TRY(span_begin(compute, SPAN_COMPUTE, "levels"));
    TRY(stream_zero(compute, job->clock, sizeof *clock));
    TRY(integrate_kernels(runtime->device).hermite_begin(compute, job));
    TRY(integrate_kernels(runtime->device).hermite_advance(compute, job));
    TRY(span_end(compute));

    double started = host_seconds();
    int64_t batch = 1;
    do {
        for (int64_t round = 0; round < batch; round++) {
            TRY(queue_round(hermite));
        }
        TRY(stream_copy(compute, hermite->clock_on_host, job->clock, sizeof *clock));
        TRY(runtime_synchronize(runtime));
        warn_of_long_step(hermite, host_seconds() - started);
        batch = size_min(rounds_ahead(job, clock), LONGEST_BATCH);
        TRY(clock->phase < HERMITE_HALTING ? system_poll_interrupt(system) : OK);
    } while (clock->phase != HERMITE_OVER && !system->is_interrupted);

    system->step_counts[HERMITE_BLOCK_STEPS] += clock->block_steps;
    system->step_counts[HERMITE_BODY_STEPS] += clock->body_steps;
    return OK;
}

static Status undo(System *system)
{
    Hermite *hermite = system->integrator_state;
    memcpy(system->step_counts, hermite->earlier_counts, sizeof hermite->earlier_counts);
    return stream_copy(system->runtime->compute, hermite->job.position, hermite->earlier_state,
                       moving_bytes(&hermite->job));
}

static Status update_store(System *system)
{
    const HermiteJob *job = &((const Hermite *)system->integrator_state)->job;
    const ParticleArrays *store = &system->particles.arrays;
    Stream *compute = system->runtime->compute;
    Range slab = system->particles.host.range;
    int64_t bytes = BYTES_OF(double[3], slab.count);
    TRY(stream_copy(compute, store->position, job->position + 3 * slab.first, bytes));
    TRY(stream_copy(compute, store->velocity, job->velocity + 3 * slab.first, bytes));
    return stream_copy(compute, store->acceleration, job->acceleration + 3 * slab.first, bytes);
}

/* If a body's step shrinks without end, the store gets the positions of that moment. */
static Status take_step(System *system, Step step, bool with_potential)
{
    (void)with_potential;
    Hermite *hermite = system->integrator_state;
    const HermiteJob *job = &hermite->job;
    memcpy(hermite->earlier_counts, system->step_counts, sizeof hermite->earlier_counts);
    TRY(stream_copy(system->runtime->compute, hermite->earlier_state, job->position,
                    moving_bytes(job)));

    TRY(system->step_counts[HERMITE_BLOCK_STEPS] == 0 ? run_blocks(system, 0) : OK);
    TRY(system->is_interrupted ? OK : run_blocks(system, step.dt));
    if (system->is_interrupted) {
        log_note(&system->runtime->world->log,
                 "Giving up the step under way, which the next launch takes from its start");
        return undo(system);
    }
    TRY(update_store(system));
    int64_t fault = hermite->clock_on_host->fault;
    ForceOutcome outcome = {fault ? FORCES_TOO_CLOSE : FORCES_GOOD, job->count - fault};
    return status_at(system_check_forces(system, outcome), "a body's step shrinks without end");
}

/* The longest Hermite step only sets how often the bodies meet: 20 times for each radian of a
 * typical orbit, whose rate is the geometric mean of |a| / sqrt |phi|. */
static Status rate_of_orbits(const System *system, double *rate)
{
    const Bodies *own = &system->particles.host;
    ExactSum sums[2] = {0};
    for (int64_t i = 0; i < own->range.count; i++) {
        double acceleration = length_of(&own->acceleration[3 * i]);
        double turning = acceleration / sqrt(-own->potential[i]);
        if (isnormal(turning)) {
            exact_sum_add(&sums[0], log(turning));
            exact_sum_add(&sums[1], 1);
        }
    }
    double totals[2];
    TRY(exact_totals(system->runtime->world, sums, 2, totals));
    *rate = totals[1] > 0 ? 20 * exp(totals[0] / totals[1]) : 0;
    return OK;
}

static double *all_values(const System *system, int field)
{
    const HermiteJob *job = &((const Hermite *)system->integrator_state)->job;
    return field == CARRIED_ACCELERATION ? job->acceleration
           : field == CARRIED_JERK       ? job->jerk
                                         : job->desired_step;
}

static double *carried_values(const System *system, int field)
{
    int columns = system->integrator->carried[field].columns;
    return all_values(system, field) + columns * system->particles.host.range.first;
}

static Status set_carried(System *system, int field, const double *values)
{
    return share_field(system, system->integrator->carried[field].columns, values,
                       all_values(system, field));
}

const Integrator HERMITE_INTEGRATOR = {
    .step = take_step,
    .needs_direct_double = true,
    .most_bodies = MOST_BODIES,
    .title = "Hermite",
    .usual_eta = 0.02,
    .usual_rate = rate_of_orbits,
    .start = start,
    .destroy = destroy,
    .undo = undo,
    .count_memory = count_memory,
    .step_cost = step_cost,
    .counts = {[HERMITE_BLOCK_STEPS] = {"BlockSteps", "block_steps"},
               [HERMITE_BODY_STEPS] = {"BodySteps", "body_steps"}},
    .carried = {[CARRIED_ACCELERATION] = {"Accelerations", 3},
                [CARRIED_JERK] = {"Jerks", 3},
                [CARRIED_STEP] = {"TimeSteps", 1}},
    .carried_values = carried_values,
    .set_carried = set_carried,
};
