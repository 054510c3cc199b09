/* The Hermite integrator with block steps (Makino and Aarseth 1992), on direct forces
 * in double. kernels/integrate/hermite.h has the scheme. All bodies meet at the end of each whole
 * step.
 *
 * Every rank keeps a copy of all bodies, and finds the forces on its share of those that are due.
 * After each whole step it hands its own run of them back to the particle store. */
#include "base/host.h"
#include "kernels/integrate/table.h"
#include "nbody/integrate/hermite_tiles.h"
#include "nbody/integrate/time_step.h"
#include "runtime/replay.h"

#include <stdlib.h>

/* One field of all bodies must fit in an all-gather-v, whose limit is 2 GiB. */
enum { MOST_BODIES = 1 << 24 };

/* A round should outlast its launches, but its message has a fixed size, and so have its sums. Up
 * to four ranks share these targets; more ranks take a quarter each. Rounds are longer by the
 * share of the bodies that are no sources. */
enum { GPU_ROUND = 4096, CPU_ROUND = 256, MOST_PARTIAL_SUMS = 1 << 21 };

/* Rounds that are queued before the host looks at the clock. */
enum { LONGEST_BATCH = 32 };

/* A run takes about this many to work up to its steps, whatever the whole step is. */
enum { FIRST_BLOCKS = 32 };

/* One allocation has what a step changes, field after field, and then the masses. */
enum {
    POSITION,
    VELOCITY,
    RESIDUE,
    ACCELERATION,
    JERK,
    DESIRED_STEP,
    GUIDE,
    PAST,
    NEGLECT,
    PARTNER,
    FIELDS
};
enum {
    GUIDE_VALUES = sizeof(HermiteGuide) / sizeof(double),
    PAST_VALUES = sizeof(HermitePast) / sizeof(double),
    NEGLECT_VALUES = sizeof(HermiteNeglect) / sizeof(double),
    MOVING_VALUES = 17 + GUIDE_VALUES + PAST_VALUES + NEGLECT_VALUES
};

typedef struct {
    Runtime *runtime;
    HermiteJob job;
    HermiteClock *clock_on_host;
    int64_t *offsets;      /* of the ranks' runs of bodies */
    double *earlier_state; /* from the start of the last whole step */
    Replay rounds;
    bool has_warned;
} Hermite;

