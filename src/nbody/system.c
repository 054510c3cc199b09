#include "nbody/system.h"

#include "comm/exact.h"
#include "nbody/collision.h"

#include <stdlib.h>

/* The arrays that a step changes: position, velocity and acceleration. */
enum { MOVING_ARRAYS = 3, VECTOR_BYTES = 3 * sizeof(double), DEVICE_BODY_BYTES = 11 * 8 };

Needs system_needs(DeviceKind device, Precision precision, int64_t bodies, int ranks)
{
    Slabs slabs = {bodies, direct_tile(device, precision, bodies), ranks, NULL};
    double own = (double)slabs_elements(slabs, 0).count;
    return (Needs){
        .slabs = slabs,
        .elements = "bodies",
        .grid_columns = 1,
        .device_bytes = own * DEVICE_BODY_BYTES + direct_bytes(slabs, precision),
        .host_bytes = own * (BODY_HOST_BYTES + MOVING_ARRAYS * VECTOR_BYTES),
    };
}

static int64_t vector_bytes(const System *system)
{
    return system->host.range.count * VECTOR_BYTES;
}

static int64_t scalar_bytes(const System *system)
{
    return vector_bytes(system) / 3;
}

Status system_create(Runtime *runtime, int64_t bodies, Gravity gravity, System *system)
{
    Device *device = runtime->device;
    Needs needs = system_needs(device->kind, gravity.precision, bodies, runtime->world->size);
    *system = (System){.runtime = runtime, .slabs = needs.slabs, .gravity = gravity};

    TRY(bodies_allocate(slabs_elements(system->slabs, runtime->world->rank), &system->host));
    TRY(device_allocate(device, vector_bytes(system), &system->device.position));
    TRY(device_allocate(device, vector_bytes(system), &system->device.velocity));
    TRY(device_allocate(device, vector_bytes(system), &system->device.acceleration));
    TRY(device_allocate(device, scalar_bytes(system), &system->device.potential));
    TRY(device_allocate(device, scalar_bytes(system), &system->device.mass));
    return device_allocate(device, sizeof(ExactSum[INVARIANT_COUNT]), &system->sums);
}

void system_destroy(System *system)
{
    if (!system->runtime) {
        return;
    }
    direct_destroy(system->direct);
    const DeviceBodies *bodies = &system->device;
    void *buffers[] = {bodies->position,  bodies->velocity, bodies->acceleration,
                       bodies->potential, bodies->mass,     system->sums};
    for (int b = 0; b < COUNT_OF(buffers); b++) {
        device_release(system->runtime->device, buffers[b]);
    }
    bodies_free(&system->host);
    *system = (System){0};
}

static Status copy_to_host(System *system, bool with_potential)
{
    Stream *compute = system->runtime->compute;
    const DeviceBodies *device = &system->device;
    Bodies *host = &system->host;
    TRY(stream_copy(compute, host->position, device->position, vector_bytes(system)));
    TRY(stream_copy(compute, host->velocity, device->velocity, vector_bytes(system)));
    TRY(stream_copy(compute, host->acceleration, device->acceleration, vector_bytes(system)));
    if (with_potential) {
        TRY(stream_copy(compute, host->potential, device->potential, scalar_bytes(system)));
    }
    return runtime_synchronize(system->runtime);
}

static Status evaluate(System *system, bool with_potential, ExitCode if_impossible)
{
    DirectOutcome outcome;
    TRY(direct_evaluate(system->direct, &system->device, with_potential, &outcome));
    system->has_potential = with_potential;
    if (outcome.verdict == SCALE_FITS) {
        return OK;
    }
    World *world = system->runtime->world;
    TRY(copy_to_host(system, false));
    return world_agree(
        world, collision_explain(world, &system->host, system->gravity, outcome, if_impossible));
}

Status system_need_potential(System *system)
{
    return system->has_potential ? OK : evaluate(system, true, EXIT_FAILED);
}

