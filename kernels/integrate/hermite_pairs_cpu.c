/* The pair kernel of the Hermite scheme, compiled once for each instruction set.
 *
 * A thread takes one target and one tile at a time, a vector of sources at once, and stays with a
 * tile while it can. The multiply-add units bound its speed. */
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"
#include "kernels/integrate/table.h"

static void interact(const HermiteTarget *target, HermiteTile tile, const double *sources,
                     double *partial)
{
    Vector softening = vector_of(softening_pair_squared(target->softening, tile.softening));
    Vector lane_numbers = vector_lane_numbers();
    int64_t itself = target->index - tile.bodies.first;
    Vector sums[HERMITE_SUMS] = {{0}};
    for (int64_t j = 0; j < tile.bodies.count; j += LANES) {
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
    }
    for (int k = 0; k < HERMITE_SUMS; k++) {
        partial[k] = vector_sum(sums[k]);
    }
}

static void run_pairs(const void *arguments, int threads)
{
    const HermiteJob *job = arguments;
    Range round = hermite_round(job);
    const HermiteTarget *targets = job->targets + round.first;
    int64_t tiles = job->tile_count;
#pragma omp parallel num_threads(host_threads_for(round.count * job->count, threads))
    {
#pragma omp for collapse(2)
        for (int64_t tile = 0; tile < tiles; tile++) {
            for (int64_t t = 0; t < round.count; t++) {
                interact(&targets[t], job->tiles[tile],
                         job->sources + tile * HERMITE_SOURCE_VALUES * HERMITE_TILE,
                         job->partial + (t * tiles + tile) * HERMITE_SUMS);
            }
        }
#pragma omp for nowait
        for (int64_t t = 0; t < round.count; t++) {
            HermiteForce force = {.number = targets[t].index + 1};
            for (int64_t tile = 0; tile < tiles; tile++) {
                for (int k = 0; k < HERMITE_SUMS; k++) {
                    force.sums[k] += job->partial[(t * tiles + tile) * HERMITE_SUMS + k];
                }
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
        READS(job->targets, BYTES_OF(HermiteTarget, hermite_most_targets(job))),
        WRITES(job->partial, hermite_partial_bytes(job)),
        WRITES(job->forces + job->rank * job->capacity, BYTES_OF(HermiteForce, job->capacity)),
    };
    return CPU_LAUNCH(stream, "forces and jerks", run_pairs, job, accesses);
}

void FOR_VECTOR(cpu_add_hermite_pairs)(IntegrateKernels *kernels)
{
    kernels->hermite_pairs = launch_pairs;
}