static HermiteJob plan(DeviceKind device, SystemSpec spec, const double *mass, int ranks)
{
    HermiteJob job = {.count = spec.bodies,
                      .ranks = ranks,
                      .constant = spec.gravity.constant,
                      .eta = spec.eta,
                      .softenings = spec.gravity.softenings,
                      .field = spec.gravity.external};
    hermite_count_tiles(spec, mass, &job);
    int64_t sparseness = size_min(spec.bodies / size_max(spec.bodies - spec.massless, 1), 64);
    int64_t most =
        size_min((device == DEVICE_GPU ? GPU_ROUND : CPU_ROUND) * sparseness / size_min(ranks, 4),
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
    MEMORY_TAKE(memory, job->barred, job->count);
    MEMORY_TAKE(memory, job->clock, 1);
    MEMORY_TAKE(memory, job->tiles, job->tile_count);
    MEMORY_TAKE(memory, job->targets, hermite_most_targets(job));
    MEMORY_TAKE(memory, job->body_at, job->places);
    memory_take_zeroed(memory, (double)hermite_source_bytes(job), 1, &job->sources);
    MEMORY_TAKE(memory, job->source_residue, 3 * job->places);
    MEMORY_TAKE(memory, job->partial, HERMITE_SUMS * hermite_partials(job));
    MEMORY_TAKE(memory, job->strongest, hermite_partials(job));
    MEMORY_TAKE(memory, job->surroundings, hermite_source_places(job));
    MEMORY_TAKE(memory, job->binaries, hermite_most_binaries(job));
    MEMORY_TAKE(memory, job->crowd, hermite_source_places(job));
    MEMORY_TAKE(memory, job->requests, hermite_source_places(job));
    memory_take_zeroed(memory, job->ranks, (size_t)message_bytes(job), &job->forces);
    MEMORY_TAKE_IN(memory, IN_PINNED, hermite->clock_on_host, 1);
}

static void count_memory(Memory *memory, SystemSpec spec, DeviceKind device, Slabs slabs)
{
    take_arrays(memory, &(Hermite){.job = plan(device, spec, NULL, slabs.ranks)});
}

/* The least that a whole step takes: one block step of all bodies. Work is ordered pairs. */
static StepCost step_cost(DeviceKind device, SystemSpec spec, int ranks)
{
    HermiteJob job = plan(device, spec, NULL, ranks);
    double sources = (double)size_max(spec.bodies - spec.massless, 1);
    return (StepCost){.work = sources * (double)hermite_most_targets(&job),
                      .mean_work = sources * (double)job.count / ranks,
                      .collectives = ranks > 1 ? (double)rounds_for_all(&job) : 0};
}

static double *all_values(const System *system, int field)
{
    const HermiteJob *job = &((const Hermite *)system->integrator_state)->job;
    double *values = job->position;
    for (int before = 0; before < field; before++) {
        values += system->integrator->carried[before].columns * job->count;
    }
    return values;
}

/* A binary's tolerance goes as the square of eta. The others feel a regularised binary or multiple
 * as little more than a point. That does for stars that pass by, but what it leaves out would add
 * up over the orbits of planets. */
static void set_tolerances(const MassSurvey *masses, const double *mass, HermiteJob *job)
{
    double usual = fmin(job->eta * job->eta / 4, 1e-3);
    double lasting = usual / 1e4;
    job->is_planetary = masses->massive <= FEW_MASSIVE || masses_are_hosted(masses);
    job->binary = masses_are_hosted(masses) ? (HermiteTolerance){usual / 100, lasting}
                                            : (HermiteTolerance){usual, usual};
    job->multiple_tolerance = job->is_planetary ? lasting : fmin(40 * usual, 0.01);
    job->small_share = sqrt(usual);
    job->least_strength = INFINITY;
    for (int64_t i = 0; i < job->count; i++) {
        job->least_strength = fmin(job->least_strength, job->constant * mass[i]);
    }
}

/* `mass` has all bodies'. */
static Status create(System *system, const double *mass)
{
    TRY(host_allocate(1, sizeof(Hermite), &system->integrator_state));
    Hermite *hermite = system->integrator_state;
    Runtime *runtime = hermite->runtime = system->runtime;
    HermiteJob *job = &hermite->job;
    *job = plan(runtime->device->kind, system_spec(system), mass, runtime->world->size);
    job->rank = runtime->world->rank;
    set_tolerances(&system->particles.masses, mass, job);
    take_arrays(&system->memory, hermite);
    TRY(memory_check(&system->memory));

    job->velocity = all_values(system, VELOCITY);
    job->residue = all_values(system, RESIDUE);
    job->acceleration = all_values(system, ACCELERATION);
    job->jerk = all_values(system, JERK);
    job->desired_step = all_values(system, DESIRED_STEP);
    job->guide = (HermiteGuide *)all_values(system, GUIDE);
    job->past = (HermitePast *)all_values(system, PAST);
    job->neglect = (HermiteNeglect *)all_values(system, NEGLECT);
    job->partner = (int64_t *)all_values(system, PARTNER);
    job->mass = all_values(system, FIELDS);
    job->own = system->particles.host.range;
    job->own_position = system->particles.arrays.position;
    job->own_velocity = system->particles.arrays.velocity;
    TRY(slabs_offsets(system->particles.slabs, &hermite->offsets));
    TRY(runtime_copy(runtime, job->mass, mass, BYTES_OF(double, job->count)));
    return hermite_upload_tiles(system, mass, job);
}

static void destroy(System *system)
{
    Hermite *hermite = system->integrator_state;
    replay_destroy(&hermite->rounds);
    free(hermite->offsets);
    free(hermite);
}

/* From each host's run of bodies to all devices. */
static Status set_carried(System *system, int field, const void *own)
{
    const Hermite *hermite = system->integrator_state;
    Runtime *runtime = system->runtime;
    Range slab = system->particles.host.range;
    int64_t columns = system->integrator->carried[field].columns;
    int64_t item_bytes = BYTES_OF(double, columns);
    double *all = all_values(system, field);
    TRY(stream_copy(runtime->compute, all + columns * slab.first, own, slab.count * item_bytes));
    TRY(comm_all_gather_v(runtime->comm, runtime->compute, all, item_bytes, hermite->offsets));
    return runtime_synchronize(runtime);
}

static void *carried_values(const System *system, int field)
{
    int columns = system->integrator->carried[field].columns;
    return all_values(system, field) + columns * system->particles.host.range.first;
}

static Status start(System *system)
{
    World *world = system->runtime->world;
    const ParticleStore *store = &system->particles;
    const Bodies *host = &store->host;
    double *mass;
    Status status = world_agree(world, ALLOCATE(mass, store->slabs.elements));
    if (!status) {
        memcpy(mass + host->range.first, host->mass, (size_t)BYTES_OF(double, host->range.count));
        status = slabs_all_gather(world, store->slabs, mass, sizeof *mass);
    }
    status = status ? status : world_agree(world, create(system, mass));
    free(mass);
    TRY(status);
    TRY(set_carried(system, POSITION, host->position));
    return set_carried(system, VELOCITY, host->velocity);
}

static Status queue_round(void *context)
{
    const Hermite *hermite = context;
    Runtime *runtime = hermite->runtime;
    Stream *compute = runtime->compute;
    IntegrateKernels kernels = integrate_kernels(runtime->device);
    const HermiteJob *job = &hermite->job;
    TRY(span_begin(compute, SPAN_COMPUTE, "predict and pairs"));
    TRY(kernels.hermite_predict(compute, job));
    TRY(kernels.hermite_pairs(compute, job));
    TRY(span_end(compute));
    TRY(comm_all_gather_front(runtime->comm, compute, job->forces, sizeof(HermiteForce),
                              job->capacity, &job->clock->waiting));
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
        TRY(replay_queue(runtime, &hermite->rounds,
                         (ReplayWork){queue_round, hermite, job, sizeof *job}, batch));
        TRY(stream_copy(compute, hermite->clock_on_host, job->clock, sizeof *clock));
        TRY(runtime_synchronize(runtime));
        started = clock->block_steps <= FIRST_BLOCKS ? host_seconds() : started;
        warn_of_long_step(hermite, host_seconds() - started);
        batch = size_min(rounds_ahead(job, clock), LONGEST_BATCH);
        TRY(clock->phase < HERMITE_HALTING ? system_poll_interrupt(system) : OK);
    } while (clock->phase != HERMITE_OVER && !system->is_interrupted);

    Tally *tally = &system->tally;
    tally->counts[COUNT_OWN_STEPS] += clock->block_steps;
    tally->counts[COUNT_BODY_STEPS] += clock->body_steps;
    tally->massless_error = fmax(tally->massless_error, double_of_bits(clock->massless_error));
    return OK;
}

