/* An evaluation is a row of stages, each with one exchange and the kernels that run beside it:
 *
 *     stage        0             1         2           ...   last
 *     arrives      visits 0, 1             visit 2
 *     computed     own pairs     visit 0   visit 1           the other own pairs
 *     goes home                            sums of 0         sums of the last visit
 */
#include "nbody/gravity/direct/direct.h"

#include "kernels/direct/table.h"
#include "nbody/gravity/direct/ring.h"

#include <stdlib.h>

enum { GUEST_BUFFERS = 2, LAYOUTS = 2 }; /* a layout without the potential, and one with it */

struct Direct {
    Runtime *runtime;
    Slabs slabs;
    Gravity gravity;
    double mass_scale;
    int visits;
    Exchange **stages[LAYOUTS];

    TileRun own;
    TileRun guests[GUEST_BUFFERS];
    int64_t *returned; /* sums that came home */
    int64_t *sample;
    Frame *frame;
    DirectReport *report;
    DirectReport *report_on_host;
};

static DirectLayout layout_of(Slabs slabs, Precision precision, bool with_potential)
{
    return (DirectLayout){
        .precision = precision, .tile = slabs.tile, .components = 3 + with_potential};
}

double direct_bytes(Slabs slabs, Precision precision)
{
    DirectLayout layout = layout_of(slabs, precision, true);
    double guests = (double)ring_most_guests(slabs);
    double tiles = (double)slabs_tiles(slabs, 0).count + GUEST_BUFFERS * guests;
    return tiles * (double)direct_body_bytes(&layout) +
           (tiles + guests) * (double)direct_sum_bytes(&layout);
}

static double pairs_within(int64_t tiles)
{
    return (double)tiles * (double)(tiles + 1) / 2;
}

/* Rank 0 has the most tiles, and is visited by those with the most. */
StepCost direct_load(Slabs slabs, Precision precision)
{
    DirectLayout layout = layout_of(slabs, precision, false);
    double body_bytes = (double)direct_body_bytes(&layout);
    double sum_bytes = (double)direct_sum_bytes(&layout);
    double tile_pairs = (double)slabs.tile * (double)slabs.tile;
    StepCost load = {.work = tile_pairs * pairs_within(slabs_tiles(slabs, 0).count),
                     .mean_work = tile_pairs * pairs_within(slabs_tile_count(slabs)) / slabs.ranks,
                     .collectives = slabs.ranks > 1 ? 2 : 0};
    double sent = 0;
    double received = 0;
    double uncovering = 0; /* visit 0 has no exchange beside it */
    for (int number = 0; number < ring_visits(slabs.ranks); number++) {
        Visit visit = ring_visit(slabs, 0, number);
        double guests = (double)visit.guests.count;
        double away = (double)visit.away.count;
        double pairs = tile_pairs * (double)visit.hosts.count * guests;
        load.work += pairs;
        uncovering = number == 0 ? pairs : uncovering;
        load.messages += (away > 0) + (guests > 0);
        sent += away * body_bytes + guests * sum_bytes;
        received += guests * body_bytes + away * sum_bytes;
    }
    load.covering_work = slabs.ranks > 1 ? load.work - uncovering : 0;
    load.exchanges = fmin(ring_visits(slabs.ranks) + 1, load.messages);
    load.bytes = fmax(sent, received);
    return load;
}

static Status allocate_run(Device *device, const DirectLayout *layout, Range tiles, TileRun *run)
{
    run->tiles = tiles;
    TRY(device_allocate(device, tiles.count * direct_body_bytes(layout), &run->bodies));
    return device_allocate(device, tiles.count * direct_sum_bytes(layout), &run->sums);
}

