#include "nbody/particles/input_order.h"

#include "base/host.h"
#include "comm/all_to_all.h"
#include "kernels/particles/particles.h"

#include <stdlib.h>

/* A piece has runs from all over a rank's particles. Neighbours in space are often neighbours in
 * the input too, and a few ranks would else get all of every rank's piece. */
enum { RUNS = 16 };

/* A small part of the particles, so that it adds little to the host's memory. */
static int64_t piece_size(double particles)
{
    return (int64_t)fmin(fmax(particles / 32, 1 << 16), 1 << 18) / RUNS * RUNS;
}

static Status upload_pieces(SortedParticles *sorted, const Bodies *host, Particle *piece)
{
    int64_t size = piece_size((double)sorted->count);
    for (int64_t first = 0; first < sorted->count; first += size) {
        int64_t count = size_min(size, sorted->count - first);
#pragma omp parallel for num_threads(host_threads_for(count, host->threads))
        for (int64_t i = first; i < first + count; i++) {
            Particle *particle = &piece[i - first];
            memcpy(particle->position, &host->position[3 * i], sizeof particle->position);
            memcpy(particle->velocity, &host->velocity[3 * i], sizeof particle->velocity);
            particle->mass = host->mass[i];
            particle->index = host->range.first + i;
        }
        TRY(stream_copy(sorted->runtime->compute, (Particle *)sorted->particles.data + first, piece,
                        BYTES_OF(*piece, count)));
        TRY(runtime_synchronize(sorted->runtime));
    }
    return OK;
}

Status input_order_upload(SortedParticles *sorted, const Bodies *host)
{
    TRY(sorted_replace(sorted, host->range.count));
    Memory memory = {.runtime = sorted->runtime};
    Particle *piece = NULL;
    MEMORY_TAKE_IN(&memory, IN_PINNED, piece,
                   size_min(piece_size((double)sorted->count), sorted->count));
    Status status = memory_check(&memory);
    status = status ? status : runtime_drain(sorted->runtime, upload_pieces(sorted, host, piece));
    host_dismiss_threads();
    memory_release(&memory);
    return status;
}

/* Of one piece. Forces have remainders if the particles do. */
typedef enum { PARTICLES, FORCES, REMAINDERS, RECORD_ARRAYS } RecordArray;

static int64_t item_bytes(int array)
{
    return array == PARTICLES ? sizeof(Particle) : sizeof(Force);
}

typedef struct {
    char *of[RECORD_ARRAYS];
    int64_t count;
} Records;

typedef struct {
    SortedParticles *sorted;
    int moves;
    int arrays;   /* the first so many are needed */
    int64_t size; /* of a piece, at most */
    int64_t pieces;
    Memory memory;
    Records piece;

    int64_t bodies;
    Bodies *host;
    Records sent;    /* the piece, in the order of the ranks */
    int32_t *places; /* there, of each */
    int64_t *next;   /* for each rank */
    AllToAll plan;
} Transit;

static void take_records(Memory *memory, MemorySpace space, int arrays, double count,
                         Records *records)
{
    for (int array = 0; array < arrays; array++) {
        memory_take_in(memory, space, count, (size_t)item_bytes(array), &records->of[array]);
    }
}

static void take_piece(Memory *memory, int ranks, double count, Transit *transit)
{
    take_records(memory, IN_PINNED, transit->arrays, count, &transit->piece);
    if (ranks > 1) {
        take_records(memory, IN_HOST, transit->arrays, count, &transit->sent);
        MEMORY_TAKE_IN(memory, IN_HOST, transit->places, count);
        MEMORY_TAKE_IN(memory, IN_HOST, transit->next, ranks);
    }
}

void input_order_count_memory(Memory *counter, double particles)
{
    double piece = fmin(particles, (double)piece_size(particles));
    Memory stage = memory_counter(counter->ranks);
    take_piece(&stage, stage.ranks, piece, &(Transit){.arrays = RECORD_ARRAYS});
    take_records(&stage, IN_HOST, RECORD_ARRAYS, stage.ranks > 1 ? piece : 0, &(Records){0});
    memory_count_stage(counter, &stage);
}

