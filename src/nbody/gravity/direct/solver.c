/* Bodies under direct gravity: each rank's run stays on its device, in the input's order. */
#include "nbody/gravity/solver.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

/* The arrays that a step changes: position, velocity and acceleration. */
enum { MOVING_ARRAYS = 3, VECTOR_BYTES = 3 * sizeof(double), DEVICE_BODY_BYTES = 11 * 8 };

typedef struct {
    DeviceBodies bodies;
    Direct *direct;
} State;

static Needs needs(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    Slabs slabs = {bodies, direct_tile(device, gravity.precision, bodies), ranks, NULL};
    double own = (double)slabs_elements(slabs, 0).count;
    return (Needs){
        .slabs = slabs,
        .device_bytes = own * DEVICE_BODY_BYTES + direct_bytes(slabs, gravity.precision),
        .host_bytes = own * MOVING_ARRAYS * VECTOR_BYTES,
    };
}

static Status load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load)
{
    *load = direct_load(needs(device, gravity, bodies, ranks).slabs, gravity.precision);
    return OK;
}

static int64_t vector_bytes(const System *system)
{
    return system->host.range.count * VECTOR_BYTES;
}

static int64_t scalar_bytes(const System *system)
{
    return vector_bytes(system) / 3;
}

static const DeviceBodies *bodies_of(const System *system)
{
    return &((const State *)system->state)->bodies;
}

static Status create(System *system)
{
    TRY(host_allocate(1, sizeof(State), &system->state));
    State *state = system->state;
    Runtime *runtime = system->runtime;
    DeviceBodies *bodies = &state->bodies;
    TRY(device_allocate(runtime->device, vector_bytes(system), &bodies->position));
    TRY(device_allocate(runtime->device, vector_bytes(system), &bodies->velocity));
    TRY(device_allocate(runtime->device, vector_bytes(system), &bodies->acceleration));
    TRY(device_allocate(runtime->device, scalar_bytes(system), &bodies->potential));
    TRY(device_allocate(runtime->device, scalar_bytes(system), &bodies->mass));
    TRY(direct_create(runtime, system->slabs, system->gravity, system->total_mass, &state->direct));

    const Bodies *host = &system->host;
    TRY(stream_copy(runtime->compute, bodies->position, host->position, vector_bytes(system)));
    TRY(stream_copy(runtime->compute, bodies->velocity, host->velocity, vector_bytes(system)));
    return stream_copy(runtime->compute, bodies->mass, host->mass, scalar_bytes(system));
}

static void destroy(System *system)
{
    State *state = system->state;
    direct_destroy(state->direct);
    const DeviceBodies *bodies = &state->bodies;
    DEVICE_RELEASE(system->runtime->device, bodies->position, bodies->velocity,
                   bodies->acceleration, bodies->potential, bodies->mass);
    free(state);
}

/* Open boundaries do not expand, so the velocity is always kept whole. */
static Status move(System *system, Move move, bool drifts)
{
    const DeviceBodies *bodies = bodies_of(system);
    ArraysKickDrift step = {system->host.range.count, move.kick,        drifts ? move.drift : 0,
                            bodies->acceleration,     bodies->velocity, bodies->position};
    return particle_kernels(system->runtime->device).kick_drift(system->runtime->compute, &step);
}

static Status add_invariants(System *system)
{
    const DeviceBodies *bodies = bodies_of(system);
    Invariants slab = {system->host.range.count,
                       system->slabs.tile,
                       bodies->position,
                       bodies->velocity,
                       bodies->mass,
                       bodies->potential,
                       system->sums};
    return particle_kernels(system->runtime->device).invariants(system->runtime->compute, &slab);
}

static Status evaluate(System *system, bool with_potential, ForceOutcome *outcome)
{
    State *state = system->state;
    return direct_evaluate(state->direct, &state->bodies, with_potential, outcome);
}

static Status download(System *system, bool with_potential)
{
    Stream *compute = system->runtime->compute;
    const DeviceBodies *device = bodies_of(system);
    Bodies *host = &system->host;
    TRY(stream_copy(compute, host->position, device->position, vector_bytes(system)));
    TRY(stream_copy(compute, host->velocity, device->velocity, vector_bytes(system)));
    TRY(stream_copy(compute, host->acceleration, device->acceleration, vector_bytes(system)));
    if (with_potential) {
        TRY(stream_copy(compute, host->potential, device->potential, scalar_bytes(system)));
    }
    return runtime_synchronize(system->runtime);
}

static Bodies view(const System *system)
{
    const DeviceBodies *device = bodies_of(system);
    Bodies view = system->host;
    view.position = device->position;
    view.velocity = device->velocity;
    view.acceleration = device->acceleration;
    view.potential = device->potential;
    return view;
}

static Status move_copy(System *system, char *copy, bool to_device)
{
    const DeviceBodies *bodies = bodies_of(system);
    double *arrays[MOVING_ARRAYS] = {bodies->position, bodies->velocity, bodies->acceleration};
    int64_t bytes = vector_bytes(system);
    Stream *compute = system->runtime->compute;
    for (int a = 0; a < MOVING_ARRAYS; a++, copy += bytes) {
        TRY(to_device ? stream_copy(compute, arrays[a], copy, bytes)
                      : stream_copy(compute, copy, arrays[a], bytes));
    }
    return runtime_synchronize(system->runtime);
}

static Status stash(System *system, void **copy)
{
    TRY(host_allocate(MOVING_ARRAYS, (size_t)vector_bytes(system), copy));
    return move_copy(system, *copy, false);
}

static Status restore(System *system, void *copy)
{
    return move_copy(system, copy, true);
}

const Method DIRECT_METHOD = {
    .needs = needs,
    .load = load,
    .create = create,
    .destroy = destroy,
    .move = move,
    .add_invariants = add_invariants,
    .evaluate = evaluate,
    .download = download,
    .view = view,
    .stash = stash,
    .restore = restore,
};
