#include "nbody/particles/input_order.h"

#include "comm/all_to_all.h"
#include "kernels/particles/particles.h"

#include <stdlib.h>

enum { PIECE = 1 << 18 };

typedef struct {
    Particle particle;
    Force force;
} Traveller;

double homing_bytes(double particles)
{
    return 3 * fmin(particles, PIECE) * sizeof(Traveller);
}

static Status upload_pieces(Swarm *swarm, const Bodies *host, Particle *piece)
{
    for (int64_t first = 0; first < swarm->count; first += PIECE) {
        int64_t count = size_min(PIECE, swarm->count - first);
        for (int64_t i = first; i < first + count; i++) {
            Particle *particle = &piece[i - first];
            memcpy(particle->position, &host->position[3 * i], sizeof particle->position);
            memcpy(particle->velocity, &host->velocity[3 * i], sizeof particle->velocity);
            particle->mass = host->mass[i];
            particle->index = host->range.first + i;
        }
        TRY(stream_copy(swarm->runtime->compute, (Particle *)swarm->particles.data + first, piece,
                        BYTES_OF(*piece, count)));
        TRY(runtime_synchronize(swarm->runtime));
    }
    return OK;
}

Status homing_upload(Swarm *swarm, const Bodies *host)
{
    Particle *piece;
    TRY(swarm_replace(swarm, host->range.count));
    TRY(ALLOCATE(piece, size_min(PIECE, swarm->count)));
    Status status = runtime_drain(swarm->runtime, upload_pieces(swarm, host, piece));
    free(piece);
    return status;
}

typedef struct {
    Swarm *swarm;
    int64_t bodies;
    Bodies *host;
    Particle *particles; /* of one piece */
    Force *forces;
    int64_t *next; /* for each rank */
} Homing;

static Status wrap(Homing *homing, int64_t count, ItemsByRank *parcels)
{
    int ranks = homing->swarm->runtime->world->size;
    Range all = {0, homing->bodies};
    TRY(ALLOCATE(parcels->counts, ranks));
    TRY(host_allocate_large(count, sizeof(Traveller), &parcels->items));
    for (int64_t i = 0; i < count; i++) {
        parcels->counts[range_part_holding(all, ranks, homing->particles[i].index)]++;
    }
    for (int rank = 0; rank < ranks; rank++) {
        homing->next[rank] = parcels->total;
        parcels->total += parcels->counts[rank];
    }
    Traveller *travellers = parcels->items;
    for (int64_t i = 0; i < count; i++) {
        int64_t home = range_part_holding(all, ranks, homing->particles[i].index);
        travellers[homing->next[home]++] = (Traveller){homing->particles[i], homing->forces[i]};
    }
    return OK;
}

static void unwrap(const Homing *homing, ItemsByRank parcels)
{
    Bodies *host = homing->host;
    const Traveller *travellers = parcels.items;
    for (const Traveller *one = travellers; one < travellers + parcels.total; one++) {
        int64_t i = one->particle.index - host->range.first;
        for (int axis = 0; axis < 3; axis++) {
            host->position[3 * i + axis] = one->particle.position[axis];
            host->velocity[3 * i + axis] = one->particle.velocity[axis];
            host->acceleration[3 * i + axis] =
                one->force.acceleration[axis] * homing->swarm->units.acceleration;
        }
        host->potential[i] = one->force.potential * homing->swarm->units.potential;
    }
}

static Status send_piece(Homing *homing, Range piece)
{
    const Swarm *swarm = homing->swarm;
    Runtime *runtime = swarm->runtime;
    TRY(stream_copy(runtime->compute, homing->particles,
                    (Particle *)swarm->particles.data + piece.first,
                    BYTES_OF(Particle, piece.count)));
    TRY(stream_copy(runtime->compute, homing->forces, (Force *)swarm->forces.data + piece.first,
                    BYTES_OF(Force, piece.count)));
    TRY(runtime_synchronize(runtime));

    ItemsByRank parcels = {0};
    Status status = world_agree(runtime->world, wrap(homing, piece.count, &parcels));
    status = status ? status : all_to_all_items(runtime->world, sizeof(Traveller), &parcels);
    if (!status) {
        unwrap(homing, parcels);
    }
    free(parcels.items);
    free(parcels.counts);
    return status;
}

static Status send_pieces(Homing *homing)
{
    World *world = homing->swarm->runtime->world;
    int64_t count = homing->swarm->count;
    int64_t most = count;
    TRY(ALLOCATE(homing->particles, size_min(PIECE, count)));
    TRY(ALLOCATE(homing->forces, size_min(PIECE, count)));
    TRY(ALLOCATE(homing->next, world->size));
    TRY(world_reduce(world, &most, 1, REDUCE_MAX));
    for (int64_t first = 0; first < most; first += PIECE) {
        int64_t start = size_min(first, count);
        TRY(send_piece(homing, (Range){start, size_min(PIECE, count - start)}));
    }
    return OK;
}

Status homing_download(Swarm *swarm, int64_t bodies, Bodies *host)
{
    Homing homing = {.swarm = swarm, .bodies = bodies, .host = host};
    Status status = runtime_drain(swarm->runtime, send_pieces(&homing));
    free(homing.particles);
    free(homing.forces);
    free(homing.next);
    return status;
}