static Transit transit_of(SortedParticles *sorted, int moves)
{
    int with_forces = sorted->remainders ? REMAINDERS + 1 : FORCES + 1;
    int64_t size = piece_size((double)sorted->count);
    return (Transit){.sorted = sorted,
                     .moves = moves,
                     .arrays = moves & FORCES_TO_HOST ? with_forces : PARTICLES + 1,
                     .size = size,
                     .pieces = size_divide_up(sorted->count, size),
                     .memory.runtime = sorted->runtime};
}

/* Only the particles go back to the device. */
static Status copy_piece(Transit *transit, int64_t number, bool to_device)
{
    const SortedParticles *sorted = transit->sorted;
    Records *piece = &transit->piece;
    piece->count = 0;
    int64_t run = transit->size / RUNS;
    for (int64_t first = number * run; first < sorted->count; first += transit->pieces * run) {
        int64_t count = size_min(run, sorted->count - first);
        for (int array = 0; array < (to_device ? PARTICLES + 1 : transit->arrays); array++) {
            char *on_device = array == PARTICLES ? sorted->particles.data
                              : array == FORCES  ? sorted->forces.data
                                                 : sorted->remainders;
            char *there = on_device + first * item_bytes(array);
            char *here = piece->of[array] + piece->count * item_bytes(array);
            TRY(stream_copy(sorted->runtime->compute, to_device ? there : here,
                            to_device ? here : there, count * item_bytes(array)));
        }
        piece->count += count;
    }
    return runtime_synchronize(sorted->runtime);
}

static Particle *particle_in(const Records *records, int64_t i)
{
    return (Particle *)records->of[PARTICLES] + i;
}

static BodyForce force_in(const Transit *transit, const Records *records, int64_t i)
{
    Force rest =
        transit->arrays > REMAINDERS ? ((const Force *)records->of[REMAINDERS])[i] : (Force){0};
    return body_force(particle_in(records, i), ((const Force *)records->of[FORCES])[i], rest,
                      transit->sorted->units);
}

static void move_vector(int moves, double on_host[3], double in_record[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double was = moves & STATE_TO_DEVICE ? on_host[axis] : 0;
        if (moves & STATE_TO_HOST) {
            on_host[axis] = in_record[axis];
        }
        if (moves & STATE_TO_DEVICE) {
            in_record[axis] = was;
        }
    }
}

/* The records are of the host's bodies, and may get the state that those had. */
static void meet_host(const Transit *transit, const Records *records)
{
    enum { LOOK_AHEAD = 16 };
    Bodies *host = transit->host;
#pragma omp parallel for num_threads(host_threads_for(records->count, host->threads))
    for (int64_t k = 0; k < records->count; k++) {
        int64_t later = particle_in(records, size_min(k + LOOK_AHEAD, records->count - 1))->index;
        __builtin_prefetch(&host->position[3 * (later - host->range.first)]);
        __builtin_prefetch(&host->velocity[3 * (later - host->range.first)]);

        Particle *particle = particle_in(records, k);
        int64_t i = particle->index - host->range.first;
        move_vector(transit->moves, &host->position[3 * i], particle->position);
        move_vector(transit->moves, &host->velocity[3 * i], particle->velocity);
        if (transit->moves & FORCES_TO_HOST) {
            BodyForce body = force_in(transit, records, k);
            memcpy(&host->acceleration[3 * i], body.acceleration, sizeof body.acceleration);
            host->potential[i] = body.potential;
        }
    }
}

static Status pack_by_home(Transit *transit)
{
    World *world = transit->sorted->runtime->world;
    const Records *piece = &transit->piece;
    memset(transit->next, 0, (size_t)BYTES_OF(int64_t, world->size));
    for (int64_t k = 0; k < piece->count; k++) {
        transit->places[k] = (int32_t)range_part_holding((Range){0, transit->bodies}, world->size,
                                                         particle_in(piece, k)->index);
        transit->next[transit->places[k]]++;
    }
    TRY(all_to_all_plan(world, transit->next, &transit->plan));
    const PeerList *homes = &transit->plan.sends;
    for (const Peer *home = homes->peers; home < homes->peers + homes->count; home++) {
        transit->next[home->rank] = home->items.first;
    }
    for (int64_t k = 0; k < piece->count; k++) {
        int32_t place = transit->places[k] = (int32_t)transit->next[transit->places[k]]++;
        *particle_in(&transit->sent, place) = *particle_in(piece, k);
        for (int array = FORCES; array < transit->arrays; array++) {
            ((Force *)transit->sent.of[array])[place] = ((const Force *)piece->of[array])[k];
        }
    }
    return OK;
}

