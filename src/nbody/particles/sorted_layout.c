/* The layout of sorted.h, as the particle store calls it. */
#include "kernels/particles/table.h"
#include "nbody/particles/host_pieces.h"
#include "nbody/particles/input_order.h"
#include "nbody/particles/layout.h"

static void count_memory(Memory *memory, StoreShape shape)
{
    sorted_count_memory(memory, shape.partition, shape.particles, shape.cells);
    host_pieces_count_memory(memory, shape.particles);
    input_order_count_memory(memory, shape.partition, shape.slabs.elements, shape.particles);
}

static Status upload(ParticleStore *store)
{
    TRY(sorted_create(store->memory, store->masses.total, &store->sorted));
    memory_pin(store->memory, store->host.position);
    memory_pin(store->memory, store->host.velocity);
    return host_pieces_upload(&store->sorted, &store->host);
}

static Status transfer(ParticleStore *store, int moves)
{
    TRY(moves & (STATE_TO_HOST | FORCES_TO_HOST) ? store_wait_for_readers(store) : OK);
    return input_order_transfer(&store->sorted, moves, store->slabs.elements, &store->host, NULL);
}

static Status add_checksum(ParticleStore *store, Memory *memory, int64_t *checksum)
{
    (void)memory;
    return input_order_transfer(&store->sorted, TAKE_CHECKSUM, store->slabs.elements, &store->host,
                                checksum);
}

/* A swap leaves the forces and the indices alone, so those can still follow it. */
static Status download(ParticleStore *store, HostContents wanted)
{
    int moves = wanted == HOST_HAS_FORCES ? FORCES_TO_HOST : 0;
    if (store->on_host == HOST_HAS_NOTHING) {
        bool swaps = store->stash_place == STASH_ON_HOST;
        moves |= STATE_TO_HOST | (swaps ? STATE_TO_DEVICE : 0);
        store->stash_place = swaps ? STASH_ON_DEVICE : store->stash_place;
    }
    return transfer(store, moves);
}

static Status need_device(ParticleStore *store)
{
    if (store->stash_place != STASH_ON_DEVICE) {
        return OK;
    }
    store->stash_place = STASH_ON_HOST;
    store_outdate(store, HOST_HAS_NOTHING);
    return transfer(store, STATE_TO_HOST | STATE_TO_DEVICE);
}

static Status visit_forces(ParticleStore *store, ForceVisitor *visit, void *context)
{
    return host_pieces_visit(&store->sorted, visit, context);
}

static BodyView view(const ParticleStore *store)
{
    const Particle *first = store->sorted.particles.data;
    int stride = sizeof(Particle) / sizeof(double);
    return (BodyView){
        store->sorted.count, first->position, stride, &first->mass, stride, &first->index, 0};
}

static Status queue_find(ParticleStore *store, Memory *memory, const int64_t *indices, int count,
                         BodyForce *found)
{
    Stream *compute = store->runtime->compute;
    ParticlesFind job = {sorted_with_forces(&store->sorted, (ParticlesAdvance){0}), count, NULL,
                         NULL};
    int64_t *listed = NULL;
    MEMORY_TAKE(memory, listed, count);
    memory_take_zeroed(memory, count, sizeof *found, &job.found);
    TRY(memory_check(memory));
    job.indices = listed;
    TRY(stream_copy(compute, listed, indices, BYTES_OF(*indices, count)));
    TRY_COMPUTE(compute, "find",
                particle_kernels(store->runtime->device).particles_find(compute, &job));
    TRY(runtime_synchronize(store->runtime));
    return stream_copy(compute, found, job.found, BYTES_OF(*found, count));
}

static Status find(ParticleStore *store, const int64_t *indices, int count, BodyForce *found)
{
    Memory memory = {.runtime = store->runtime};
    Status status =
        runtime_drain(store->runtime, queue_find(store, &memory, indices, count, found));
    memory_release(&memory);
    return world_agree(store->runtime->world, status);
}

static ParticlesAdvance move_of(const ParticleStore *store, KickDrift move)
{
    return (ParticlesAdvance){.keep = move.keep,
                              .kick = move.kick,
                              .drift = move.drift,
                              .field = store->field,
                              .squared_step = 2 * move.kick * store->watch.last_drift,
                              .softenings = store_active(store)->softenings,
                              .worst = store->watch.worst};
}

static Status kick_drift(ParticleStore *store, KickDrift move, bool drifts)
{
    return sorted_kick_drift(&store->sorted, move_of(store, move), drifts);
}

static ParticlesDemand demand_job(const ParticleStore *store, const StepCriterion *criterion,
                                  KickDrift move)
{
    return (ParticlesDemand){.move = sorted_with_forces(&store->sorted, move_of(store, move)),
                             .criterion = *criterion,
                             .pulls = store->sorted.short_range_pulls,
                             .counts = store->levels.counts.on_device,
                             .bins = store_active(store)->bins.data};
}

static Status survey(ParticleStore *store, const StepCriterion *criterion, int64_t *centres)
{
    ParticlesDemand job = demand_job(store, criterion, (KickDrift){0});
    job.lists_centres = centres != NULL;
    job.counts = centres ? centres : job.counts;
    return particle_kernels(store->runtime->device).particles_survey(store->runtime->compute, &job);
}

/* The points are of no further use, and make room for the list of misplaced particles. */
static Status descend(ParticleStore *store, Descent descent, Level *next)
{
    SortedParticles *sorted = &store->sorted;
    Stream *compute = store->runtime->compute;
    ParticlesDemand job = demand_job(store, &descent.demands->criterion, descent.move);
    job.fast_bin = descent.fast_bin;
    job.slow = sorted->count - descent.demands->own_from[descent.fast_bin];
    job.misplaced = sorted->points.data;
    TRY_COMPUTE(compute, "kick and drift",
                particle_kernels(store->runtime->device).particles_split(compute, &job));
    TRY(stream_zero(compute, job.counts, BYTES_OF(int64_t, 2)));
    next->parked = sorted->parked + job.slow;
    return sorted_park(sorted, next->parked);
}

static Status ascend(ParticleStore *store, Level *left)
{
    (void)left;
    return sorted_park(&store->sorted, store_active(store)->parked);
}

static Status add_invariants(ParticleStore *store)
{
    const SortedParticles *sorted = &store->sorted;
    const Partition *partition = &sorted->partition;
    int side = partition_is_periodic(partition) ? partition->grid.width : 1;
    ParticlesInvariants slab = {.count = sorted->count,
                                .columns = sorted_own_cells(sorted).count / side,
                                .side = side,
                                .starts = sorted->starts.data,
                                .particles = sorted->particles.data,
                                .forces = sorted->forces.data,
                                .potential_unit = sorted->units.potential,
                                .sums = store->sums,
                                .field = store->field};
    return particle_kernels(store->runtime->device)
        .particles_invariants(store->runtime->compute, &slab);
}

/* Neither the host nor the device has room for a second state. */
static Status stash(ParticleStore *store, Stash *copy)
{
    (void)copy;
    TRY(store_download(store, HOST_HAS_STATE));
    store->stash_place = STASH_ON_HOST;
    return OK;
}

static Status restore(ParticleStore *store, const Stash *copy)
{
    (void)copy;
    bool is_back = store->stash_place == STASH_ON_DEVICE;
    store->stash_place = STASH_NONE;
    store->sorted.has_histogram = false;
    return is_back ? OK : transfer(store, STATE_TO_DEVICE);
}

const ParticleLayout SORTED_LAYOUT = {
    .count_memory = count_memory,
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
    .need_device = need_device,
    .survey = survey,
    .descend = descend,
    .ascend = ascend,
};
