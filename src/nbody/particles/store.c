#include "nbody/particles/layout.h"

#include "runtime/exact.h"

#include <stdlib.h>

static void take_arrays(Memory *memory, int rank, ParticleStore *store)
{
    bodies_take_state(memory, slabs_elements(store->slabs, rank), &store->host);
    MEMORY_TAKE_IN(memory, IN_HOST, store->massive_before, store->slabs.ranks + 1);
    MEMORY_TAKE(memory, store->sums, INVARIANT_COUNT);
    counters_take(memory, size_max(SURVEY_COUNTS, CHECKSUM_WORDS), &store->levels.counts);
}

void store_count_memory(Memory *memory, const ParticleLayout *layout, StoreShape shape)
{
    take_arrays(memory, 0, &(ParticleStore){.slabs = shape.slabs});
    layout->count_memory(memory, shape);
    if (shape.has_levels) {
        double own = fmax(shape.particles, (double)slabs_elements(shape.slabs, 0).count);
        memory_reserve(memory, 2 * own, 1, &(Buffer){0}); /* the bins of all levels */
    }
}

Status store_create(Memory *memory, const ParticleLayout *layout, Slabs slabs,
                    Softenings softenings, ParticleStore *store)
{
    Runtime *runtime = memory->runtime;
    *store =
        (ParticleStore){.runtime = runtime, .memory = memory, .layout = layout, .slabs = slabs};
    store->levels.of_depth[0] = (Level){.slabs = slabs, .softenings = softenings};
    take_arrays(memory, runtime->world->rank, store);
    store->host.threads = runtime->placement.threads;
    if (layout->is_in_input_order) {
        bodies_take_forces(memory, &store->host);
        store->has_host_forces = true;
    }
    return memory_check(memory);
}

void store_destroy(ParticleStore *store)
{
    sorted_destroy(&store->sorted);
    exchange_destroy(store->levels.exchange);
    for (int depth = 0; depth < MOST_LEVELS; depth++) {
        all_to_all_free(&store->levels.of_depth[depth].plan);
    }
}

Status store_start_watch(ParticleStore *store)
{
    memory_take_zeroed(store->memory, 1, sizeof *store->watch.worst, &store->watch.worst);
    if (store->layout->take_watch) {
        store->layout->take_watch(store->memory, (double)store->host.range.count, &store->watch);
    }
    return memory_check(store->memory);
}

Status store_kick_drift(ParticleStore *store, KickDrift move, bool drifts)
{
    store->watch.last_drift = drifts ? move.drift : store->watch.last_drift;
    store_outdate(store, HOST_HAS_NOTHING);
    return store->layout->kick_drift(store, move, drifts);
}

bool store_view(const ParticleStore *store, Bodies *view)
{
    *view = store->host;
    if (store->layout->is_in_input_order) {
        view->needs_copy = true;
        view->position = store->arrays.position;
        view->velocity = store->arrays.velocity;
        view->acceleration = store->arrays.acceleration;
        view->potential = store->arrays.potential;
    }
    return store->layout->is_in_input_order;
}

Status store_upload(ParticleStore *store)
{
    World *world = store->runtime->world;
    TRY(mass_survey(world, &store->host, store->slabs.elements, store->massive_before,
                    &store->masses));
    return world_agree(world, store->layout->upload(store));
}

Status store_wait_for_readers(const ParticleStore *store)
{
    return store->readers.wait ? store->readers.wait(store->readers.context) : OK;
}

Status store_download(ParticleStore *store, HostContents wanted)
{
    if (store->on_host >= wanted) {
        return OK;
    }
    if (wanted == HOST_HAS_FORCES && !store->has_host_forces) {
        bodies_take_forces(store->memory, &store->host);
        TRY(world_agree(store->runtime->world, memory_check(store->memory)));
        store->has_host_forces = true;
    }
    TRY(store->layout->download(store, wanted));
    store->on_host = wanted;
    return OK;
}