static Status go_home_and_back(Transit *transit, const Records *arrived)
{
    World *world = transit->sorted->runtime->world;
    const Records *sent = &transit->sent;
    for (int array = 0; array < transit->arrays; array++) {
        TRY(all_to_all_on_hosts(world, (AllToAllArray){&transit->plan, item_bytes(array),
                                                       sent->of[array], arrived->of[array]}));
    }
    meet_host(transit, arrived);
    if (!(transit->moves & STATE_TO_DEVICE)) {
        return OK;
    }
    AllToAll back = all_to_all_reversed(&transit->plan);
    TRY(all_to_all_on_hosts(world, (AllToAllArray){&back, sizeof(Particle), arrived->of[PARTICLES],
                                                   sent->of[PARTICLES]}));
    for (int64_t k = 0; k < transit->piece.count; k++) {
        *particle_in(&transit->piece, k) = *particle_in(sent, transit->places[k]);
    }
    return OK;
}

static Status meet_other_hosts(Transit *transit)
{
    TRY(pack_by_home(transit));
    Memory memory = {0};
    Records arrived = {.count = transit->plan.receives.items};
    take_records(&memory, IN_HUGE_PAGES, transit->arrays, (double)arrived.count, &arrived);
    Status status = world_agree(transit->sorted->runtime->world, memory_check(&memory));
    if (!status && (status = go_home_and_back(transit, &arrived))) {
        memory_abandon(&memory);
        memory_abandon(&transit->memory);
    }
    memory_release(&memory);
    return status;
}

static Status transfer_pieces(Transit *transit)
{
    World *world = transit->sorted->runtime->world;
    take_piece(&transit->memory, world->size,
               (double)size_min(transit->size, transit->sorted->count), transit);
    TRY(world_agree(world, memory_check(&transit->memory)));
    TRY(world_reduce(world, &transit->pieces, 1, REDUCE_MAX));
    for (int64_t number = 0; number < transit->pieces; number++) {
        TRY(copy_piece(transit, number, false));
        if (world->size > 1) {
            TRY(meet_other_hosts(transit));
        } else {
            meet_host(transit, &transit->piece);
        }
        TRY(transit->moves & STATE_TO_DEVICE ? copy_piece(transit, number, true) : OK);
    }
    return OK;
}

Status input_order_transfer(SortedParticles *sorted, int moves, int64_t bodies, Bodies *host)
{
    Transit transit = transit_of(sorted, moves);
    transit.bodies = bodies;
    transit.host = host;
    Status status = runtime_drain(sorted->runtime, transfer_pieces(&transit));
    host_dismiss_threads();
    all_to_all_free(&transit.plan);
    memory_release(&transit.memory);
    return status;
}

static Status visit_pieces(Transit *transit, ForceVisitor *visit, void *context)
{
    take_piece(&transit->memory, 1, (double)size_min(transit->size, transit->sorted->count),
               transit);
    TRY(memory_check(&transit->memory));
    for (int64_t number = 0; number < transit->pieces; number++) {
        TRY(copy_piece(transit, number, false));
        for (int64_t k = 0; k < transit->piece.count; k++) {
            BodyForce body = force_in(transit, &transit->piece, k);
            visit(context, &body);
        }
    }
    return OK;
}

Status input_order_visit(SortedParticles *sorted, ForceVisitor *visit, void *context)
{
    Transit transit = transit_of(sorted, FORCES_TO_HOST);
    Status status = runtime_drain(sorted->runtime, visit_pieces(&transit, visit, context));
    memory_release(&transit.memory);
    return status;
}
