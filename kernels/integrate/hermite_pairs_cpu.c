/* The pair kernel of the Hermite scheme, compiled once for each instruction set.
 *
 * A thread takes one target and one tile at a time, a vector of sources at once, and stays with a
 * tile while it can. The multiply-add units bound its speed. */
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"
#include "kernels/integrate/table.h"

/* As hermite_tide_key, in the upper half of each lane. */
static inline Vector tide_keys(Vector tides, VectorMask places)
{
    return (Vector)(((VectorMask)tides & -((int64_t)HERMITE_TILE << 32)) | places << 32);
}

/* Returns the key of the strongest tide. */
static uint32_t interact(const HermiteJob *job, const HermiteTarget *target, int64_t number,
                         double *partial)
{
    HermiteTile tile = job->tiles[number];
    const double *sources = job->sources + number * HERMITE_SOURCE_VALUES * HERMITE_TILE;
    VectorMask places = __builtin_convertvector(vector_lane_numbers(), VectorMask);
    Vector strongest = {0};
    Vector softening = vector_of(softening_pair_squared(target->softening, tile.softening));
    Vector lane_numbers = vector_lane_numbers();
    int64_t itself = target->place - number * HERMITE_TILE;
    Vector sums[HERMITE_SUMS] = {{0}};
    for (int64_t j = 0; j < tile.count; j += LANES) {
        Vector apart[3];
        Vector moving[3];
        Vector squared = softening;
        Vector receding = {0};
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] =
                *(const Vector *)&sources[axis * HERMITE_TILE + j] - target->position[axis];
            moving[axis] =
                *(const Vector *)&sources[(3 + axis) * HERMITE_TILE + j] - target->velocity[axis];
            squared = vector_multiply_add(apart[axis], apart[axis], squared);
            receding = vector_multiply_add(apart[axis], moving[axis], receding);
        }
        Vector inverse = (Vector)((VectorMask)vector_inverse_root(squared) &
                                  (lane_numbers != (double)(itself - j)));
        Vector inverse_squared = inverse * inverse;
        Vector size = *(const Vector *)&sources[6 * HERMITE_TILE + j] * inverse_squared;
        Vector pull = size * inverse;
        Vector fading = -3 * receding * inverse_squared;
        for (int axis = 0; axis < 3; axis++) {
            sums[axis] = vector_multiply_add(pull, apart[axis], sums[axis]);
            sums[HERMITE_JERK + axis] =
                vector_multiply_add(pull, vector_multiply_add(fading, apart[axis], moving[axis]),
                                    sums[HERMITE_JERK + axis]);
        }
        sums[HERMITE_PULLS] += size;
        sums[HERMITE_TIDES] += pull;
        Vector keys = tide_keys(pull, places + j);
        strongest = vector_choose(keys > strongest, keys, strongest);
    }
    for (int k = 0; k < HERMITE_SUMS; k++) {
        partial[k] = vector_sum(sums[k]);
    }
    double key = 0;
    for (int lane = 0; lane < LANES; lane++) {
        key = strongest[lane] > key ? strongest[lane] : key;
    }
    return (uint32_t)(bits_of_double(key) >> 32);
}