/* A whole step of no length finds the first forces, and the first binaries. */
static Status need_forces(System *system)
{
    return system->tally.counts[COUNT_OWN_STEPS] == 0 ? run_blocks(system, 0) : OK;
}

static Status undo(System *system)
{
    Hermite *hermite = system->integrator_state;
    return stream_copy(system->runtime->compute, hermite->job.position, hermite->earlier_state,
                       moving_bytes(&hermite->job));
}

/* If a body's step shrinks without end, the store gets the positions of that moment. */
static Status take_step(System *system, Step step, bool with_potential)
{
    (void)with_potential;
    Hermite *hermite = system->integrator_state;
    Runtime *runtime = system->runtime;
    const HermiteJob *job = &hermite->job;
    TRY(stream_copy(runtime->compute, hermite->earlier_state, job->position, moving_bytes(job)));
    TRY(need_forces(system));
    TRY(system->is_interrupted ? OK : run_blocks(system, step.dt));
    if (system->is_interrupted) {
        return undo(system);
    }
    TRY(integrate_kernels(runtime->device).hermite_export(runtime->compute, job));
    int64_t fault = hermite->clock_on_host->fault;
    return fault ? system_fail_for_step(system, job->count - fault) : OK;
}

/* The whole step only sets how often the bodies meet: 20 times for each radian of a typical orbit.
 * Of a binary among others, that is the orbit of its centre, and not of its members. Multiples have
 * yet to form, so in a cluster the slowest orbits set a limit. */
static Status usual_rate(System *system, double *rate)
{
    const Bodies *own = &system->particles.host;
    SystemSpec spec = system_spec(system);
    bool has_others = spec.bodies - spec.massless > 2;
    if (has_others) {
        TRY(need_forces(system));
        TRY(runtime_copy(system->runtime, own->acceleration, carried_values(system, ACCELERATION),
                         BYTES_OF(double[3], own->range.count)));
        store_outdate(&system->particles, HOST_HAS_NOTHING);
    }
    TRY(time_step_orbit_rate(system, !has_others, rate));
    if (!((const Hermite *)system->integrator_state)->job.is_planetary) {
        double slow;
        TRY(time_step_slow_rate(system, &slow));
        *rate = fmin(*rate, 8 * slow);
    }
    *rate *= 20;
    return OK;
}

const Integrator HERMITE_INTEGRATOR = {
    .step = take_step,
    .needs_direct_double = true,
    .most_bodies = MOST_BODIES,
    .title = "Hermite block",
    .usual_eta = 0.02,
    .error_bound = 1e-4,
    .checks_massless = true,
    .usual_rate = usual_rate,
    .start = start,
    .destroy = destroy,
    .undo = undo,
    .count_memory = count_memory,
    .step_cost = step_cost,
    .own_steps = {"BlockSteps", "block_steps"},
    .carried =
        {[POSITION] = {.name = "HermitePositions", .columns = 3, .is_optional = true},
         [VELOCITY] = {.name = "HermiteVelocities", .columns = 3, .is_optional = true},
         [RESIDUE] = {.name = "PositionResidues", .columns = 3, .is_optional = true},
         [ACCELERATION] = {.name = "Accelerations", .columns = 3},
         [JERK] = {.name = "Jerks", .columns = 3},
         [DESIRED_STEP] = {.name = "TimeSteps", .columns = 1},
         [GUIDE] = {.name = "Guides", .columns = GUIDE_VALUES, .is_optional = true},
         [PAST] = {.name = "LastSteps", .columns = PAST_VALUES, .is_optional = true},
         [NEGLECT] = {.name = "Neglect", .columns = NEGLECT_VALUES, .is_optional = true},
         [PARTNER] = {.name = "Partners", .columns = 1, .is_integer = true, .is_optional = true}},
    .carried_values = carried_values,
    .set_carried = set_carried,
};
