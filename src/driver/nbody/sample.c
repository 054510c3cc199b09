#include "driver/nbody/sample.h"

#include <string.h>

enum { PIECE_BODIES = 1 << 16 };

/* A model with fewer bodies has the same density. */
static Status make_sample(const SampleSource *source, int64_t stride, Bodies *sample)
{
    double constant = source->nbody->spec.gravity.constant;
    Model model = source->model;
    model.count = sample->range.count;
    model.softenings = softenings_of_sample(model.softenings, stride);
    model_make(model, constant, sample);

    /* Every rank has the whole sample, and only that of rank 0 is placed. */
    World *world = source->nbody->world;
    Bodies counted = *sample;
    counted.range.count = world->rank == 0 ? counted.range.count : 0;
    return model_place(world, model, constant, &counted);
}

/* One of each `stride` bodies, by Fibonacci hashing: a fixed one would alias with a lattice. */
static int64_t sampled_index(int64_t k, int64_t stride, int64_t bodies)
{
    uint64_t hash = (uint64_t)k * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return k * stride + (int64_t)(hash % (uint64_t)size_min(stride, bodies - k * stride));
}

static void take_body(const Bodies *piece, int64_t i, int64_t k, Bodies *sample)
{
    memcpy(&sample->position[3 * k], &piece->position[3 * i], sizeof(double[3]));
    memcpy(&sample->velocity[3 * k], &piece->velocity[3 * i], sizeof(double[3]));
}

/* A body gets the mass of its whole run. One that is over twice as heavy as the sampled one, such
 * as a star among planets, is taken in its place. */
static void sample_piece(const Bodies *piece, int64_t stride, int64_t bodies, double *heaviest,
                         Bodies *sample)
{
    for (int64_t i = 0; i < piece->range.count; i++) {
        int64_t index = piece->range.first + i;
        int64_t k = index / stride;
        int64_t sampled = sampled_index(k, stride, bodies);
        double mass = piece->mass[i];
        *heaviest = index % stride == 0 ? 0 : *heaviest;
        if (index == sampled ? !(*heaviest > 2 * mass) : mass > 2 * *heaviest) {
            take_body(piece, i, k, sample);
            *heaviest = mass;
        }
        sample->mass[k] += mass;
    }
}

static Status read_sample(const BodyFile *file, int64_t stride, Bodies *sample)
{
    Range all = {0, file->header.count};
    int64_t most = size_min(size_max(PIECE_BODIES, file->chunk_bodies), all.count);
    Bodies piece;
    Memory memory = {0};
    bodies_take(&memory, (Range){0, most}, &piece);
    Status status = memory_check(&memory);
    double heaviest = 0;
    for (int64_t first = 0; !status && first < all.count; first += most) {
        piece.range = range_overlap(all, (Range){first, most});
        status = body_file_read_alone(file, &piece);
        if (!status) {
            sample_piece(&piece, stride, all.count, &heaviest, sample);
        }
    }
    memory_release(&memory);
    bodies_number(sample);
    return status;
}

static Status take(const void *context, int64_t stride, Bodies *sample)
{
    const SampleSource *source = context;
    return nbody_from_model(source->nbody) ? make_sample(source, stride, sample)
                                           : read_sample(&source->nbody->file, stride, sample);
}

BodySampler sample_of(const SampleSource *source)
{
    return (BodySampler){source->nbody->world, source->nbody->settings->dt, take, source};
}
