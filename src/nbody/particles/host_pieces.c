#include "nbody/particles/host_pieces.h"

#include "base/host.h"

/* A small part of the particles, so that it adds little to the host's memory. */
static int64_t piece_size(double particles)
{
    return (int64_t)fmin(particles, fmin(fmax(particles / 32, 1 << 16), 1 << 18));
}

static void take_piece(Memory *memory, double particles, bool with_forces, Records *piece)
{
    piece->count = piece_size(particles);
    MEMORY_TAKE_IN(memory, IN_PINNED, piece->particles, piece->count);
    if (with_forces) {
        MEMORY_TAKE_IN(memory, IN_PINNED, piece->forces, piece->count);
        MEMORY_TAKE_IN(memory, IN_PINNED, piece->remainders, piece->count);
    }
}

void host_pieces_count_memory(Memory *counter, double particles)
{
    Memory stage = memory_counter(counter->ranks);
    take_piece(&stage, particles, true, &(Records){0});
    memory_count_stage(counter, &stage);
}

static Status upload(SortedParticles *sorted, const Bodies *host, Memory *memory)
{
    Records piece = {0};
    take_piece(memory, (double)sorted->count, false, &piece);
    TRY(memory_check(memory));
    for (int64_t first = 0; first < sorted->count; first += piece.count) {
        int64_t count = size_min(piece.count, sorted->count - first);
#pragma omp parallel for num_threads(host_threads_for(count, host->threads))
        for (int64_t i = first; i < first + count; i++) {
            Particle *particle = &piece.particles[i - first];
            memcpy(particle->position, &host->position[3 * i], sizeof particle->position);
            memcpy(particle->velocity, &host->velocity[3 * i], sizeof particle->velocity);
            particle->mass = host->mass[i];
            particle->index = host->range.first + i;
        }
        TRY(runtime_copy(sorted->runtime, (Particle *)sorted->particles.data + first,
                         piece.particles, BYTES_OF(Particle, count)));
    }
    return OK;
}

Status host_pieces_upload(SortedParticles *sorted, const Bodies *host)
{
    TRY(sorted_replace(sorted, host->range.count));
    Memory memory = {.runtime = sorted->runtime};
    Status status = runtime_drain(sorted->runtime, upload(sorted, host, &memory));
    host_dismiss_threads();
    memory_release(&memory);
    return status;
}

static Status visit_pieces(SortedParticles *sorted, ForceVisitor *visit, void *context,
                           Memory *memory)
{
    Stream *compute = sorted->runtime->compute;
    Records all = sorted_records(sorted);
    Records piece = {0};
    take_piece(memory, (double)all.count, true, &piece);
    TRY(memory_check(memory));
    for (int64_t first = 0; first < all.count; first += piece.count) {
        int64_t count = size_min(piece.count, all.count - first);
        int64_t bytes = BYTES_OF(Force, count);
        TRY(all.remainders ? stream_copy(compute, piece.remainders, all.remainders + first, bytes)
                           : OK);
        TRY(stream_copy(compute, piece.forces, all.forces + first, bytes));
        TRY(runtime_copy(sorted->runtime, piece.particles, all.particles + first,
                         BYTES_OF(Particle, count)));
        for (int64_t k = 0; k < count; k++) {
            BodyForce body =
                body_force(&piece.particles[k], piece.forces[k],
                           all.remainders ? piece.remainders[k] : (Force){0}, sorted->units);
            visit(context, &body);
        }
    }
    return OK;
}

Status host_pieces_visit(SortedParticles *sorted, ForceVisitor *visit, void *context)
{
    Memory memory = {.runtime = sorted->runtime};
    Status status = runtime_drain(sorted->runtime, visit_pieces(sorted, visit, context, &memory));
    memory_release(&memory);
    return status;
}