/* The tidal tensor of all sources but the target and its neighbour. */
static SymmetricTensor other_tides(const HermiteJob *job, const HermiteTarget *target,
                                   int64_t neighbour)
{
    Vector sums[6] = {{0}};
    for (int64_t number = 0; number < job->tile_count; number++) {
        const double *sources = job->sources + number * HERMITE_SOURCE_VALUES * HERMITE_TILE;
        for (int64_t j = 0; j < job->tiles[number].count; j += LANES) {
            Vector places = vector_lane_numbers() + (double)(number * HERMITE_TILE + j);
            Vector apart[3];
            Vector squared = vector_of(softening_pair_squared(0, job->tiles[number].softening));
            for (int axis = 0; axis < 3; axis++) {
                apart[axis] =
                    *(const Vector *)&sources[axis * HERMITE_TILE + j] - target->position[axis];
                squared = vector_multiply_add(apart[axis], apart[axis], squared);
            }
            Vector inverse =
                (Vector)((VectorMask)vector_inverse_root(squared) &
                         (places != (double)target->place) & (places != (double)neighbour));
            Vector tide =
                *(const Vector *)&sources[6 * HERMITE_TILE + j] * inverse * inverse * inverse;
            for (int axis = 0; axis < 3; axis++) {
                Vector along = 3 * tide * inverse * inverse * apart[axis];
                sums[axis] += along * apart[axis] - tide;
                sums[3 + axis] += along * apart[(axis + 1) % 3];
            }
        }
    }
    SymmetricTensor tensor;
    for (int k = 0; k < 6; k++) {
        tensor.of[k] = vector_sum(sums[k]);
    }
    return tensor;
}

static int32_t strongest_binary(const HermiteJob *job, const HermiteTarget *target,
                                int64_t neighbour)
{
    int64_t key = 0;
    for (int64_t b = 0; b < job->clock->binaries; b++) {
        key = size_max(key, hermite_binary_key(&job->binaries[b], target, neighbour));
    }
    return hermite_key_place(key);
}

static void run_pairs(const void *arguments, int threads)
{
    const HermiteJob *job = arguments;
    Range round = hermite_round(job);
    const HermiteTarget *targets = job->targets + round.first;
    int64_t tiles = job->tile_count;
#pragma omp parallel num_threads(host_threads_for(round.count *tiles *HERMITE_TILE, threads))
    {
#pragma omp for collapse(2)
        for (int64_t tile = 0; tile < tiles; tile++) {
            for (int64_t t = 0; t < round.count; t++) {
                job->strongest[t * tiles + tile] = interact(
                    job, &targets[t], tile, job->partial + (t * tiles + tile) * HERMITE_SUMS);
            }
        }
#pragma omp for nowait
        for (int64_t t = 0; t < round.count; t++) {
            HermiteForce force = {.number = (int32_t)targets[t].place + 1};
            int64_t key = 0;
            for (int64_t tile = 0; tile < tiles; tile++) {
                for (int k = 0; k < HERMITE_SUMS; k++) {
                    force.sums[k] += job->partial[(t * tiles + tile) * HERMITE_SUMS + k];
                }
                key = size_max(key, hermite_wide_key(job->strongest[t * tiles + tile], tile));
            }
            force.neighbour = hermite_key_place(key);
            force.binary = strongest_binary(job, &targets[t], force.neighbour);
            if (job->partner[job->body_at[targets[t].place]]) {
                force.other_tides = other_tides(job, &targets[t], force.neighbour);
            }
            job->forces[job->rank * job->capacity + t] = force;
        }
    }
}

static Status launch_pairs(Stream *stream, const HermiteJob *job)
{
    Access accesses[] = {
        READS(job->clock, sizeof(HermiteClock)),
        READS(job->tiles, BYTES_OF(HermiteTile, job->tile_count)),
        READS(job->sources, hermite_source_bytes(job)),
        READS(job->binaries, BYTES_OF(HermiteBinarySource, hermite_most_binaries(job))),
        READS(job->partner, BYTES_OF(int64_t, job->count)),
        READS(job->body_at, BYTES_OF(int32_t, job->places)),
        READS(job->targets, BYTES_OF(HermiteTarget, hermite_most_targets(job))),
        WRITES(job->partial, BYTES_OF(double[HERMITE_SUMS], hermite_partials(job))),
        WRITES(job->strongest, BYTES_OF(uint32_t, hermite_partials(job))),
        WRITES(job->forces + job->rank * job->capacity, BYTES_OF(HermiteForce, job->capacity)),
    };
    return CPU_LAUNCH(stream, "forces and jerks", run_pairs, job, accesses);
}

void FOR_VECTOR(cpu_add_hermite_pairs)(IntegrateKernels *kernels)
{
    kernels->hermite_pairs = launch_pairs;
}
