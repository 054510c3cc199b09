/* Direct summation on slabs. The forces are a function of the positions and masses alone: nothing
 * is carried from one evaluation to the next, and the number of ranks does not change a bit.
 *
 * Where many bodies are massless, a one-sided sum over the others takes the ring's place. In
 * single precision, one over the dominant bodies follows a ring in which they have no mass. */
#include "kernels/direct/table.h"
#include "nbody/gravity/direct/one_sided.h"
#include "nbody/gravity/direct/pipeline.h"
#include "nbody/gravity/direct/sum_scale.h"
#include "nbody/gravity/gravity.h"

#include <float.h>
#include <stdlib.h>

typedef struct {
    Runtime *runtime;
    int64_t planned_changes; /* the store's count of them, when these slabs were active */
    Slabs slabs;
    Gravity gravity;
    bool has_ring;
    bool has_one_sided;
    OneSided one_sided;

    double ring_mass;
    double mass_scale;
    double mass_limit; /* the ring's sources are lighter */
    RingPipeline ring;
    int64_t *sample;
    Frame *frame;
    DirectReport *report;
    DirectReport *report_on_host;
} Direct;

static StoreShape shape_of(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    return (StoreShape){
        .slabs = {bodies, direct_tile(device, gravity.precision, bodies), ranks, NULL},
        .device = device};
}

static void take_arrays(Memory *memory, Direct *direct)
{
    MEMORY_TAKE(memory, direct->sample, 3 * FRAME_SAMPLE);
    MEMORY_TAKE(memory, direct->frame, 1);
    memory_take_zeroed(memory, 1, sizeof(DirectReport), &direct->report);
    MEMORY_TAKE_IN(memory, IN_PINNED, direct->report_on_host, 1);
}

static void count_memory(Memory *memory, Gravity gravity, StoreShape shape)
{
    pipeline_count_memory(memory, shape.slabs, gravity.precision, shape.device);
    take_arrays(memory, &(Direct){0});
}

static Status step_cost(Gravity gravity, StoreShape shape, StepCost *cost)
{
    *cost = pipeline_step_cost(shape.slabs, gravity.precision, shape.device);
    return OK;
}

static Status create_ring(Direct *direct, Memory *memory, double mass, double mass_limit)
{
    direct->has_ring = true;
    direct->mass_limit = mass_limit;
    direct->ring_mass = mass;
    take_arrays(memory, direct);
    return memory_check(memory);
}

/* Collective. The active bodies are taken to have their share of the mass. */
static Status follow_active(Direct *direct, ParticleStore *store)
{
    if (direct->planned_changes == store->levels.changes) {
        return OK;
    }
    const Level *active = store_active(store);
    double mass =
        direct->ring_mass * ((double)active->slabs.elements / (double)store->slabs.elements);
    direct->planned_changes = store->levels.changes;
    direct->slabs = active->slabs;
    direct->mass_scale = ldexp(1, isnormal(mass) ? -exponent_of(mass) : 0);
    TRY(direct->has_one_sided ? one_sided_plan(store, &direct->one_sided) : OK);
    return direct->has_ring ? pipeline_plan(store->memory, active->slabs, direct->gravity.precision,
                                            active->softenings, &direct->ring)
                            : OK;
}

/* The ring takes each pair once, and in single precision at up to four times the rate. But without
 * softening it cannot take two massless bodies at one point. */
static bool prefers_one_sided(Gravity gravity, int64_t bodies, const MassSurvey *masses)
{
    int64_t break_even = bodies / (gravity.precision == PRECISION_SINGLE ? 8 : 2);
    return masses->massive <= size_max(break_even, masses->dominant) ||
           (masses->massive < bodies && gravity.softening == 0);
}

static Status create(ParticleStore *store, Gravity gravity, void **self)
{
    const MassSurvey *masses = &store->masses;
    TRY(world_agree(store->runtime->world, host_allocate(1, sizeof(Direct), self)));
    Direct *direct = *self;
    *direct = (Direct){.runtime = store->runtime, .planned_changes = -1, .gravity = gravity};
    if (prefers_one_sided(gravity, store->slabs.elements, masses)) {
        direct->has_one_sided = true;
        return one_sided_create(store, DBL_TRUE_MIN, &direct->one_sided);
    }
    if (masses->dominant > 0 && gravity.precision == PRECISION_SINGLE) {
        direct->has_one_sided = true;
        TRY(one_sided_create(store, masses->least_dominant, &direct->one_sided));
        return create_ring(direct, store->memory, masses->other_mass, masses->least_dominant);
    }
    return create_ring(direct, store->memory, masses->total, INFINITY);
}

static void destroy(void *self)
{
    Direct *direct = self;
    pipeline_destroy(&direct->ring);
    free(direct);
}

static Range own_bodies(const Direct *direct)
{
    return slabs_elements(direct->slabs, direct->runtime->world->rank);
}

