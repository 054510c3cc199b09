#include "nbody/particles/sorted.h"

#include "comm/slabs.h"
#include "kernels/particles/table.h"

#include <stdlib.h>

enum { KEY_BYTES = 2 * (sizeof(uint64_t) + sizeof(int32_t)) }; /* before a sort, and after */

_Static_assert(SORT_BYTES_EACH <= sizeof(Particle), "the spare particles are the sort's scratch");

static int64_t particle_bytes(int64_t count)
{
    return BYTES_OF(Particle, count) + SORT_OWN_BYTES;
}

double swarm_bytes(CellGrid grid, double particles, double cells)
{
    int64_t point_bytes = partition_point_bytes(&(Partition){.grid = grid});
    return particles * ((double)point_bytes + 2 * sizeof(Particle) + sizeof(Force) + KEY_BYTES) +
           cells * sizeof(int32_t) + 2 * SORT_OWN_BYTES;
}

Status swarm_create(Runtime *runtime, CellGrid grid, double total_mass, int64_t own_counts,
                    Swarm *swarm)
{
    *swarm = (Swarm){.runtime = runtime,
                     .partition.grid = grid,
                     .mass_scale = total_mass > 0 ? 1 / total_mass : 1,
                     .census_count = census_bins(&grid) + 1 + own_counts};
    TRY(ALLOCATE(swarm->cuts, runtime->world->size + 1));
    return tally_create(runtime, swarm->census_count, &swarm->census);
}

void swarm_destroy(Swarm *swarm)
{
    if (!swarm->runtime) {
        return;
    }
    exchange_destroy(swarm->migration);
    DEVICE_RELEASE(swarm->runtime->device, swarm->particles.data, swarm->points.data,
                   swarm->forces.data, swarm->starts.data, swarm->spare.data, swarm->keys.data,
                   swarm->next.data);
    tally_destroy(&swarm->census);
    free(swarm->cuts);
}

/* A kernel may count up to a warp past the last particle. */
Status swarm_check_count(int64_t count)
{
    return count > INT32_MAX - 32
               ? failure("a rank would have 2^31 bodies or more; it takes more ranks")
               : OK;
}

Status swarm_replace(Swarm *swarm, int64_t count)
{
    TRY(swarm_check_count(count));
    swarm->count = count;
    return runtime_reserve(swarm->runtime, particle_bytes(count), &swarm->particles);
}

static Status advance(Swarm *swarm, ParticlesAdvance step, bool drifts)
{
    step.count = swarm->count;
    step.grid = swarm->partition.grid;
    step.particles = swarm->particles.data;
    step.census = drifts ? swarm->census.on_device : NULL;
    swarm->has_census = drifts;
    return particle_kernels(swarm->runtime->device)
        .particles_advance(swarm->runtime->compute, &step);
}

Status swarm_move(Swarm *swarm, Move move, bool drifts)
{
    ParticlesAdvance step = {.keep = move.keep,
                             .kick = move.kick * swarm->units.acceleration,
                             .drift = move.drift,
                             .forces = swarm->forces.data};
    return advance(swarm, step, drifts);
}

Status swarm_take_census(Swarm *swarm, bool *is_finite)
{
    if (!swarm->has_census) {
        TRY_COMPUTE(swarm->runtime->compute, "census", advance(swarm, (ParticlesAdvance){0}, true));
    }
    swarm->has_census = false;
    TRY(tally_collect(&swarm->census, swarm->census_count));
    *is_finite = swarm->census.all[census_bins(&swarm->partition.grid)] == 0;
    return OK;
}

void swarm_cut(Swarm *swarm, const int64_t *work_before)
{
    Slabs even = {partition_parts(&swarm->partition), 1, swarm->runtime->world->size, work_before};
    for (int rank = 0; rank < even.ranks; rank++) {
        swarm->cuts[rank + 1] = range_end(slabs_tiles(even, rank));
    }
}

/* Counts what leaves for each rank, and turns each part's count into its first place. */
static void count_leavers(const Swarm *swarm, int64_t *held, int64_t *leaving)
{
    int64_t place = 0;
    for (int rank = 0; rank < swarm->runtime->world->size; rank++) {
        for (int64_t part = swarm->cuts[rank]; part < swarm->cuts[rank + 1]; part++) {
            int64_t count = held[part];
            held[part] = place;
            place += count;
            leaving[rank] += count;
        }
    }
}

/* Deals the particles into the spare, by rank. Those that stay are copied back while the others
 * travel. */
