#include "nbody/integrate/hermite.h"

#include "base/host.h"
#include "kernels/integrate/table.h"
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BODIES = 1 << 24 };

/* A round should outlast its launches, but its message has a fixed size, and so have its sums. Up
 * to four ranks share these targets; more ranks take a quarter each. */
enum { GPU_ROUND = 4096, CPU_ROUND = 256, MOST_PARTIAL_SUMS = 1 << 21 };

/* Rounds that are queued before the host looks at the clock. */
enum { LONGEST_BATCH = 32 };

/* One allocation has what a step changes: position, velocity, acceleration, jerk and wish. Then
 * comes the mass. */
enum { MOVING_VALUES = 13 };

struct Hermite {
    Runtime *runtime;
    HermiteJob job;
    HermiteClock *clock_on_host;
    HermiteCounts counts;
    double *earlier_state; /* these two are from the start of the last whole step */
    HermiteCounts earlier_counts;
    bool has_warned;
};

static const Field FIELDS[] = {
    {"BlockSteps", VALUE_INTEGER, 1, offsetof(HermiteCounts, block_steps)},
    {"BodySteps", VALUE_INTEGER, 1, offsetof(HermiteCounts, body_steps)},
    {0},
};

Status hermite_check_count(int64_t bodies)
{
    return bodies > MOST_BODIES ? bad_input("Hermite steps take at most %d bodies, not %" PRId64,
                                            MOST_BODIES, bodies)
                                : OK;
}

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

static HermiteJob plan(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    HermiteJob job = {.count = bodies,
                      .ranks = ranks,
                      .constant = gravity.constant,
                      .eta = gravity.eta,
                      .tile_count = cut_tiles(&gravity.softenings, bodies, NULL)};
    int64_t most = size_min((device == DEVICE_GPU ? GPU_ROUND : CPU_ROUND) / size_min(ranks, 4),
                            MOST_PARTIAL_SUMS / size_max(job.tile_count, 1));
    job.capacity = size_min(most, hermite_most_targets(&job));
    return job;
}

static int64_t moving_bytes(const HermiteJob *job)
{
    return BYTES_OF(double[MOVING_VALUES], job->count);
}

static int64_t state_bytes(const HermiteJob *job)
{
    return moving_bytes(job) + BYTES_OF(double, job->count);
}

static int64_t message_bytes(const HermiteJob *job)
{
    return BYTES_OF(HermiteForce, job->capacity);
}

static int64_t rounds_for_all(const HermiteJob *job)
{
    return size_divide_up(hermite_most_targets(job), job->capacity);
}

void hermite_add_needs(DeviceKind device, Gravity gravity, Needs *needs)
{
    HermiteJob job = plan(device, gravity, needs->slabs.elements, needs->slabs.ranks);
    needs->device_bytes +=
        (double)(state_bytes(&job) + moving_bytes(&job) + BYTES_OF(int32_t, job.count) +
                 BYTES_OF(HermiteTile, job.tile_count) + hermite_source_bytes(&job) +
                 BYTES_OF(HermiteTarget, hermite_most_targets(&job)) + hermite_partial_bytes(&job) +
                 job.ranks * message_bytes(&job));
}

StepCost hermite_load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    HermiteJob job = plan(device, gravity, bodies, ranks);
    return (StepCost){.work = (double)bodies * (double)hermite_most_targets(&job),
                      .mean_work = (double)bodies * (double)bodies / ranks,
                      .collectives = ranks > 1 ? (double)rounds_for_all(&job) : 0};
}

static Status upload_tiles(Runtime *runtime, const Softenings *softenings, HermiteJob *job)
{
    HermiteTile *tiles;
    TRY(ALLOCATE(tiles, job->tile_count));
    cut_tiles(softenings, job->count, tiles);
    Status status =
        runtime_upload(runtime, tiles, BYTES_OF(HermiteTile, job->tile_count), &job->tiles);
    free(tiles);
    return status;
}

Status hermite_create(Runtime *runtime, int64_t bodies, Gravity gravity, Hermite **created)
{
    TRY(ALLOCATE(*created, 1));
    Hermite *hermite = *created;
    Device *device = runtime->device;
    HermiteJob *job = &hermite->job;
    hermite->runtime = runtime;
    *job = plan(device->kind, gravity, bodies, runtime->world->size);
    job->rank = runtime->world->rank;

    TRY(runtime_allocate_zeroed(runtime, state_bytes(job), &job->position));
    job->velocity = job->position + 3 * bodies;
    job->acceleration = job->velocity + 3 * bodies;
    job->jerk = job->acceleration + 3 * bodies;
    job->wish = job->jerk + 3 * bodies;
    job->mass = job->wish + bodies;
    TRY(device_allocate(device, moving_bytes(job), &hermite->earlier_state));
    TRY(device_allocate(device, BYTES_OF(int32_t, bodies), &job->level));
    TRY(device_allocate(device, sizeof(HermiteClock), &job->clock));
    TRY(device_allocate_pinned(device, sizeof(HermiteClock), &hermite->clock_on_host));
    TRY(device_allocate(device, hermite_source_bytes(job), &job->sources));
    TRY(device_allocate(device, BYTES_OF(HermiteTarget, hermite_most_targets(job)), &job->targets));
    TRY(device_allocate(device, hermite_partial_bytes(job), &job->partial));
    TRY(runtime_allocate_zeroed(runtime, job->ranks * message_bytes(job), &job->forces));
    return upload_tiles(runtime, &gravity.softenings, job);
}

void hermite_destroy(Hermite *hermite)
{
    if (!hermite) {
        return;
    }
    const HermiteJob *job = &hermite->job;
    DEVICE_RELEASE(hermite->runtime->device, job->position, job->level, job->clock, job->tiles,
                   job->sources, job->targets, job->partial, job->forces, hermite->earlier_state);
    device_release_pinned(hermite->runtime->device, hermite->clock_on_host);
    free(hermite);
}

