#include "nbody/particles/input_order.h"

#include "kernels/particles/table.h"

/* On several ranks, a piece has runs from all over its home's bodies. Neighbours in the input are
 * often neighbours in space, and a few ranks would else hold all of every home's piece. */
enum { RUNS = 16 };

enum { MOST_ARRAYS = 13 };

typedef struct {
    SortedParticles *sorted;
    Bodies *host;
    Memory memory;
    Arena arena;
    Buffer overflow[MOST_ARRAYS];
    int arrays;

    RecordsOrder order;
    int32_t *places; /* of the particles, by piece and then by home */
    int64_t *counts; /* of each piece and home */
    int64_t *firsts;
    int64_t *next;

    Records sent; /* the rest serve several ranks */
    Records arrived;
    AllToAll plan;
    Exchange *exchange;
} Transit;

static RecordsOrder order_of(int64_t bodies, int ranks, int moves)
{
    int64_t most = size_divide_up(bodies, ranks);
    int64_t runs = ranks > 1 ? RUNS : 1;
    int64_t size = size_min(size_max(size_divide_up(most, 32), size_min(most, 1 << 12)), 1 << 18);
    int64_t run = size_max(1, size_divide_up(size, runs));
    return (RecordsOrder){.cut = {bodies, ranks, run, size_divide_up(most, runs * run)},
                          .moves = moves,
                          .piece.size = runs * run};
}

static void *borrow(Transit *transit, bool is_needed, double count, size_t item_bytes)
{
    return is_needed ? memory_borrow(&transit->memory, &transit->arena, count, item_bytes,
                                     &transit->overflow[transit->arrays++])
                     : NULL;
}

static void take_arrays(Transit *transit, double particles)
{
    InputPieces cut = transit->order.cut;
    OrderedPiece *piece = &transit->order.piece;
    double size = (double)piece->size;
    int moves = transit->order.moves;
    bool has_state = moves & (STATE_TO_HOST | STATE_TO_DEVICE);
    MEMORY_TAKE_IN(&transit->memory, IN_HOST, transit->counts, cut.pieces * cut.ranks);
    MEMORY_TAKE_IN(&transit->memory, IN_HOST, transit->firsts, cut.pieces * cut.ranks + 1);
    transit->next = borrow(transit, true, (double)(cut.pieces * cut.ranks), sizeof(int64_t));
    transit->places = borrow(transit, true, particles, sizeof(int32_t));
    piece->position = borrow(transit, has_state, size, sizeof(double[3]));
    piece->velocity = borrow(transit, has_state, size, sizeof(double[3]));
    piece->acceleration = borrow(transit, moves & FORCES_TO_HOST, size, sizeof(double[3]));
    piece->potential = borrow(transit, moves & FORCES_TO_HOST, size, sizeof(double));
    piece->id = borrow(transit, moves & TAKE_CHECKSUM, size, sizeof(uint64_t));
}

/* It has room for one more record, so that an array that is needed is never NULL. */
static Records take_records(Transit *transit, int64_t count, bool has_remainders)
{
    bool has_forces = transit->order.moves & FORCES_TO_HOST;
    double room = (double)count + 1;
    Records records = {.particles = borrow(transit, true, room, sizeof(Particle))};
    records.forces = borrow(transit, has_forces, room, sizeof(Force));
    records.remainders = borrow(transit, has_forces && has_remainders, room, sizeof(Force));
    return records;
}

void input_order_count_memory(Memory *counter, PartitionKind kind, int64_t bodies, double particles)
{
    size_t point_bytes = kind == PARTITION_COLUMNS ? sizeof(Point) : sizeof(PointMass);
    Transit transit = {.memory = memory_counter(counter->ranks),
                       .arena.bytes = particles * (double)point_bytes,
                       .order = order_of(bodies, counter->ranks, STATE_TO_HOST)};
    take_arrays(&transit, particles);
    for (int way = 0; counter->ranks > 1 && way < 2; way++) {
        take_records(&transit, transit.order.piece.size, false);
    }
    memory_count_stage(counter, &transit.memory);
}

