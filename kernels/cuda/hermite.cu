/* The kernels of the Hermite scheme.
 *
 * For the pairs, a warp keeps a tile of sources in registers, HELD in each lane, and lets targets
 * pass by one at a time. The grid just fills the card, and its warps share the table of tiles and
 * targets evenly, so one target keeps as many of them busy as there are tiles. A second kernel adds
 * each target's sums over the tiles. Neither order of addition depends on the other targets.
 *
 * A pair takes 34 operations of the FP64 units, which bound the speed. */
#include "kernels/cuda/invert.cuh"
#include "kernels/cuda/launch.cuh"

#include "kernels/math/hermite.h"

namespace
{

constexpr int HELD = HERMITE_TILE / WARP;
constexpr int PAIR_THREADS = 4 * WARP;
constexpr int PAIR_BLOCKS = 2; /* on each multiprocessor */
constexpr int TOTAL_THREADS = 8 * WARP;
constexpr int TOTAL_BLOCKS = 8;

using Sources = double[HERMITE_SOURCE_VALUES][HELD];
using Sums = double[HERMITE_SUMS];

/* `itself` is the target's place in the tile, less the lane. That source is left out, as one that
 * is softened and has no mass. */
__device__ __forceinline__ void meet(const Sources &held, const HermiteTarget &target,
                                     double softening_squared, int itself, Sums &sums)
{
#pragma unroll
    for (int h = 0; h < HELD; h++) {
        double apart[3];
        double moving[3];
        double squared = h * WARP == itself ? 1 : softening_squared;
        double mass = h * WARP == itself ? 0 : held[6][h];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = held[axis][h] - target.position[axis];
            moving[axis] = held[3 + axis][h] - target.velocity[axis];
            squared = fma(apart[axis], apart[axis], squared);
        }
        double receding = fma(apart[2], moving[2], fma(apart[1], moving[1], apart[0] * moving[0]));
        Inverse<double> inverse = invert(squared);
        double pull = mass * inverse.cubed;
        double fading = -3 * receding * inverse.squared;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            sums[axis] = fma(pull, apart[axis], sums[axis]);
            sums[HERMITE_JERK + axis] =
                fma(pull, fma(fading, apart[axis], moving[axis]), sums[HERMITE_JERK + axis]);
        }
        sums[HERMITE_PULLS] = fma(mass, inverse.squared, sums[HERMITE_PULLS]);
        sums[HERMITE_TIDES] += pull;
    }
}

/* Gives each lane the warp's total of sum number lane / 4. At each of the first exchanges a lane
 * keeps half of its sums and hands over the others, which takes 9 additions in place of 40. */
__device__ __forceinline__ double fold(Sums &sums, int lane)
{
#pragma unroll
    for (int kept = HERMITE_SUMS / 2; kept > 0; kept /= 2) {
        bool upper = (lane & (4 * kept)) != 0;
#pragma unroll
        for (int k = 0; k < kept; k++) {
            double own = upper ? sums[kept + k] : sums[k];
            double other = upper ? sums[k] : sums[kept + k];
            sums[k] = own + __shfl_xor_sync(ALL_LANES, other, 4 * kept);
        }
    }
    sums[0] += __shfl_xor_sync(ALL_LANES, sums[0], 2);
    return sums[0] + __shfl_xor_sync(ALL_LANES, sums[0], 1);
}