static Status allocate_buffers(Direct *direct)
{
    Device *device = direct->runtime->device;
    DirectLayout layout = layout_of(direct->slabs, direct->gravity.precision, true);
    Range own = slabs_tiles(direct->slabs, direct->runtime->world->rank);
    Range guests = {0, ring_most_guests(direct->slabs)};

    TRY(allocate_run(device, &layout, own, &direct->own));
    for (int buffer = 0; buffer < GUEST_BUFFERS; buffer++) {
        TRY(allocate_run(device, &layout, guests, &direct->guests[buffer]));
    }
    TRY(device_allocate(device, guests.count * direct_sum_bytes(&layout), &direct->returned));
    TRY(device_allocate(device, sizeof(int64_t[3 * FRAME_SAMPLE]), &direct->sample));
    TRY(device_allocate(device, sizeof(Frame), &direct->frame));
    TRY(device_allocate(device, sizeof(DirectReport), &direct->report));
    return device_allocate_pinned(device, sizeof(DirectReport), &direct->report_on_host);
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

static TileRun guest_run(const Direct *direct, int number)
{
    TileRun run = direct->guests[number % GUEST_BUFFERS];
    run.tiles = visit_of(direct, number).guests;
    return run;
}

static Status plan_stage(Direct *direct, const DirectLayout *layout, int stage, Exchange **exchange)
{
    Transfer transfers[2 * GUEST_BUFFERS];
    int count = 0;
    for (int number = 0; number < direct->visits; number++) {
        Visit visit = visit_of(direct, number);
        TileRun guests = guest_run(direct, number);
        if (stage == (number < GUEST_BUFFERS ? 0 : number)) {
            int64_t bytes = direct_body_bytes(layout);
            void *away = own_run(direct, layout, visit.away).bodies;
            transfers[count++] = (Transfer){SEND, visit.to, away, visit.away.count * bytes};
            transfers[count++] =
                (Transfer){RECEIVE, visit.from, guests.bodies, visit.guests.count * bytes};
        }
        if (stage == number + 2) {
            int64_t bytes = direct_sum_bytes(layout);
            transfers[count++] =
                (Transfer){SEND, visit.from, guests.sums, visit.guests.count * bytes};
            transfers[count++] =
                (Transfer){RECEIVE, visit.to, direct->returned, visit.away.count * bytes};
        }
    }
    return exchange_create(direct->runtime->comm, "ring", transfers, count, exchange);
}

static int stage_count(const Direct *direct)
{
    return direct->visits + 2;
}

Status direct_create(Runtime *runtime, Slabs slabs, Gravity gravity, double total_mass,
                     Direct **created)
{
    TRY(ALLOCATE(*created, 1));
    Direct *direct = *created;
    *direct = (Direct){
        .runtime = runtime,
        .slabs = slabs,
        .gravity = gravity,
        .mass_scale = ldexp(1, isnormal(total_mass) ? -exponent_of(total_mass) : 0),
        .visits = ring_visits(slabs.ranks),
    };
    TRY(allocate_buffers(direct));
    TRY(stream_zero(runtime->compute, direct->report, sizeof(DirectReport)));
    for (int with_potential = 0; with_potential < LAYOUTS; with_potential++) {
        DirectLayout layout = layout_of(slabs, gravity.precision, with_potential);
        TRY(host_allocate(stage_count(direct), sizeof(Exchange *),
                          &direct->stages[with_potential]));
        for (int stage = 0; stage < stage_count(direct); stage++) {
            TRY(plan_stage(direct, &layout, stage, &direct->stages[with_potential][stage]));
        }
    }
    return OK;
}

void direct_destroy(Direct *direct)
{
    if (!direct) {
        return;
    }
    for (int layout = 0; layout < LAYOUTS; layout++) {
        for (int stage = 0; direct->stages[layout] && stage < stage_count(direct); stage++) {
            exchange_destroy(direct->stages[layout][stage]);
        }
        free(direct->stages[layout]);
    }
    Device *device = direct->runtime->device;
    DEVICE_RELEASE(device, direct->own.bodies, direct->own.sums, direct->guests[0].bodies,
                   direct->guests[0].sums, direct->guests[1].bodies, direct->guests[1].sums,
                   direct->returned, direct->sample, direct->frame, direct->report);
    device_release_pinned(device, direct->report_on_host);
    free(direct);
}

static Range own_bodies(const Direct *direct)
{
    return slabs_elements(direct->slabs, direct->runtime->world->rank);
}

static Status pack(Direct *direct, const DirectLayout *layout, const DeviceBodies *bodies)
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
                        direct->own};

    TRY_COMPUTE(compute, "sample", direct_kernels(runtime->device).frame_sample(compute, &sample));
    TRY(comm_reduce(runtime->comm, compute, direct->sample, (int64_t)3 * FRAME_SAMPLE, REDUCE_SUM));
    TRY(span_begin(compute, SPAN_COMPUTE, "pack"));
    TRY(direct_kernels(runtime->device).frame_fit(compute, &fit));
    TRY(direct_kernels(runtime->device).direct_pack(compute, &tiles));
    return span_end(compute);
}

