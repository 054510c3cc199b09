/* Direct summation on slabs. The forces are a function of the positions and masses alone: nothing
 * is carried from one evaluation to the next, and the number of ranks does not change a bit.
 *
 * An evaluation is a row of stages, each with one exchange and the kernels that run beside it. A
 * batch is one or more visits:
 *
 *     stage        0             1         2           ...   last
 *     arrives      batches 0, 1            batch 2
 *     computed     own pairs     batch 0   batch 1           the other own pairs
 *     goes home                            sums of 0         sums of the last batch
 *
 * Where many bodies are massless, a one-sided sum over the others takes the ring's place. In
 * single precision, one over the dominant bodies follows a ring in which they have no mass. */
#include "kernels/direct/table.h"
#include "nbody/gravity/direct/one_sided.h"
#include "nbody/gravity/direct/ring.h"
#include "nbody/gravity/direct/sum_scale.h"
#include "nbody/gravity/gravity.h"

#include <float.h>
#include <stdlib.h>

enum { REMOTE_BUFFERS = 2, LAYOUTS = 2 }; /* a layout without the potential, and one with it */

typedef struct {
    Runtime *runtime;
    Slabs slabs;
    Gravity gravity;
    bool has_ring;
    bool has_one_sided;
    OneSided one_sided;

    double mass_scale;
    double mass_limit; /* the ring's sources are lighter */
    int visits;
    int batch; /* visits in a stage */
    Exchange **stages[LAYOUTS];

    TileRun own;
    TileRun remote;    /* a place for each visit of REMOTE_BUFFERS batches */
    int64_t *returned; /* sums that came home, with a place for each visit of a batch */
    int64_t *sample;
    Frame *frame;
    DirectReport *report;
    DirectReport *report_on_host;
} Direct;

static DirectLayout layout_of(Slabs slabs, Precision precision, bool with_potential)
{
    return (DirectLayout){
        .precision = precision, .tile = slabs.tile, .components = 3 + with_potential};
}

static StoreShape shape_of(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    return (StoreShape){
        .slabs = {bodies, direct_tile(device, gravity.precision, bodies), ranks, NULL},
        .device = device};
}

static void take_run(Memory *memory, const DirectLayout *layout, Range tiles, TileRun *run)
{
    run->tiles = tiles;
    memory_take(memory, (double)tiles.count, (size_t)direct_body_bytes(layout), &run->bodies);
    memory_take(memory, (double)tiles.count, (size_t)direct_sum_bytes(layout), &run->sums);
}

static void take_arrays(Memory *memory, int rank, Direct *direct)
{
    DirectLayout layout = layout_of(direct->slabs, direct->gravity.precision, true);
    int64_t most = ring_most_remote_tiles(direct->slabs);
    int64_t places = size_min(REMOTE_BUFFERS * direct->batch, direct->visits);
    take_run(memory, &layout, slabs_tiles(direct->slabs, rank), &direct->own);
    take_run(memory, &layout, (Range){0, places * most}, &direct->remote);
    memory_take(memory, (double)(direct->batch * most), (size_t)direct_sum_bytes(&layout),
                &direct->returned);
    MEMORY_TAKE(memory, direct->sample, 3 * FRAME_SAMPLE);
    MEMORY_TAKE(memory, direct->frame, 1);
    memory_take_zeroed(memory, 1, sizeof(DirectReport), &direct->report);
    MEMORY_TAKE_IN(memory, IN_PINNED, direct->report_on_host, 1);
}

static void count_memory(Memory *memory, Gravity gravity, StoreShape shape)
{
    take_arrays(memory, 0,
                &(Direct){.slabs = shape.slabs,
                          .gravity = gravity,
                          .visits = ring_visits(shape.slabs.ranks),
                          .batch = ring_batch(shape.slabs, shape.device)});
}

static double pairs_within(int64_t tiles)
{
    return (double)tiles * (double)(tiles + 1) / 2;
}

/* Of an evaluation without the potential. Work is pairs of bodies. Rank 0 has the most tiles, and
 * is visited by those with the most. */
