#include "nbody/gravity/direct/pipeline.h"

#include "kernels/direct/table.h"
#include "nbody/gravity/direct/ring.h"

#include <stdlib.h>

enum { REMOTE_BUFFERS = 2 };

DirectLayout pipeline_layout(Slabs slabs, Precision precision, bool with_potential)
{
    return (DirectLayout){
        .precision = precision, .tile = slabs.tile, .components = 3 + with_potential};
}

static TileRun reserve_run(Memory *memory, const DirectLayout *layout, Range tiles,
                           Buffer buffers[2])
{
    memory_reserve_exactly(memory, (double)tiles.count, (size_t)direct_body_bytes(layout),
                           &buffers[0]);
    memory_reserve_exactly(memory, (double)tiles.count, (size_t)direct_sum_bytes(layout),
                           &buffers[1]);
    return (TileRun){tiles, buffers[0].data, buffers[1].data};
}

static void describe(Slabs slabs, DeviceKind device, RingPipeline *ring)
{
    ring->slabs = slabs;
    ring->visits = ring_visits(slabs.ranks);
    ring->batch = ring_batch(slabs, device);
}

static void reserve_arrays(Memory *memory, int rank, Precision precision, RingPipeline *ring)
{
    DirectLayout layout = pipeline_layout(ring->slabs, precision, true);
    int64_t most = ring_most_remote_tiles(ring->slabs);
    int64_t places = size_min(REMOTE_BUFFERS * ring->batch, ring->visits);
    ring->own = reserve_run(memory, &layout, slabs_tiles(ring->slabs, rank), ring->buffers);
    ring->remote = reserve_run(memory, &layout, (Range){0, places * most}, ring->buffers + 2);
    memory_reserve_exactly(memory, (double)(ring->batch * most), (size_t)direct_sum_bytes(&layout),
                           &ring->buffers[4]);
    ring->returned = ring->buffers[4].data;
}

void pipeline_count_memory(Memory *counter, Slabs slabs, Precision precision, DeviceKind device)
{
    RingPipeline ring = {0};
    describe(slabs, device, &ring);
    reserve_arrays(counter, 0, precision, &ring);
}

static double pairs_within(int64_t tiles)
{
    return (double)tiles * (double)(tiles + 1) / 2;
}

/* Rank 0 has the most tiles, and is visited by those with the most. */
StepCost pipeline_step_cost(Slabs slabs, Precision precision, DeviceKind device)
{
    DirectLayout layout = pipeline_layout(slabs, precision, false);
    double body_bytes = (double)direct_body_bytes(&layout);
    double sum_bytes = (double)direct_sum_bytes(&layout);
    double tile_pairs = (double)slabs.tile * (double)slabs.tile;
    StepCost cost = {.work = tile_pairs * pairs_within(slabs_tiles(slabs, 0).count),
                     .mean_work = tile_pairs * pairs_within(slabs_tile_count(slabs)) / slabs.ranks,
                     .collectives = slabs.ranks > 1 ? 2 : 0};
    double sent = 0;
    double received = 0;
    int batch = ring_batch(slabs, device);
    double uncovering = 0; /* batch 0 has no exchange beside it */
    for (int number = 0; number < ring_visits(slabs.ranks); number++) {
        Visit visit = ring_visit(slabs, 0, number);
        double remote = (double)visit.remote.count;
        double away = (double)visit.away.count;
        double pairs = tile_pairs * (double)visit.local.count * remote;
        cost.work += pairs;
        uncovering += number < batch ? pairs : 0;
        cost.messages += (away > 0) + (remote > 0);
        sent += away * body_bytes + remote * sum_bytes;
        received += remote * body_bytes + away * sum_bytes;
    }
    cost.covering_work = slabs.ranks > 1 ? cost.work - uncovering : 0;
    cost.exchanges =
        fmin((double)size_divide_up(ring_visits(slabs.ranks), batch) + 1, cost.messages);
    cost.bytes = fmax(sent, received);
    return cost;
}

static Visit visit_of(const RingPipeline *ring, int number)
{
    return ring_visit(ring->slabs, ring->runtime->world->rank, number);
}

static TileRun part_of(TileRun run, const DirectLayout *layout, Range tiles)
{
    int64_t skipped = tiles.first - run.tiles.first;
    return (TileRun){tiles, (char *)run.bodies + skipped * direct_body_bytes(layout),
                     run.sums + skipped * direct_sum_count(layout)};
}

static TileRun own_run(const RingPipeline *ring, const DirectLayout *layout, Range tiles)
{
    return part_of(ring->own, layout, tiles);
}