/* The run's first party from the global index `first` on; false if there is none. */
static bool find_party(const Direct *direct, const DirectLayout *layout, TileRun run, int64_t first,
                       Party *party)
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
    *party = (Party){part_of(run, layout, tiles), members, softening_of(softenings, first)};
    return true;
}

/* One kernel for each pair of parties. The runs are the same, or have no tile in common. */
static Status meet(Direct *direct, const DirectLayout *layout, TileRun a, TileRun b)
{
    Runtime *runtime = direct->runtime;
    TileRun low = a.tiles.first <= b.tiles.first ? a : b;
    TileRun high = a.tiles.first <= b.tiles.first ? b : a;
    DirectPairs pairs = {*layout, direct->frame, .overflow = direct->report->overflow};
    while (find_party(direct, layout, low, range_end(pairs.low.members), &pairs.low)) {
        for (int64_t next = pairs.low.members.first;
             find_party(direct, layout, high, next, &pairs.high);
             next = range_end(pairs.high.members)) {
            TRY(direct_kernels(runtime->device)
                    .direct_pairs[layout->precision](runtime->compute, &pairs));
        }
    }
    return OK;
}

static Status compute_stage(Direct *direct, const DirectLayout *layout, int stage)
{
    Stream *compute = direct->runtime->compute;
    if (direct->visits == 0) {
        if (stage == 0) {
            TRY_COMPUTE(compute, "own pairs", meet(direct, layout, direct->own, direct->own));
        }
        return OK;
    }

    int rank = direct->runtime->world->rank;
    TileRun early = own_run(direct, layout, ring_early_tiles(direct->slabs, rank));
    TileRun late = own_run(direct, layout, ring_late_tiles(direct->slabs, rank));
    if (stage == 0) {
        TRY(span_begin(compute, SPAN_COMPUTE, "own pairs"));
        TRY(meet(direct, layout, early, early));
        TRY(meet(direct, layout, early, late));
    } else if (stage <= direct->visits) {
        TileRun guests = guest_run(direct, stage - 1);
        TileRun hosts = own_run(direct, layout, visit_of(direct, stage - 1).hosts);
        TRY(span_begin(compute, SPAN_COMPUTE, "guest pairs"));
        TRY(stream_zero(compute, guests.sums, guests.tiles.count * direct_sum_bytes(layout)));
        TRY(meet(direct, layout, hosts, guests));
    } else {
        TRY(span_begin(compute, SPAN_COMPUTE, "own pairs"));
        TRY(meet(direct, layout, late, late));
    }
    return span_end(compute);
}

static Status run_ring(Direct *direct, const DirectLayout *layout)
{
    Runtime *runtime = direct->runtime;
    Stream *compute = runtime->compute;
    for (int stage = 0; stage < stage_count(direct); stage++) {
        Exchange *exchange = direct->stages[layout->components - 3][stage];
        TRY(exchange_begin(exchange, compute));
        TRY(compute_stage(direct, layout, stage));
        TRY(exchange_end(exchange, compute));
        if (stage >= 2) {
            TileRun home = own_run(direct, layout, visit_of(direct, stage - 2).away);
            AddIntegers add = {home.tiles.count * direct_sum_count(layout), direct->returned,
                               home.sums};
            TRY_COMPUTE(compute, "add sums",
                        direct_kernels(runtime->device).add_integers(compute, &add));
        }
    }
    return OK;
}

/* Leaves all ranks' report on the host, and no overflow on the device. */
static Status attempt(Direct *direct, const DirectLayout *layout, const DeviceBodies *bodies)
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

Status direct_evaluate(Direct *direct, const DeviceBodies *bodies, bool with_potential,
                       ForceOutcome *outcome)
{
    Slabs slabs = direct->slabs;
    Precision precision = direct->gravity.precision;
    DirectLayout layout = layout_of(slabs, precision, with_potential);
    SumScale scale = sum_scale_start(precision, slabs.elements, slabs_tile_count(slabs));
    do {
        sum_scale_apply(&scale, &layout);
        TRY(attempt(direct, &layout, bodies));
        outcome->verdict = sum_scale_judge(&scale, direct->report_on_host);
    } while (outcome->verdict == SCALE_CHANGED);
    outcome->culprit = scale.culprit;
    return OK;
}