static Status step_cost(Gravity gravity, StoreShape shape, StepCost *result)
{
    Slabs slabs = shape.slabs;
    DirectLayout layout = layout_of(slabs, gravity.precision, false);
    double body_bytes = (double)direct_body_bytes(&layout);
    double sum_bytes = (double)direct_sum_bytes(&layout);
    double tile_pairs = (double)slabs.tile * (double)slabs.tile;
    StepCost cost = {.work = tile_pairs * pairs_within(slabs_tiles(slabs, 0).count),
                     .mean_work = tile_pairs * pairs_within(slabs_tile_count(slabs)) / slabs.ranks,
                     .collectives = slabs.ranks > 1 ? 2 : 0};
    double sent = 0;
    double received = 0;
    int batch = ring_batch(slabs, shape.device);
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
    *result = cost;
    return OK;
}

static Visit visit_of(const Direct *direct, int number)
{
    return ring_visit(direct->slabs, direct->runtime->world->rank, number);
}

static TileRun part_of(TileRun run, const DirectLayout *layout, Range tiles)
{
    int64_t skipped = tiles.first - run.tiles.first;
    return (TileRun){tiles, (char *)run.bodies + skipped * direct_body_bytes(layout),
                     run.sums + skipped * direct_sum_count(layout)};
}

static TileRun own_run(const Direct *direct, const DirectLayout *layout, Range tiles)
{
    return part_of(direct->own, layout, tiles);
}

static TileRun remote_run(const Direct *direct, const DirectLayout *layout, int number)
{
    int place = number % (REMOTE_BUFFERS * direct->batch);
    TileRun run =
        part_of(direct->remote, layout, (Range){place * ring_most_remote_tiles(direct->slabs), 0});
    run.tiles = visit_of(direct, number).remote;
    return run;
}

/* The integers in a visit's place. */
static int64_t place_sums(const Direct *direct, const DirectLayout *layout)
{
    return ring_most_remote_tiles(direct->slabs) * direct_sum_count(layout);
}

static int64_t *returned_sums(const Direct *direct, const DirectLayout *layout, int number)
{
    return direct->returned + number % direct->batch * place_sums(direct, layout);
}

static Range visits_of(const Direct *direct, int batch)
{
    return range_overlap((Range){(int64_t)batch * direct->batch, direct->batch},
                         (Range){0, direct->visits});
}

static Status plan_stage(Direct *direct, const DirectLayout *layout, int stage, Exchange **exchange)
{
    Transfer transfers[2 * REMOTE_BUFFERS * RING_MOST_BATCH];
    int count = 0;
    for (int number = 0; number < direct->visits; number++) {
        int batch = number / direct->batch;
        Visit visit = visit_of(direct, number);
        TileRun remote = remote_run(direct, layout, number);
        if (stage == (batch < REMOTE_BUFFERS ? 0 : batch)) {
            int64_t bytes = direct_body_bytes(layout);
            void *away = own_run(direct, layout, visit.away).bodies;
            transfers[count++] = (Transfer){SEND, visit.to, away, visit.away.count * bytes};
            transfers[count++] =
                (Transfer){RECEIVE, visit.from, remote.bodies, visit.remote.count * bytes};
        }
        if (stage == batch + 2) {
            int64_t bytes = direct_sum_bytes(layout);
            transfers[count++] =
                (Transfer){SEND, visit.from, remote.sums, visit.remote.count * bytes};
            transfers[count++] = (Transfer){
                RECEIVE, visit.to, returned_sums(direct, layout, number), visit.away.count * bytes};
        }
    }
    return exchange_create(direct->runtime->comm, "ring", transfers, count, exchange);
}

static int stage_count(const Direct *direct)
{
    return (int)size_divide_up(direct->visits, direct->batch) + 2;
}