static Status swap_particles(Swarm *swarm, const int64_t *places, const int64_t *leaving,
                             const int64_t *arriving, Transfer *transfers)
{
    Runtime *runtime = swarm->runtime;
    Stream *compute = runtime->compute;
    int own = runtime->world->rank;
    TRY(runtime_reserve(runtime, particle_bytes(swarm->count), &swarm->spare));
    int64_t place_bytes = BYTES_OF(int64_t, partition_parts(&swarm->partition));
    TRY(runtime_reserve(runtime, place_bytes, &swarm->next));
    ParticlesDeal deal = {swarm->count, swarm->partition, swarm->particles.data, swarm->next.data,
                          swarm->spare.data};
    TRY(stream_copy(compute, deal.next, places, place_bytes));
    TRY_COMPUTE(compute, "deal", particle_kernels(runtime->device).particles_deal(compute, &deal));

    int64_t count = 0;
    for (int rank = 0; rank < runtime->world->size; rank++) {
        count += arriving[rank];
    }
    TRY(swarm_replace(swarm, count));

    Particle *out = swarm->spare.data;
    Particle *in = swarm->particles.data;
    for (int rank = 0; rank < runtime->world->size; rank++) {
        transfers[2 * rank] = (Transfer){SEND, rank, out, BYTES_OF(*out, leaving[rank])};
        transfers[2 * rank + 1] = (Transfer){RECEIVE, rank, in, BYTES_OF(*in, arriving[rank])};
        out += leaving[rank];
        in += arriving[rank];
    }
    Transfer *stay = &transfers[2 * own];
    int64_t staying_bytes = stay[0].bytes;
    stay[0].bytes = stay[1].bytes = 0;
    TRY(exchange_replace(runtime->comm, "migration", transfers, 2 * runtime->world->size,
                         &swarm->migration));
    TRY(exchange_begin(swarm->migration, compute));
    TRY_COMPUTE(compute, "deal", stream_copy(compute, stay[1].data, stay[0].data, staying_bytes));
    return exchange_end(swarm->migration, compute);
}

static Status migrate(Swarm *swarm, int64_t *held)
{
    World *world = swarm->runtime->world;
    int64_t *counts = NULL;
    Transfer *transfers = NULL;
    Status status =
        status_first(ALLOCATE(counts, 2 * world->size), ALLOCATE(transfers, 2 * world->size));
    if (!status) {
        count_leavers(swarm, held, counts);
        status = world_swap_counts(world, counts, counts + world->size);
    }
    status = status ? status : swap_particles(swarm, held, counts, counts + world->size, transfers);
    free(counts);
    free(transfers);
    return status;
}

static Status sort(Swarm *swarm)
{
    Runtime *runtime = swarm->runtime;
    Stream *compute = runtime->compute;
    const Partition *partition = &swarm->partition;
    int64_t count = swarm->count;
    int64_t part_cells = partition_part_cells(partition);
    Range parts = swarm_own_parts(swarm);
    TRY(runtime_reserve(runtime, particle_bytes(count), &swarm->spare));
    TRY(runtime_reserve(runtime, count * KEY_BYTES, &swarm->keys));
    TRY(runtime_reserve(runtime, count * partition_point_bytes(partition), &swarm->points));
    TRY(runtime_reserve(runtime, BYTES_OF(Force, count), &swarm->forces));
    TRY(runtime_reserve(runtime, BYTES_OF(int32_t, parts.count * part_cells + 1), &swarm->starts));

    uint64_t *keys = swarm->keys.data;
    int32_t *order = (int32_t *)(keys + 2 * count);
    int curve_bits = partition_curve_bits(partition);
    int bits = bits_to_hold((uint64_t)(partition_parts(partition) * part_cells)) + curve_bits;
    ParticlesKey key = {count, *partition, swarm->particles.data, keys, order};
    SortKeys sorting = {count, bits, keys, order, keys + count, order + count, swarm->spare.data};
    ParticlesArrange arrange = {
        count,         *partition,    swarm->mass_scale, keys + count,
        order + count, key.particles, swarm->spare.data, swarm->points.data};
    CellsFind find = {
        count,        curve_bits,        parts.first * part_cells, parts.count * part_cells,
        keys + count, swarm->starts.data};
    TRY(span_begin(compute, SPAN_COMPUTE, "sort"));
    TRY(particle_kernels(runtime->device).particles_key(compute, &key));
    TRY(particle_kernels(runtime->device).sort_keys(compute, &sorting));
    TRY(particle_kernels(runtime->device).particles_arrange(compute, &arrange));
    TRY(particle_kernels(runtime->device).cells_find(compute, &find));

    Buffer unsorted = swarm->particles;
    swarm->particles = swarm->spare;
    swarm->spare = unsorted;
    return span_end(compute);
}

Status swarm_settle(Swarm *swarm, int64_t *held)
{
    TRY(swarm->runtime->world->size > 1 ? migrate(swarm, held) : OK);
    return sort(swarm);
}