Status store_visit_forces(ParticleStore *store, ForceVisitor *visit, void *context)
{
    TRY(store_need_device(store));
    return store->layout->visit_forces(store, visit, context);
}

BodyView store_device_view(const ParticleStore *store)
{
    return store->layout->view(store);
}

/* Ranks give zeros for the bodies of others. */
Status store_find(ParticleStore *store, const int64_t *indices, int count, BodyForce *found)
{
    memset(found, 0, (size_t)BYTES_OF(*found, count));
    TRY(store_need_device(store));
    TRY(store->layout->find(store, indices, count, found));
    return world_reduce(store->runtime->world, (int64_t *)found,
                        count * (int)(sizeof *found / sizeof(int64_t)), REDUCE_SUM);
}

Status store_need_device(ParticleStore *store)
{
    return store->layout->need_device ? store->layout->need_device(store) : OK;
}

Status store_invariants(ParticleStore *store, double totals[INVARIANT_COUNT])
{
    Runtime *runtime = store->runtime;
    Stream *compute = runtime->compute;
    ExactSum sums[INVARIANT_COUNT];
    TRY(store_need_device(store));
    TRY(stream_zero(compute, store->sums, sizeof sums));
    TRY_COMPUTE(compute, "invariants", store->layout->add_invariants(store));
    TRY(stream_copy(compute, sums, store->sums, sizeof sums));
    TRY(runtime_synchronize(runtime));
    return exact_totals(runtime->world, sums, INVARIANT_COUNT, totals);
}

Status store_checksum(ParticleStore *store, uint64_t *checksum)
{
    World *world = store->runtime->world;
    Counters *counts = &store->levels.counts;
    Memory memory = {.runtime = store->runtime};
    TRY(store_need_device(store));
    Status status = store->layout->add_checksum(store, &memory, counts->on_device);
    status = status ? status : counters_fetch(counts, store->runtime->compute, CHECKSUM_WORDS);
    status = runtime_drain(store->runtime, status);
    memory_release(&memory);
    TRY(status);
    *checksum = 0;
    for (int sum = 0; sum < CHECKSUM_SUMS; sum++) {
        *checksum += (uint64_t)counts->own[sum];
    }
    int64_t not_finite = counts->own[CHECKSUM_SUMS];
    TRY(world_reduce(world, &not_finite, 1, REDUCE_SUM));
    if (not_finite == 0) {
        return OK;
    }
    TRY(store_download(store, HOST_HAS_STATE));
    return world_agree(world, bodies_check_state(&store->host));
}

Status store_watch_report(ParticleStore *store, int64_t *worst)
{
    TRY(runtime_copy(store->runtime, worst, store->watch.worst, sizeof *worst));
    return world_reduce(store->runtime->world, worst, 1, REDUCE_MAX);
}

Status store_share_sample(const ParticleStore *store, const int64_t *indices, int count,
                          size_t item_bytes, void *items)
{
    int64_t *offsets;
    TRY(slabs_offsets(store->slabs, &offsets));
    for (int rank = 0, before = 0; rank <= store->slabs.ranks; rank++) {
        while (before < count && indices[before] < offsets[rank]) {
            before++;
        }
        offsets[rank] = before;
    }
    Status status = world_all_gather_v(store->runtime->world, items, (int64_t)item_bytes, offsets);
    free(offsets);
    return status;
}

Status store_stash(ParticleStore *store, Stash *stash)
{
    return world_agree(store->runtime->world, store->layout->stash(store, stash));
}

Status store_restore(ParticleStore *store, const Stash *stash, bool *has_forces)
{
    *has_forces = store->layout->is_in_input_order;
    store_outdate(store, HOST_HAS_NOTHING);
    return store->layout->restore(store, stash);
}

void store_drop_stash(ParticleStore *store)
{
    store->stash_place = STASH_NONE;
}