static Status create_ring(Direct *direct, Memory *memory, double mass, double mass_limit)
{
    direct->has_ring = true;
    direct->mass_limit = mass_limit;
    direct->mass_scale = ldexp(1, isnormal(mass) ? -exponent_of(mass) : 0);
    direct->visits = ring_visits(direct->slabs.ranks);
    direct->batch = ring_batch(direct->slabs, direct->runtime->device->kind);
    take_arrays(memory, direct->runtime->world->rank, direct);
    TRY(memory_check(memory));

    for (int with_potential = 0; with_potential < LAYOUTS; with_potential++) {
        DirectLayout layout = layout_of(direct->slabs, direct->gravity.precision, with_potential);
        TRY(host_allocate(stage_count(direct), sizeof(Exchange *),
                          &direct->stages[with_potential]));
        for (int stage = 0; stage < stage_count(direct); stage++) {
            TRY(plan_stage(direct, &layout, stage, &direct->stages[with_potential][stage]));
        }
    }
    return OK;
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
    *direct = (Direct){.runtime = store->runtime, .slabs = store->slabs, .gravity = gravity};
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
    for (int layout = 0; layout < LAYOUTS; layout++) {
        for (int stage = 0; direct->stages[layout] && stage < stage_count(direct); stage++) {
            exchange_destroy(direct->stages[layout][stage]);
        }
        free(direct->stages[layout]);
    }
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
    DirectPack tiles = {*layout,
                        own_bodies(direct).count,
                        direct->mass_scale,
                        bodies->position,
                        bodies->mass,
                        direct->frame,
                        direct->own,
                        direct->mass_limit};

    TRY_COMPUTE(compute, "sample", direct_kernels(runtime->device).frame_sample(compute, &sample));
    /* Ranks give zeros for the bodies of others. At 744 bytes only latency counts, and an
     * all-reduce is a single NCCL collective, which an all-gather-v is not. */
    TRY(comm_reduce(runtime->comm, compute, direct->sample, (int64_t)3 * FRAME_SAMPLE, REDUCE_SUM));
    TRY(span_begin(compute, SPAN_COMPUTE, "pack"));
    TRY(direct_kernels(runtime->device).frame_fit(compute, &fit));
    TRY(direct_kernels(runtime->device).direct_pack(compute, &tiles));
    return span_end(compute);
}