static TileRun remote_run(const RingPipeline *ring, const DirectLayout *layout, int number)
{
    int place = number % (REMOTE_BUFFERS * ring->batch);
    TileRun run =
        part_of(ring->remote, layout, (Range){place * ring_most_remote_tiles(ring->slabs), 0});
    run.tiles = visit_of(ring, number).remote;
    return run;
}

/* The integers in a visit's place. */
static int64_t place_sums(const RingPipeline *ring, const DirectLayout *layout)
{
    return ring_most_remote_tiles(ring->slabs) * direct_sum_count(layout);
}

static int64_t *returned_sums(const RingPipeline *ring, const DirectLayout *layout, int number)
{
    return ring->returned + number % ring->batch * place_sums(ring, layout);
}

static Range visits_of(const RingPipeline *ring, int batch)
{
    return range_overlap((Range){(int64_t)batch * ring->batch, ring->batch},
                         (Range){0, ring->visits});
}

static Status plan_stage(RingPipeline *ring, const DirectLayout *layout, int stage,
                         Exchange **exchange)
{
    Transfer transfers[2 * REMOTE_BUFFERS * RING_MOST_BATCH];
    int count = 0;
    for (int number = 0; number < ring->visits; number++) {
        int batch = number / ring->batch;
        Visit visit = visit_of(ring, number);
        TileRun remote = remote_run(ring, layout, number);
        if (stage == (batch < REMOTE_BUFFERS ? 0 : batch)) {
            int64_t bytes = direct_body_bytes(layout);
            void *away = own_run(ring, layout, visit.away).bodies;
            transfers[count++] = (Transfer){SEND, visit.to, away, visit.away.count * bytes};
            transfers[count++] =
                (Transfer){RECEIVE, visit.from, remote.bodies, visit.remote.count * bytes};
        }
        if (stage == batch + 2) {
            int64_t bytes = direct_sum_bytes(layout);
            transfers[count++] =
                (Transfer){SEND, visit.from, remote.sums, visit.remote.count * bytes};
            transfers[count++] = (Transfer){RECEIVE, visit.to, returned_sums(ring, layout, number),
                                            visit.away.count * bytes};
        }
    }
    return exchange_replace(ring->runtime->comm, "ring", transfers, count, exchange);
}

static int stage_count(const RingPipeline *ring)
{
    return (int)size_divide_up(ring->visits, ring->batch) + 2;
}

static int most_stages(const RingPipeline *ring)
{
    return ring->visits + 2;
}

Status pipeline_plan(Memory *memory, Slabs slabs, Precision precision, Softenings softenings,
                     RingPipeline *ring)
{
    Runtime *runtime = memory->runtime;
    describe(slabs, runtime->device->kind, ring);
    ring->runtime = runtime;
    ring->softenings = softenings;
    reserve_arrays(memory, runtime->world->rank, precision, ring);
    TRY(memory_check(memory));
    for (int with_potential = 0; with_potential < PIPELINE_LAYOUTS; with_potential++) {
        DirectLayout layout = pipeline_layout(slabs, precision, with_potential);
        if (!ring->stages[with_potential]) {
            TRY(host_allocate(most_stages(ring), sizeof(Exchange *),
                              &ring->stages[with_potential]));
        }
        for (int stage = 0; stage < stage_count(ring); stage++) {
            TRY(plan_stage(ring, &layout, stage, &ring->stages[with_potential][stage]));
        }
    }
    return OK;
}

void pipeline_destroy(RingPipeline *ring)
{
    for (int layout = 0; layout < PIPELINE_LAYOUTS; layout++) {
        for (int stage = 0; ring->stages[layout] && stage < most_stages(ring); stage++) {
            exchange_destroy(ring->stages[layout][stage]);
        }
        free(ring->stages[layout]);
    }
}

/* The run's first group from the global index `first` on; false if there is none. */
static bool find_group(const RingPipeline *ring, const DirectLayout *layout, TileRun run,
                       int64_t first, SofteningGroup *group)
{
    const Softenings *softenings = &ring->softenings;
    int64_t tile = layout->tile;
    int64_t end = size_min(range_end(run.tiles) * tile, ring->slabs.elements);
    first = size_max(first, run.tiles.first * tile);
    if (first >= end) {
        return false;
    }
    Range members = softening_run(softenings, first, end);
    Range tiles = {first / tile, size_divide_up(range_end(members), tile) - first / tile};
    *group =
        (SofteningGroup){part_of(run, layout, tiles), members, softening_of(softenings, first)};
    return true;
}

static Status launch_pairs(const RingPipeline *ring, DirectPairs *pairs)
{
    Runtime *runtime = ring->runtime;
    Status status = direct_kernels(runtime->device)
                        .direct_pairs[pairs->layout.precision](runtime->compute, pairs);
    pairs->count = 0;
    return status;
}