Status system_start(System *system)
{
    Runtime *runtime = system->runtime;
    const Bodies *host = &system->host;
    ExactSum mass = {0};
    for (int64_t i = 0; i < host->range.count; i++) {
        exact_sum_add(&mass, host->mass[i]);
    }
    TRY(exact_totals(runtime->world, &mass, 1, &system->total_mass));
    TRY(world_agree(runtime->world, direct_create(runtime, system->slabs, system->gravity,
                                                  system->total_mass, &system->direct)));

    Stream *compute = runtime->compute;
    TRY(stream_copy(compute, system->device.position, host->position, vector_bytes(system)));
    TRY(stream_copy(compute, system->device.velocity, host->velocity, vector_bytes(system)));
    TRY(stream_copy(compute, system->device.mass, host->mass, scalar_bytes(system)));
    return evaluate(system, true, EXIT_BAD_INPUT);
}

Status system_step(System *system, double dt, bool with_potential)
{
    Runtime *runtime = system->runtime;
    Stream *compute = runtime->compute;
    const DeviceBodies *bodies = &system->device;
    Leapfrog step = {system->host.range.count, dt / 2,           dt,
                     bodies->acceleration,     bodies->velocity, bodies->position};

    TRY_COMPUTE(compute, "kick and drift", runtime->kernels.leapfrog(compute, &step));
    TRY(evaluate(system, with_potential, EXIT_FAILED));
    step.drift = 0;
    TRY_COMPUTE(compute, "kick", runtime->kernels.leapfrog(compute, &step));
    return OK;
}

Status system_measure(System *system, double invariants[INVARIANT_COUNT])
{
    TRY(system_need_potential(system));
    Runtime *runtime = system->runtime;
    Stream *compute = runtime->compute;
    const DeviceBodies *bodies = &system->device;
    Invariants slab = {system->host.range.count,
                       system->slabs.tile,
                       bodies->position,
                       bodies->velocity,
                       bodies->mass,
                       bodies->potential,
                       system->sums};
    ExactSum sums[INVARIANT_COUNT];

    TRY(stream_zero(compute, system->sums, sizeof sums));
    TRY_COMPUTE(compute, "invariants", runtime->kernels.invariants(compute, &slab));
    TRY(stream_copy(compute, sums, system->sums, sizeof sums));
    TRY(runtime_synchronize(runtime));
    return exact_totals(runtime->world, sums, INVARIANT_COUNT, invariants);
}

Status system_download(System *system, bool with_potential)
{
    if (with_potential) {
        TRY(system_need_potential(system));
    }
    return copy_to_host(system, with_potential);
}

Bodies system_view(const System *system)
{
    Bodies view = system->host;
    view.position = system->device.position;
    view.velocity = system->device.velocity;
    view.acceleration = system->device.acceleration;
    view.potential = system->device.potential;
    return view;
}

Status system_checksum(System *system, uint64_t *checksum)
{
    TRY(copy_to_host(system, false));
    *checksum = bodies_checksum(&system->host);
    return world_agree(system->runtime->world, bodies_check_state(&system->host));
}

static Status move_copy(System *system, char *copy, bool to_device)
{
    const DeviceBodies *bodies = &system->device;
    double *arrays[MOVING_ARRAYS] = {bodies->position, bodies->velocity, bodies->acceleration};
    int64_t bytes = vector_bytes(system);
    Stream *compute = system->runtime->compute;
    for (int a = 0; a < MOVING_ARRAYS; a++, copy += bytes) {
        TRY(to_device ? stream_copy(compute, arrays[a], copy, bytes)
                      : stream_copy(compute, copy, arrays[a], bytes));
    }
    return runtime_synchronize(system->runtime);
}

static Status step_aside(System *system, double dt, char *copy, Status (*visit)(void *context),
                         void *context)
{
    TRY(move_copy(system, copy, false));
    TRY(system_step(system, dt, true));
    TRY(visit(context));
    system->has_potential = false;
    return move_copy(system, copy, true);
}

Status system_look_ahead(System *system, double dt, Status (*visit)(void *context), void *context)
{
    char *copy = NULL;
    Status status =
        world_agree(system->runtime->world, ALLOCATE(copy, MOVING_ARRAYS * vector_bytes(system)));
    if (!status) {
        status = runtime_drain(system->runtime, step_aside(system, dt, copy, visit, context));
    }
    free(copy);
    return status;
}