static Status list_places(Transit *transit)
{
    Runtime *runtime = transit->sorted->runtime;
    Stream *compute = runtime->compute;
    ParticleKernels kernels = particle_kernels(runtime->device);
    ParticlesBin bin = {transit->order.cut, transit->sorted->count, transit->sorted->particles.data,
                        transit->next, NULL};
    int64_t bins = bin.cut.pieces * bin.cut.ranks;
    TRY(stream_zero(compute, bin.next, BYTES_OF(int64_t, bins)));
    TRY_COMPUTE(compute, "input order", kernels.particles_bin(compute, &bin));
    TRY(runtime_synchronize(runtime)); /* unlike the copy, this wait is watched */
    TRY(runtime_copy(runtime, transit->counts, bin.next, BYTES_OF(int64_t, bins)));
    for (int64_t b = 0; b < bins; b++) {
        transit->firsts[b + 1] = transit->firsts[b] + transit->counts[b];
    }
    TRY(stream_copy(compute, bin.next, transit->firsts, BYTES_OF(int64_t, bins)));
    bin.places = transit->places;
    TRY_COMPUTE(compute, "input order", kernels.particles_bin(compute, &bin));
    return OK;
}

/* Of this rank's particles that are in the piece. */
static Range places_of(const Transit *transit, int64_t number)
{
    const int64_t *firsts = transit->firsts + number * transit->order.cut.ranks;
    return (Range){firsts[0], firsts[transit->order.cut.ranks] - firsts[0]};
}

static Status copy_runs(const Transit *transit, int64_t number, void *on_host, void *in_piece,
                        int64_t item_bytes, bool to_host)
{
    InputPieces cut = transit->order.cut;
    int64_t own = transit->host->range.count;
    char *there = in_piece;
    for (int64_t first = number * cut.run; first < own; first += cut.pieces * cut.run) {
        char *here = (char *)on_host + first * item_bytes;
        int64_t bytes = size_min(cut.run, own - first) * item_bytes;
        TRY(stream_copy(transit->sorted->runtime->compute, to_host ? here : there,
                        to_host ? there : here, bytes));
        there += bytes;
    }
    return OK;
}

static Status copy_piece(const Transit *transit, int64_t number, bool to_host)
{
    const OrderedPiece *piece = &transit->order.piece;
    const Bodies *host = transit->host;
    int moves = transit->order.moves;
    if (moves & (to_host ? STATE_TO_HOST : STATE_TO_DEVICE)) {
        TRY(copy_runs(transit, number, host->position, piece->position, sizeof(double[3]),
                      to_host));
        TRY(copy_runs(transit, number, host->velocity, piece->velocity, sizeof(double[3]),
                      to_host));
    }
    if (to_host && moves & FORCES_TO_HOST) {
        TRY(copy_runs(transit, number, host->acceleration, piece->acceleration, sizeof(double[3]),
                      true));
        TRY(copy_runs(transit, number, host->potential, piece->potential, sizeof(double), true));
    }
    return !to_host && moves & TAKE_CHECKSUM
               ? copy_runs(transit, number, host->id, piece->id, sizeof(uint64_t), false)
               : OK;
}

static Status meet_host(Transit *transit, int64_t number, Records records, const int32_t *places,
                        int64_t count)
{
    Runtime *runtime = transit->sorted->runtime;
    RecordsOrder order = transit->order;
    order.records = records;
    order.places = places;
    order.count = count;
    TRY(copy_piece(transit, number, false));
    TRY_COMPUTE(runtime->compute, "input order",
                particle_kernels(runtime->device).records_order(runtime->compute, &order));
    return copy_piece(transit, number, true);
}