/* Lists each pair of groups, and launches a list that is full. The runs are the same, or have no
 * tile in common. */
static Status list_pairs(const RingPipeline *ring, TileRun a, TileRun b, DirectPairs *pairs)
{
    TileRun low = a.tiles.first <= b.tiles.first ? a : b;
    TileRun high = a.tiles.first <= b.tiles.first ? b : a;
    GroupPair pair = {0};
    while (find_group(ring, &pairs->layout, low, range_end(pair.low.members), &pair.low)) {
        for (int64_t next = pair.low.members.first;
             find_group(ring, &pairs->layout, high, next, &pair.high);
             next = range_end(pair.high.members)) {
            TRY(pairs->count == MOST_GROUP_PAIRS ? launch_pairs(ring, pairs) : OK);
            pairs->groups[pairs->count++] = pair;
        }
    }
    return OK;
}

static Status list_visits(const RingPipeline *ring, Range visits, DirectPairs *pairs)
{
    const DirectLayout *layout = &pairs->layout;
    TRY(stream_zero(ring->runtime->compute, remote_run(ring, layout, (int)visits.first).sums,
                    BYTES_OF(int64_t, visits.count * place_sums(ring, layout))));
    for (int number = (int)visits.first; number < range_end(visits); number++) {
        TileRun local = own_run(ring, layout, visit_of(ring, number).local);
        TRY(list_pairs(ring, local, remote_run(ring, layout, number), pairs));
    }
    return OK;
}

/* The own pairs hide the first and the last exchange. Where nothing can, they share a kernel with
 * the first visits. */
static Status list_stage(const RingPipeline *ring, int stage, DirectPairs *pairs)
{
    const DirectLayout *layout = &pairs->layout;
    int rank = ring->runtime->world->rank;
    Range visits = visits_of(ring, stage - 1);
    TRY(visits.count > 0 ? list_visits(ring, visits, pairs) : OK);
    if (ring->visits == 0 || !comm_overlaps(ring->runtime->comm)) {
        return stage == 1 ? list_pairs(ring, ring->own, ring->own, pairs) : OK;
    }
    TileRun early = own_run(ring, layout, ring_early_tiles(ring->slabs, rank));
    TileRun late = own_run(ring, layout, ring_late_tiles(ring->slabs, rank));
    if (stage == 0) {
        TRY(list_pairs(ring, early, early, pairs));
        return list_pairs(ring, early, late, pairs);
    }
    return visits.count == 0 ? list_pairs(ring, late, late, pairs) : OK;
}

static Status compute_stage(RingPipeline *ring, DirectPairs pairs, int stage)
{
    Stream *compute = ring->runtime->compute;
    TRY(span_begin(compute, SPAN_COMPUTE,
                   visits_of(ring, stage - 1).count > 0 ? "remote pairs" : "own pairs"));
    TRY(list_stage(ring, stage, &pairs));
    TRY(launch_pairs(ring, &pairs));
    return span_end(compute);
}

/* Visits take the slab's halves in turn. */
static Status add_returned(RingPipeline *ring, const DirectLayout *layout, Range visits)
{
    Stream *compute = ring->runtime->compute;
    for (int half = 0; half < size_min(visits.count, 2); half++) {
        int number = (int)visits.first + half;
        TileRun home = own_run(ring, layout, visit_of(ring, number).away);
        AddIntegers add = {home.tiles.count * direct_sum_count(layout),
                           returned_sums(ring, layout, number), home.sums,
                           (int)(visits.count + 1 - half) / 2, 2 * place_sums(ring, layout)};
        TRY_COMPUTE(compute, "add sums",
                    direct_kernels(compute->device).add_integers(compute, &add));
    }
    return OK;
}

/* A GPU's launch queue is finite, and a launch blocks when it is full. The host waits now and then
 * instead, where its watchdog can notice a lost rank. */
Status pipeline_run(RingPipeline *ring, const DirectLayout *layout, const Frame *frame,
                    int64_t *overflow)
{
    enum { WATCHED_STAGES = 16 };
    Stream *compute = ring->runtime->compute;
    for (int stage = ring->visits == 0; stage < stage_count(ring); stage++) {
        Exchange *exchange = ring->stages[layout->components - 3][stage];
        TRY(exchange_begin(exchange, compute));
        TRY(compute_stage(
            ring, (DirectPairs){.layout = *layout, .frame = frame, .overflow = overflow}, stage));
        TRY(exchange_end(exchange, compute));
        TRY(stage >= 2 ? add_returned(ring, layout, visits_of(ring, stage - 2)) : OK);
        TRY((stage + 1) % WATCHED_STAGES == 0 ? runtime_synchronize(ring->runtime) : OK);
    }
    return OK;
}