static Status pack(Direct *direct, const DirectLayout *layout, const ParticleArrays *bodies)
{
    Runtime *runtime = direct->runtime;
    Stream *compute = runtime->compute;
    FrameSample sample = {own_bodies(direct), direct->slabs.elements, bodies->position,
                          direct->sample};
    FrameFit fit = {direct->slabs.elements, direct->gravity.softening, layout->precision,
                    direct->sample, direct->frame};
    DirectPack tiles = {
        *layout,       own_bodies(direct).count, direct->mass_scale, bodies->position, bodies->mass,
        direct->frame, direct->ring.own,         direct->mass_limit};

    TRY_COMPUTE(compute, "sample", direct_kernels(runtime->device).frame_sample(compute, &sample));
    /* Ranks give zeros for the bodies of others. At 744 bytes only latency counts, and an
     * all-reduce is a single NCCL collective, which an all-gather-v is not. */
    TRY(comm_reduce(runtime->comm, compute, direct->sample, (int64_t)3 * FRAME_SAMPLE, REDUCE_SUM));
    TRY(span_begin(compute, SPAN_COMPUTE, "pack"));
    TRY(direct_kernels(runtime->device).frame_fit(compute, &fit));
    TRY(direct_kernels(runtime->device).direct_pack(compute, &tiles));
    return span_end(compute);
}

/* Leaves all ranks' report on the host, and no overflow on the device. */
static Status attempt(Direct *direct, const DirectLayout *layout, const ParticleArrays *bodies)
{
    Runtime *runtime = direct->runtime;
    Stream *compute = runtime->compute;
    DirectUnpack unpack = {
        .layout = *layout,
        .slab = own_bodies(direct),
        .bodies = direct->slabs.elements,
        .gravity = direct->gravity.constant / direct->mass_scale,
        .frame = direct->frame,
        .sums = direct->ring.own.sums,
        .acceleration = bodies->acceleration,
        .potential = bodies->potential,
        .report = direct->report,
    };

    TRY(pack(direct, layout, bodies));
    TRY(pipeline_run(&direct->ring, layout, direct->frame, direct->report->overflow));
    TRY_COMPUTE(compute, "unpack", direct_kernels(runtime->device).direct_unpack(compute, &unpack));
    TRY(comm_reduce(runtime->comm, compute, (int64_t *)direct->report,
                    sizeof(DirectReport) / sizeof(int64_t), REDUCE_MAX));
    TRY(stream_copy(compute, direct->report_on_host, direct->report, sizeof(DirectReport)));
    TRY(runtime_synchronize(runtime));

    const int64_t *overflow = direct->report_on_host->overflow;
    bool overflowed = overflow[SUM_ACCELERATION] || overflow[SUM_POTENTIAL];
    return overflowed ? stream_zero(compute, direct->report, sizeof(DirectReport)) : OK;
}

static Status evaluate_ring(Direct *direct, ParticleStore *store, Gravity gravity,
                            bool with_potential, ForceOutcome *outcome)
{
    Slabs slabs = direct->slabs;
    DirectLayout layout = pipeline_layout(slabs, gravity.precision, with_potential);
    SumScale scale = sum_scale_start(gravity.precision, slabs.elements, slabs_tile_count(slabs));
    ScaleVerdict verdict;
    do {
        sum_scale_apply(&scale, &layout);
        TRY(attempt(direct, &layout, &store_active(store)->arrays));
        verdict = sum_scale_judge(&scale, direct->report_on_host);
    } while (verdict == SCALE_CHANGED);
    *outcome = (ForceOutcome){verdict == SCALE_FITS        ? FORCES_GOOD
                              : verdict == SCALE_TOO_CLOSE ? FORCES_TOO_CLOSE
                                                           : FORCES_TOO_FAINT,
                              scale.culprit};
    return OK;
}

static Status evaluate(void *self, ParticleStore *store, Gravity gravity, bool with_potential,
                       ForceOutcome *outcome)
{
    Direct *direct = self;
    *outcome = (ForceOutcome){FORCES_GOOD, -1};
    TRY(follow_active(direct, store));
    TRY(direct->has_ring ? evaluate_ring(direct, store, gravity, with_potential, outcome) : OK);
    if (store->levels.depth > 0 && outcome->verdict == FORCES_TOO_FAINT) {
        outcome->verdict = FORCES_GOOD; /* beside the forces among all bodies, these are nothing */
    }
    if (!direct->has_one_sided || outcome->verdict != FORCES_GOOD) {
        return OK;
    }
    return one_sided_evaluate(&direct->one_sided, store, gravity, with_potential, direct->has_ring,
                              outcome);
}

static double seconds(const ParticleStore *store, Gravity gravity, int64_t active)
{
    bool on_gpu = store->runtime->device->kind == DEVICE_GPU;
    double ring = gravity.precision == PRECISION_SINGLE ? 1 : 3;
    double one_sided = 8 * (double)store->masses.massive / (double)active;
    double pairs = (double)active * (double)active * fmin(ring, one_sided);
    return on_gpu ? 8e-5 + 3.2e-13 * pairs : 2e-5 + 3e-8 * (double)active + 2e-10 * pairs;
}

const GravitySolver DIRECT_SOLVER = {
    .layout = &ARRAY_LAYOUT,
    .shape = shape_of,
    .evaluate = evaluate,
    .create = create,
    .destroy = destroy,
    .count_memory = count_memory,
    .step_cost = step_cost,
    .seconds = seconds,
};