/* The run's first group from the global index `first` on; false if there is none. */
static bool find_group(const Direct *direct, const DirectLayout *layout, TileRun run, int64_t first,
                       SofteningGroup *group)
{
    const Softenings *softenings = &direct->gravity.softenings;
    int64_t tile = layout->tile;
    int64_t end = size_min(range_end(run.tiles) * tile, direct->slabs.elements);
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

static Status launch_pairs(const Direct *direct, DirectPairs *pairs)
{
    Runtime *runtime = direct->runtime;
    Status status = direct_kernels(runtime->device)
                        .direct_pairs[pairs->layout.precision](runtime->compute, pairs);
    pairs->count = 0;
    return status;
}

/* Lists each pair of groups, and launches a list that is full. The runs are the same, or have no
 * tile in common. */
static Status list_pairs(const Direct *direct, TileRun a, TileRun b, DirectPairs *pairs)
{
    TileRun low = a.tiles.first <= b.tiles.first ? a : b;
    TileRun high = a.tiles.first <= b.tiles.first ? b : a;
    GroupPair pair = {0};
    while (find_group(direct, &pairs->layout, low, range_end(pair.low.members), &pair.low)) {
        for (int64_t next = pair.low.members.first;
             find_group(direct, &pairs->layout, high, next, &pair.high);
             next = range_end(pair.high.members)) {
            TRY(pairs->count == MOST_GROUP_PAIRS ? launch_pairs(direct, pairs) : OK);
            pairs->groups[pairs->count++] = pair;
        }
    }
    return OK;
}

static Status list_visits(const Direct *direct, Range visits, DirectPairs *pairs)
{
    const DirectLayout *layout = &pairs->layout;
    TRY(stream_zero(direct->runtime->compute, remote_run(direct, layout, (int)visits.first).sums,
                    BYTES_OF(int64_t, visits.count * place_sums(direct, layout))));
    for (int number = (int)visits.first; number < range_end(visits); number++) {
        TileRun local = own_run(direct, layout, visit_of(direct, number).local);
        TRY(list_pairs(direct, local, remote_run(direct, layout, number), pairs));
    }
    return OK;
}

/* The own pairs hide the first and the last exchange. Where nothing can, they share a kernel with
 * the first visits. */
static Status list_stage(const Direct *direct, int stage, DirectPairs *pairs)
{
    const DirectLayout *layout = &pairs->layout;
    int rank = direct->runtime->world->rank;
    Range visits = visits_of(direct, stage - 1);
    TRY(visits.count > 0 ? list_visits(direct, visits, pairs) : OK);
    if (direct->visits == 0 || !comm_overlaps(direct->runtime->comm)) {
        return stage == 1 ? list_pairs(direct, direct->own, direct->own, pairs) : OK;
    }
    TileRun early = own_run(direct, layout, ring_early_tiles(direct->slabs, rank));
    TileRun late = own_run(direct, layout, ring_late_tiles(direct->slabs, rank));
    if (stage == 0) {
        TRY(list_pairs(direct, early, early, pairs));
        return list_pairs(direct, early, late, pairs);
    }
    return visits.count == 0 ? list_pairs(direct, late, late, pairs) : OK;
}

static Status compute_stage(Direct *direct, const DirectLayout *layout, int stage)
{
    Stream *compute = direct->runtime->compute;
    DirectPairs pairs = {
        .layout = *layout, .frame = direct->frame, .overflow = direct->report->overflow};
    TRY(span_begin(compute, SPAN_COMPUTE,
                   visits_of(direct, stage - 1).count > 0 ? "remote pairs" : "own pairs"));
    TRY(list_stage(direct, stage, &pairs));
    TRY(launch_pairs(direct, &pairs));
    return span_end(compute);
}

/* Visits take the slab's halves in turn. */
static Status add_returned(Direct *direct, const DirectLayout *layout, Range visits)
{
    Stream *compute = direct->runtime->compute;
    for (int half = 0; half < size_min(visits.count, 2); half++) {
        int number = (int)visits.first + half;
        TileRun home = own_run(direct, layout, visit_of(direct, number).away);
        AddIntegers add = {home.tiles.count * direct_sum_count(layout),
                           returned_sums(direct, layout, number), home.sums,
                           (int)(visits.count + 1 - half) / 2, 2 * place_sums(direct, layout)};
        TRY_COMPUTE(compute, "add sums",
                    direct_kernels(compute->device).add_integers(compute, &add));
    }
    return OK;
}

/* A GPU's launch queue is finite, and a launch blocks when it is full. The host waits now and then
 * instead, where its watchdog can notice a lost rank. */
static Status run_ring(Direct *direct, const DirectLayout *layout)
{
    enum { WATCHED_STAGES = 16 };
    Stream *compute = direct->runtime->compute;
    for (int stage = direct->visits == 0; stage < stage_count(direct); stage++) {
        Exchange *exchange = direct->stages[layout->components - 3][stage];
        TRY(exchange_begin(exchange, compute));
        TRY(compute_stage(direct, layout, stage));
        TRY(exchange_end(exchange, compute));
        TRY(stage >= 2 ? add_returned(direct, layout, visits_of(direct, stage - 2)) : OK);
        TRY((stage + 1) % WATCHED_STAGES == 0 ? runtime_synchronize(direct->runtime) : OK);
    }
    return OK;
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
        .sums = direct->own.sums,
        .acceleration = bodies->acceleration,
        .potential = bodies->potential,
        .report = direct->report,
    };

    TRY(pack(direct, layout, bodies));
    TRY(run_ring(direct, layout));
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
    DirectLayout layout = layout_of(slabs, gravity.precision, with_potential);
    SumScale scale = sum_scale_start(gravity.precision, slabs.elements, slabs_tile_count(slabs));
    ScaleVerdict verdict;
    do {
        sum_scale_apply(&scale, &layout);
        TRY(attempt(direct, &layout, &store->arrays));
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
    TRY(direct->has_ring ? evaluate_ring(direct, store, gravity, with_potential, outcome) : OK);
    if (!direct->has_one_sided || outcome->verdict != FORCES_GOOD) {
        return OK;
    }
    return one_sided_evaluate(&direct->one_sided, store, gravity, with_potential, direct->has_ring,
                              outcome);
}

const GravitySolver DIRECT_SOLVER = {
    .layout = &ARRAY_LAYOUT,
    .shape = shape_of,
    .evaluate = evaluate,
    .create = create,
    .destroy = destroy,
    .count_memory = count_memory,
    .step_cost = step_cost,
};
