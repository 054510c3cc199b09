/* The layout in which each rank's run of bodies stays on its device, in the input's order. */
#include "kernels/particles/step_watch.h"
#include "kernels/particles/table.h"
#include "nbody/particles/array_levels.h"
#include "nbody/particles/layout.h"

/* The arrays that a step changes: position, velocity and acceleration. */
enum { MOVING_ARRAYS = 3, VECTOR_BYTES = 3 * sizeof(double) };

static void take_arrays(Memory *memory, double count, ParticleArrays *arrays)
{
    MEMORY_TAKE(memory, arrays->position, 3 * count);
    MEMORY_TAKE(memory, arrays->velocity, 3 * count);
    MEMORY_TAKE(memory, arrays->acceleration, 3 * count);
    memory_take_zeroed(memory, count, sizeof(double), &arrays->potential);
    MEMORY_TAKE(memory, arrays->mass, count);
}

static void take_watch(Memory *memory, double count, StepWatch *watch)
{
    MEMORY_TAKE(memory, watch->earlier_acceleration, 3 * count);
}

static void take_stash(Memory *memory, double count, Stash *copy)
{
    memory_take_in(memory, IN_HOST, MOVING_ARRAYS * count, VECTOR_BYTES, &copy->state);
}

static void count_memory(Memory *memory, StoreShape shape)
{
    double own = (double)slabs_elements(shape.slabs, 0).count;
    take_arrays(memory, own, &(ParticleArrays){0});
    take_stash(memory, own, &(Stash){0});
    if (shape.is_watched) {
        take_watch(memory, own, &(StepWatch){0});
    }
    if (shape.has_levels) {
        array_levels_count_memory(memory, own);
    }
}

static int64_t vector_bytes(const ParticleStore *store)
{
    return store->host.range.count * VECTOR_BYTES;
}

static int64_t scalar_bytes(const ParticleStore *store)
{
    return vector_bytes(store) / 3;
}

static Status upload(ParticleStore *store)
{
    Stream *compute = store->runtime->compute;
    const Bodies *host = &store->host;
    ParticleArrays *arrays = &store->arrays;
    take_arrays(store->memory, (double)host->range.count, arrays);
    TRY(memory_check(store->memory));
    store->levels.of_depth[0].arrays = *arrays;
    TRY(stream_copy(compute, arrays->position, host->position, vector_bytes(store)));
    TRY(stream_copy(compute, arrays->velocity, host->velocity, vector_bytes(store)));
    return stream_copy(compute, arrays->mass, host->mass, scalar_bytes(store));
}

static Status download(ParticleStore *store, HostContents wanted)
{
    Stream *compute = store->runtime->compute;
    const ParticleArrays *arrays = &store->arrays;
    Bodies *host = &store->host;
    TRY(stream_copy(compute, host->position, arrays->position, vector_bytes(store)));
    TRY(stream_copy(compute, host->velocity, arrays->velocity, vector_bytes(store)));
    if (wanted == HOST_HAS_FORCES) {
        TRY(stream_copy(compute, host->acceleration, arrays->acceleration, vector_bytes(store)));
        TRY(stream_copy(compute, host->potential, arrays->potential, scalar_bytes(store)));
    }
    return runtime_synchronize(store->runtime);
}

static BodyForce force_on_host(const Bodies *host, int64_t i)
{
    BodyForce body = {
        .index = host->range.first + i, .potential = host->potential[i], .mass = host->mass[i]};
    memcpy(body.position, &host->position[3 * i], sizeof body.position);
    memcpy(body.acceleration, &host->acceleration[3 * i], sizeof body.acceleration);
    return body;
}

static Status visit_forces(ParticleStore *store, ForceVisitor *visit, void *context)
{
    TRY(store_download(store, HOST_HAS_FORCES));
    for (int64_t i = 0; i < store->host.range.count; i++) {
        BodyForce body = force_on_host(&store->host, i);
        visit(context, &body);
    }
    return OK;
}

static BodyView view(const ParticleStore *store)
{
    Range own = store->host.range;
    return (BodyView){own.count, store->arrays.position, 3, store->arrays.mass, 1, NULL, own.first};
}