/* The round's targets from `first` up to `end` meet one tile. */
__device__ __forceinline__ void pass_tile(const HermiteJob &job, const HermiteTarget *targets,
                                          int number, int first, int end)
{
    int lane = static_cast<int>(threadIdx.x) % WARP;
    HermiteTile tile = job.tiles[number];
    const double *sources =
        job.sources + static_cast<int64_t>(number) * HERMITE_SOURCE_VALUES * HERMITE_TILE;
    Sources held;
#pragma unroll
    for (int k = 0; k < HERMITE_SOURCE_VALUES; k++) {
#pragma unroll
        for (int h = 0; h < HELD; h++) {
            held[k][h] = sources[k * HERMITE_TILE + h * WARP + lane];
        }
    }

    HermiteTarget target = targets[first];
#pragma unroll 1
    for (int t = first; t < end; t++) {
        Sums sums = {};
        meet(held, target, softening_pair_squared(target.softening, tile.softening),
             static_cast<int>(target.index - tile.bodies.first) - lane, sums);
        target = targets[min(t + 1, end - 1)]; /* it arrives during the fold */
        double total = fold(sums, lane);
        if (lane % 4 == 0) {
            job.partial[(t * job.tile_count + number) * HERMITE_SUMS + lane / 4] = total;
        }
    }
}

__global__ __launch_bounds__(PAIR_THREADS,
                             PAIR_BLOCKS) void pairs_kernel(const __grid_constant__ HermiteJob job)
{
    Range round = hermite_round(&job);
    int count = static_cast<int>(round.count);
    int64_t warps = gridDim.x * (PAIR_THREADS / WARP);
    int64_t warp = (blockIdx.x * PAIR_THREADS + threadIdx.x) / WARP;
    int at = static_cast<int>(job.tile_count * count * warp / warps);
    int end = static_cast<int>(job.tile_count * count * (warp + 1) / warps);
    while (at < end) {
        int first = at % count;
        int taken = min(end - at, count - first);
        pass_tile(job, job.targets + round.first, at / count, first, first + taken);
        at += taken;
    }
}

/* A block takes one target at a time. Each thread adds one of its sums over every 32nd tile, and
 * then eight threads add up those. Memory bounds the speed. */
__global__
__launch_bounds__(TOTAL_THREADS,
                  TOTAL_BLOCKS) void totals_kernel(const __grid_constant__ HermiteJob job)
{
    __shared__ double shares[TOTAL_THREADS];
    Range round = hermite_round(&job);
    int64_t values = job.tile_count * HERMITE_SUMS;
    int k = static_cast<int>(threadIdx.x);
    for (int64_t t = blockIdx.x; t < round.count; t += gridDim.x) {
        const double *partial = job.partial + t * values;
        double share = 0;
#pragma unroll 8
        for (int64_t at = k; at < values; at += TOTAL_THREADS) {
            share += partial[at];
        }
        shares[k] = share;
        __syncthreads();

        HermiteForce *force = &job.forces[job.rank * job.capacity + t];
        if (k < HERMITE_SUMS) {
            double total = 0;
#pragma unroll
            for (int at = 0; at < TOTAL_THREADS; at += HERMITE_SUMS) {
                total += shares[at + k];
            }
            force->sums[k] = total;
        } else if (k == HERMITE_SUMS) {
            force->number = job.targets[round.first + t].index + 1;
        }
        __syncthreads();
    }
}

Status launch_pairs(Stream *stream, const HermiteJob *job)
{
    int processors;
    TRY(cuda_status(
        cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, stream->device->gpu),
        "counting multiprocessors"));
    TRY(launch(stream, "forces and jerks", pairs_kernel, processors * PAIR_BLOCKS, PAIR_THREADS,
               *job));
    auto grid = static_cast<unsigned>(size_min(job->capacity, processors * TOTAL_BLOCKS));
    return launch(stream, "totals", totals_kernel, grid, TOTAL_THREADS, *job);
}

Status begin(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_begin_at>(stream, "levels", job, job->count);
}

Status advance(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_advance_at>(stream, "advance", job, 1);
}

Status predict(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_predict_at>(stream, "predict", job,
                                                       job->tile_count * HERMITE_TILE);
}

Status correct(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_correct_at>(stream, "correct", job,
                                                       job->ranks * job->capacity);
}

} // namespace

void cuda_add_hermite_kernels(Kernels *kernels)
{
    kernels->hermite_begin = begin;
    kernels->hermite_advance = advance;
    kernels->hermite_predict = predict;
    kernels->hermite_pairs = launch_pairs;
    kernels->hermite_correct = correct;
}