/* `all` is zero so far, so adding the ranks' bits gathers their slabs. */
static Status spread(Hermite *hermite, Range slab, int64_t columns, const double *own, double *all)
{
    Runtime *runtime = hermite->runtime;
    TRY(stream_copy(runtime->compute, all + columns * slab.first, own,
                    columns * BYTES_OF(double, slab.count)));
    TRY(comm_reduce(runtime->comm, runtime->compute, (int64_t *)all, columns * hermite->job.count,
                    REDUCE_SUM));
    return runtime_synchronize(runtime);
}

Status hermite_start(Hermite *hermite, const Bodies *slab)
{
    TRY(spread(hermite, slab->range, 3, slab->position, hermite->job.position));
    TRY(spread(hermite, slab->range, 3, slab->velocity, hermite->job.velocity));
    return spread(hermite, slab->range, 1, slab->mass, hermite->job.mass);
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

/* If no body changed its level. It comes from what all ranks' clocks have in common. */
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
static Status run_blocks(Hermite *hermite, double span, StopControl *stop_control)
{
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

    double start = host_seconds();
    int64_t batch = 1;
    do {
        for (int64_t round = 0; round < batch; round++) {
            TRY(queue_round(hermite));
        }
        TRY(stream_copy(compute, hermite->clock_on_host, job->clock, sizeof *clock));
        TRY(runtime_synchronize(runtime));
        warn_of_long_step(hermite, host_seconds() - start);
        batch = size_min(rounds_ahead(job, clock), LONGEST_BATCH);
        TRY(stop_control && clock->phase < HERMITE_HALTING ? stop_control_within_lap(stop_control)
                                                           : OK);
    } while (clock->phase != HERMITE_OVER && !stop_control_has_interrupted(stop_control));
    hermite->counts.block_steps += clock->block_steps;
    hermite->counts.body_steps += clock->body_steps;
    return OK;
}

Status hermite_undo(Hermite *hermite)
{
    hermite->counts = hermite->earlier_counts;
    return stream_copy(hermite->runtime->compute, hermite->job.position, hermite->earlier_state,
                       moving_bytes(&hermite->job));
}

Status hermite_step(Hermite *hermite, double dt, StopControl *stop_control, const Bodies *slab,
                    ForceOutcome *outcome)
{
    Stream *compute = hermite->runtime->compute;
    const HermiteJob *job = &hermite->job;
    const HermiteClock *clock = hermite->clock_on_host;
    hermite->earlier_counts = hermite->counts;
    TRY(stream_copy(compute, hermite->earlier_state, job->position, moving_bytes(job)));

    TRY(hermite->counts.block_steps == 0 ? run_blocks(hermite, 0, stop_control) : OK);
    TRY(stop_control_has_interrupted(stop_control) ? OK : run_blocks(hermite, dt, stop_control));
    if (stop_control_has_interrupted(stop_control)) {
        log_note(&hermite->runtime->world->log,
                 "Giving up the step under way, which the next launch takes from its start");
        *outcome = (ForceOutcome){.verdict = SCALE_FITS};
        return hermite_undo(hermite);
    }
    *outcome =
        (ForceOutcome){clock->fault ? SCALE_TOO_CLOSE : SCALE_FITS, job->count - clock->fault};

    int64_t first = 3 * slab->range.first;
    int64_t bytes = BYTES_OF(double[3], slab->range.count);
    TRY(stream_copy(compute, slab->position, job->position + first, bytes));
    TRY(stream_copy(compute, slab->velocity, job->velocity + first, bytes));
    return stream_copy(compute, slab->acceleration, job->acceleration + first, bytes);
}

HermiteCounts hermite_counts(const Hermite *hermite)
{
    return hermite->counts;
}

typedef struct {
    Array each[3];
} Arrays;

/* Their data is that of all bodies, and not yet of the slab's. */
static Arrays arrays_of(const HermiteJob *job, Range slab)
{
    return (Arrays){{
        {"Accelerations", VALUE_REAL, 3, job->count, slab, job->acceleration, true},
        {"Jerks", VALUE_REAL, 3, job->count, slab, job->jerk, true},
        {"TimeSteps", VALUE_REAL, 1, job->count, slab, job->wish, true},
    }};
}

Status hermite_save(const Hermite *hermite, Range slab, CheckpointContents *contents)
{
    Arrays arrays = arrays_of(&hermite->job, slab);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        Array array = arrays.each[a];
        array.data = (double *)array.data + array.columns * slab.first;
        TRY(checkpoint_add_array(contents, array));
    }
    contents->version = CHECKPOINT_WITH_HERMITE;
    return checkpoint_add_fields(contents, FIELDS, &hermite->counts);
}

static Status resume_through(Hermite *hermite, Range slab, Checkpoint *checkpoint, double *own)
{
    World *world = hermite->runtime->world;
    Arrays arrays = arrays_of(&hermite->job, slab);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        Array array = arrays.each[a];
        array.data = own;
        TRY(world_agree(world, checkpoint_read_array(checkpoint, array)));
        TRY(spread(hermite, slab, array.columns, own, arrays.each[a].data));
    }
    return world_agree(world, checkpoint_read_fields(checkpoint, FIELDS, &hermite->counts));
}

Status hermite_resume(Hermite *hermite, Range slab, Checkpoint *checkpoint)
{
    double *own = NULL;
    Status status = world_agree(hermite->runtime->world, ALLOCATE(own, 3 * slab.count));
    status = status ? status : resume_through(hermite, slab, checkpoint, own);
    status = runtime_drain(hermite->runtime, status);
    free(own);
    return status;
}