static Status find(ParticleStore *store, const int64_t *indices, int count, BodyForce *found)
{
    const Bodies *host = &store->host;
    TRY(store_download(store, HOST_HAS_FORCES));
    for (int k = 0; k < count; k++) {
        if (range_holds(host->range, indices[k])) {
            found[k] = force_on_host(host, indices[k] - host->range.first);
        }
    }
    return OK;
}

/* This layout serves open boundaries, which do not expand, so `keep` is always 1. */
static Status kick_drift(ParticleStore *store, KickDrift move, bool drifts)
{
    const StepWatch *watch = &store->watch;
    /* A change of force is harmless if it moves a body by only a tenth of the softening in a step,
     * as when bodies that sample a smooth system pass each other. */
    double harmless = 0.1 * watch->least_softening / fabs(2 * move.kick * watch->last_drift);
    ArraysKickDrift step = array_move(store, (KickDrift){1, move.kick, drifts ? move.drift : 0});
    step.earlier = watch->earlier_acceleration;
    step.least_acceleration = fmax(watch->least_acceleration, harmless / WATCHED_ANGLE);
    step.worst = watch->worst;
    return particle_kernels(store->runtime->device).kick_drift(store->runtime->compute, &step);
}

static Status add_invariants(ParticleStore *store)
{
    const ParticleArrays *arrays = &store->arrays;
    Invariants slab = {store->host.range.count,
                       store->slabs.tile,
                       arrays->position,
                       arrays->velocity,
                       arrays->mass,
                       arrays->potential,
                       store->sums,
                       store->field};
    return particle_kernels(store->runtime->device).invariants(store->runtime->compute, &slab);
}

/* The ids visit the device a piece at a time. */
static Status add_checksum(ParticleStore *store, Memory *memory, int64_t *checksum)
{
    Stream *compute = store->runtime->compute;
    const ParticleArrays *arrays = &store->arrays;
    Range own = store->host.range;
    int64_t size = size_divide_up(own.count, 32);
    uint64_t *id = NULL;
    MEMORY_TAKE(memory, id, size);
    TRY(world_agree(store->runtime->world, memory_check(memory)));
    for (int64_t i = 0; i < own.count; i += size) {
        ArraysChecksum job = {{own.first + i, size_min(size, own.count - i)},
                              arrays->position + 3 * i,
                              arrays->velocity + 3 * i,
                              arrays->mass + i,
                              id,
                              checksum};
        TRY(stream_copy(compute, id, store->host.id + i, BYTES_OF(*id, job.bodies.count)));
        TRY_COMPUTE(compute, "checksum",
                    particle_kernels(store->runtime->device).arrays_checksum(compute, &job));
    }
    return OK;
}

static Status copy_moving_arrays(ParticleStore *store, char *copy, bool to_device)
{
    double *arrays[MOVING_ARRAYS] = {store->arrays.position, store->arrays.velocity,
                                     store->arrays.acceleration};
    int64_t bytes = vector_bytes(store);
    Stream *compute = store->runtime->compute;
    for (int a = 0; a < MOVING_ARRAYS; a++, copy += bytes) {
        TRY(to_device ? stream_copy(compute, arrays[a], copy, bytes)
                      : stream_copy(compute, copy, arrays[a], bytes));
    }
    return runtime_synchronize(store->runtime);
}

static Status stash(ParticleStore *store, Stash *copy)
{
    take_stash(&copy->memory, (double)store->host.range.count, copy);
    TRY(memory_check(&copy->memory));
    return copy_moving_arrays(store, copy->state, false);
}

static Status restore(ParticleStore *store, const Stash *copy)
{
    return copy_moving_arrays(store, copy->state, true);
}

const ParticleLayout ARRAY_LAYOUT = {
    .is_in_input_order = true,
    .count_memory = count_memory,
    .take_watch = take_watch,
    .upload = upload,
    .download = download,
    .visit_forces = visit_forces,
    .view = view,
    .find = find,
    .kick_drift = kick_drift,
    .add_invariants = add_invariants,
    .add_checksum = add_checksum,
    .stash = stash,
    .restore = restore,
    .survey = array_survey,
    .descend = array_descend,
    .ascend = array_ascend,
};
