/* The kernels of the Hermite scheme.
 *
 * For the pairs, a block keeps a tile of sources in shared memory, and takes 32 targets at a time:
 * one for each lane, with a quarter of the sources for each warp. The grid just fills the card, and
 * its blocks share the table of tiles and targets evenly, so one target keeps as many of them busy
 * as there are tiles. A second kernel adds each target's sums over the tiles. Neither order of
 * addition depends on the other targets.
 *
 * A pair takes 34 operations of the FP64 units, which bound the speed. */
#include "kernels/cuda/invert.cuh"
#include "kernels/cuda/launch.cuh"

#include "kernels/math/hermite.h"

namespace
{

constexpr int PAIR_WARPS = 4;
constexpr int PAIR_THREADS = PAIR_WARPS * WARP;
constexpr int PAIR_BLOCKS = 4; /* on each multiprocessor */
constexpr int TOTAL_THREADS = 8 * WARP;
constexpr int TOTAL_BLOCKS = 8;

struct alignas(16) Source {
    double values[HERMITE_SOURCE_VALUES];
};

struct Shared {
    Source sources[HERMITE_TILE];
    double sums[PAIR_WARPS][WARP][HERMITE_SUMS + 1]; /* the gap spreads them over the banks */
};

/* The target itself is left out, as a source that is softened and has no mass. */
__device__ __forceinline__ void meet(Source source, const HermiteTarget &target,
                                     double softening_squared, bool is_itself,
                                     double (&sums)[HERMITE_SUMS])
{
    double apart[3];
    double moving[3];
    double squared = is_itself ? 1 : softening_squared;
    double mass = is_itself ? 0 : source.values[6];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = source.values[axis] - target.position[axis];
        moving[axis] = source.values[3 + axis] - target.velocity[axis];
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

__device__ __forceinline__ void load_tile(const HermiteJob &job, int number, Shared &shared)
{
    const double *sources =
        job.sources + static_cast<int64_t>(number) * HERMITE_SOURCE_VALUES * HERMITE_TILE;
#pragma unroll
    for (int first = 0; first < HERMITE_TILE; first += PAIR_THREADS) {
        int i = first + static_cast<int>(threadIdx.x);
#pragma unroll
        for (int k = 0; k < HERMITE_SOURCE_VALUES; k++) {
            shared.sources[i].values[k] = sources[k * HERMITE_TILE + i];
        }
    }
}

/* Up to a warp's worth of the round's targets, from `first` on, meet the tile that is loaded. */
__device__ __forceinline__ void pass_tile(const HermiteJob &job, Range round, int number, int first,
                                          Shared &shared)
{
    constexpr int SHARE = HERMITE_TILE / PAIR_WARPS;
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int warp = static_cast<int>(threadIdx.x) / WARP;
    int count = min(static_cast<int>(round.count) - first, WARP);
    HermiteTile tile = job.tiles[number];
    HermiteTarget target = job.targets[round.first + first + min(lane, count - 1)];
    double softening_squared = softening_pair_squared(target.softening, tile.softening);
    int itself = static_cast<int>(target.index - tile.bodies.first) - warp * SHARE;
    __syncthreads();

    double sums[HERMITE_SUMS] = {};
#pragma unroll 4
    for (int i = 0; i < SHARE; i++) {
        meet(shared.sources[warp * SHARE + i], target, softening_squared, i == itself, sums);
    }
#pragma unroll
    for (int k = 0; k < HERMITE_SUMS; k++) {
        shared.sums[warp][lane][k] = sums[k];
    }
    __syncthreads();

    for (int at = static_cast<int>(threadIdx.x); at < count * HERMITE_SUMS; at += PAIR_THREADS) {
        int t = at / HERMITE_SUMS;
        int k = at % HERMITE_SUMS;
        double total = shared.sums[0][t][k];
#pragma unroll
        for (int other = 1; other < PAIR_WARPS; other++) {
            total += shared.sums[other][t][k];
        }
        job.partial[((first + t) * job.tile_count + number) * HERMITE_SUMS + k] = total;
    }
}

__global__ __launch_bounds__(PAIR_THREADS,
                             PAIR_BLOCKS) void pairs_kernel(const __grid_constant__ HermiteJob job)
{
    __shared__ Shared shared;
    Range round = hermite_round(&job);
    int groups = (static_cast<int>(round.count) + WARP - 1) / WARP;
    int start = static_cast<int>(job.tile_count * groups * blockIdx.x / gridDim.x);
    int end = static_cast<int>(job.tile_count * groups * (blockIdx.x + 1) / gridDim.x);
    for (int at = start; at < end; at++) {
        if (at == start || at % groups == 0) {
            load_tile(job, at / groups, shared);
        }
        pass_tile(job, round, at / groups, at % groups * WARP, shared);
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