/* Only the particles go back. */
static Status travel(Transit *transit, bool goes_back)
{
    Runtime *runtime = transit->sorted->runtime;
    AllToAll plan = goes_back ? all_to_all_reversed(&transit->plan) : transit->plan;
    Records from = goes_back ? transit->arrived : transit->sent;
    Records to = goes_back ? transit->sent : transit->arrived;
    AllToAllArray arrays[] = {{&plan, sizeof(Particle), from.particles, to.particles},
                              {&plan, sizeof(Force), from.forces, to.forces},
                              {&plan, sizeof(Force), from.remainders, to.remainders}};
    int count = goes_back ? 1 : 1 + (from.forces != NULL) + (from.remainders != NULL);
    TRY(all_to_all_on_devices(runtime->comm, runtime->compute, "input order", arrays, count,
                              &transit->exchange));
    return runtime_synchronize(runtime); /* unlike the next copy, this wait is watched */
}

static Status pick(Transit *transit, int64_t number, bool goes_back)
{
    Runtime *runtime = transit->sorted->runtime;
    RecordsPick job = {transit->places + places_of(transit, number).first,
                       sorted_records(transit->sorted), transit->sent, goes_back};
    TRY_COMPUTE(runtime->compute, "input order",
                particle_kernels(runtime->device).records_pick(runtime->compute, &job));
    return OK;
}

static Status meet_other_hosts(Transit *transit, int64_t number)
{
    World *world = transit->sorted->runtime->world;
    transit->sent.count = places_of(transit, number).count;
    TRY(pick(transit, number, false));
    TRY(all_to_all_plan(world, transit->counts + number * world->size, &transit->plan));
    transit->arrived.count = transit->plan.receives.items;
    TRY(travel(transit, false));
    TRY(meet_host(transit, number, transit->arrived, NULL, transit->arrived.count));
    if (!(transit->order.moves & STATE_TO_DEVICE)) {
        return OK;
    }
    TRY(travel(transit, true));
    return pick(transit, number, true);
}

static Status take_travellers(Transit *transit)
{
    int64_t most_sent = 0;
    for (int64_t number = 0; number < transit->order.cut.pieces; number++) {
        most_sent = size_max(most_sent, places_of(transit, number).count);
    }
    World *world = transit->sorted->runtime->world;
    int64_t has_remainders = transit->sorted->remainders != NULL; /* an empty rank has none */
    TRY(world_reduce(world, &has_remainders, 1, REDUCE_MAX));
    transit->arrived = take_records(transit, transit->order.piece.size, has_remainders);
    transit->sent = take_records(transit, most_sent, has_remainders);
    return world_agree(world, memory_check(&transit->memory));
}

static Status transfer_pieces(Transit *transit)
{
    SortedParticles *sorted = transit->sorted;
    World *world = sorted->runtime->world;
    take_arrays(transit, (double)sorted->count + 1);
    TRY(world_agree(world, memory_check(&transit->memory)));
    TRY(list_places(transit));
    TRY(world->size > 1 ? take_travellers(transit) : OK);
    for (int64_t number = 0; number < transit->order.cut.pieces; number++) {
        Range places = places_of(transit, number);
        TRY(world->size > 1 ? meet_other_hosts(transit, number)
                            : meet_host(transit, number, sorted_records(sorted),
                                        transit->places + places.first, places.count));
    }
    return runtime_synchronize(sorted->runtime);
}

Status input_order_transfer(SortedParticles *sorted, int moves, int64_t bodies, Bodies *host,
                            int64_t *checksum)
{
    Transit transit = {.sorted = sorted,
                       .host = host,
                       .memory.runtime = sorted->runtime,
                       .arena = {sorted->points.data, (double)sorted->points.bytes, 0},
                       .order = order_of(bodies, sorted->runtime->world->size, moves)};
    transit.order.first = host->range.first;
    transit.order.units = sorted->units;
    transit.order.checksum = checksum;
    sorted->has_points = false;
    Status status = runtime_drain(sorted->runtime, transfer_pieces(&transit));
    exchange_destroy(transit.exchange);
    all_to_all_free(&transit.plan);
    memory_release(&transit.memory);
    return status;
}
