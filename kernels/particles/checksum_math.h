/* A body's part of a run's checksum: XXH64 of its position, velocity, mass and id, seeded with its
 * global index. The xxHash library has no code for GPUs. */
#pragma once

#include "kernels/particles/input_order.h"

enum { HASHED_WORDS = 8, HASH_LANES = 4 };

#define HASH_PRIME_1 UINT64_C(0x9e3779b185ebca87)
#define HASH_PRIME_2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define HASH_PRIME_3 UINT64_C(0x165667b19e3779f9)
#define HASH_PRIME_4 UINT64_C(0x85ebca77c2b2ae63)

FORMULA uint64_t rotated_left(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

FORMULA uint64_t hash_round(uint64_t lane, uint64_t word)
{
    return rotated_left(lane + word * HASH_PRIME_2, 31) * HASH_PRIME_1;
}

FORMULA uint64_t hash_words(const uint64_t words[HASHED_WORDS], uint64_t seed)
{
    uint64_t lanes[HASH_LANES] = {seed + HASH_PRIME_1 + HASH_PRIME_2, seed + HASH_PRIME_2, seed,
                                  seed - HASH_PRIME_1};
    for (int w = 0; w < HASHED_WORDS; w++) {
        lanes[w % HASH_LANES] = hash_round(lanes[w % HASH_LANES], words[w]);
    }
    uint64_t hash = rotated_left(lanes[0], 1) + rotated_left(lanes[1], 7) +
                    rotated_left(lanes[2], 12) + rotated_left(lanes[3], 18);
    for (int lane = 0; lane < HASH_LANES; lane++) {
        hash = (hash ^ hash_round(0, lanes[lane])) * HASH_PRIME_1 + HASH_PRIME_4;
    }
    hash += HASHED_WORDS * sizeof(uint64_t);
    hash = (hash ^ hash >> 33) * HASH_PRIME_2;
    hash = (hash ^ hash >> 29) * HASH_PRIME_3;
    return hash ^ hash >> 32;
}

FORMULA void checksum_add(int64_t *checksum, const Particle *body, uint64_t id)
{
    uint64_t words[HASHED_WORDS];
    bool is_finite = true;
    for (int axis = 0; axis < 3; axis++) {
        words[axis] = (uint64_t)bits_of_double(body->position[axis]);
        words[3 + axis] = (uint64_t)bits_of_double(body->velocity[axis]);
        is_finite = is_finite && isfinite(body->position[axis]) && isfinite(body->velocity[axis]);
    }
    words[6] = (uint64_t)bits_of_double(body->mass);
    words[7] = id;
    add_atomically(&checksum[body->index % CHECKSUM_SUMS],
                   (int64_t)hash_words(words, (uint64_t)body->index));
    if (!is_finite) {
        add_atomically(&checksum[CHECKSUM_SUMS], 1);
    }
}

FORMULA void arrays_checksum_at(const ArraysChecksum *job, int64_t i)
{
    Particle body = {{0, 0, 0}, {0, 0, 0}, job->mass[i], job->bodies.first + i};
    for (int axis = 0; axis < 3; axis++) {
        body.position[axis] = job->position[3 * i + axis];
        body.velocity[axis] = job->velocity[3 * i + axis];
    }
    checksum_add(job->checksum, &body, job->id[i]);
}
