/* The pair kernels of the Hermite scheme.
 *
 * A block keeps a tile of sources in shared memory, and takes 32 targets at a time.
 * Each team of lanes holds them all, HELD in each lane, and meets its share of the sources. The
 * grid just fills the card, and its blocks share the table of tiles and targets evenly, so one
 * target keeps as many of them busy as there are tiles. A second kernel adds each target's sums
 * over the tiles. Neither order of addition depends on the other targets.
 *
 * A pair takes 32 operations of the FP64 units, which bound the speed. */
#include "kernels/common/inverse_root.cuh"
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/integrate/table.h"
}

#include "kernels/integrate/hermite_body.h"

namespace
{

constexpr int PAIR_THREADS = 4 * WARP;
constexpr int HELD = 2;
constexpr int TEAM = WARP / HELD;
constexpr int PAIR_WARPS = PAIR_THREADS / WARP;
constexpr int TEAMS = PAIR_THREADS / TEAM;
constexpr int PAIR_BLOCKS = 3; /* on each multiprocessor */
constexpr int TOTAL_THREADS = 8 * WARP;
constexpr int TOTAL_BLOCKS = 8;
constexpr int SURVEY_THREADS = HERMITE_TILE;

/* Only these architectures hold 2,048 threads on a multiprocessor. All hold 1,024. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
constexpr int RESIDENT_TOTAL_BLOCKS = TOTAL_BLOCKS;
#else
constexpr int RESIDENT_TOTAL_BLOCKS = TOTAL_BLOCKS / 2;
#endif

struct alignas(16) Source {
    double values[HERMITE_SOURCE_VALUES];
};

struct Shared {
    Source sources[HERMITE_TILE];
    double sums[PAIR_WARPS][WARP][HERMITE_SUMS + 1]; /* the gap spreads them over the banks */
    uint32_t strongest[PAIR_WARPS][WARP];
};

/* Inverse distances are taken times this, which saves the jerk its factor of 3. */
constexpr double ROOT_3 = 1.7320508075688772;

struct Held {
    HermiteTarget target;
    double softening_squared;
    int itself; /* its place in the tile */
    double sums[HERMITE_SUMS];
    uint32_t strongest;
};

/* The target itself is left out, as a source that is softened and has no mass. The loops go by
 * operation rather than by target, so that one's latency hides behind the other's. */
template <int USED, bool HAS_TARGETS>
__device__ __forceinline__ void meet(Source source, int place, Held (&held)[HELD])
{
    double apart[USED][3];
    double moving[USED][3];
    double inverse[USED];
#pragma unroll
    for (int h = 0; h < USED; h++) {
        double squared = HAS_TARGETS && place == held[h].itself ? 1 : held[h].softening_squared;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            apart[h][axis] = source.values[axis] - held[h].target.position[axis];
            moving[h][axis] = source.values[3 + axis] - held[h].target.velocity[axis];
            squared = fma(apart[h][axis], apart[h][axis], squared);
        }
        inverse[h] = scaled_inverse_root(squared, ROOT_3);
    }
#pragma unroll
    for (int h = 0; h < USED; h++) {
        const double *x = apart[h];
        const double *v = moving[h];
        double *sums = held[h].sums;
        double inverse_squared = inverse[h] * inverse[h];
        double fading = -inverse_squared * fma(x[2], v[2], fma(x[1], v[1], x[0] * v[0]));
        bool is_itself = HAS_TARGETS && place == held[h].itself;
        double strength = (is_itself ? 0 : source.values[6]) * inverse_squared;
        double pull = strength * inverse[h];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            sums[axis] = fma(pull, x[axis], sums[axis]);
            sums[HERMITE_JERK + axis] =
                fma(pull, fma(fading, x[axis], v[axis]), sums[HERMITE_JERK + axis]);
        }
        sums[HERMITE_PULLS] += strength;
        sums[HERMITE_TIDES] += pull;
        held[h].strongest = max(held[h].strongest, hermite_tide_key(pull, place));
    }
}

/* The filling of a short tile rounds it up to whole turns of this loop. */
template <int USED, bool HAS_TARGETS>
__device__ __forceinline__ void meet_share(const Shared &shared, int sources, int team,
                                           Held (&held)[HELD])
{
    constexpr int UNROLLED_SOURCES = HERMITE_TURN / TEAMS;
    for (int start = team; start - team < sources; start += UNROLLED_SOURCES * TEAMS) {
#pragma unroll
        for (int i = 0; i < UNROLLED_SOURCES; i++) {
            meet<USED, HAS_TARGETS>(shared.sources[start + i * TEAMS], start + i * TEAMS, held);
        }
    }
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
    int member = static_cast<int>(threadIdx.x) % TEAM;
    int team = static_cast<int>(threadIdx.x) / TEAM;
    int count = min(static_cast<int>(round.count) - first, WARP);
    HermiteTile tile = job.tiles[number];
    Held held[HELD];
#pragma unroll
    for (int h = 0; h < HELD; h++) {
        HermiteTarget target = job.targets[round.first + first + min(h * TEAM + member, count - 1)];
        held[h] = {target,
                   softening_pair_squared(target.softening, tile.softening),
                   static_cast<int>(target.place) - number * HERMITE_TILE,
                   {},
                   0};
    }
    __syncthreads();

    /* Most blocks are small, and the last targets often need only one place in each lane. Few tiles
     * of a large system hold any of the targets, so the others need not look out for them. */
    int sources = static_cast<int>(tile.count);
    bool holds_one = static_cast<unsigned>(held[0].itself) < HERMITE_TILE ||
                     static_cast<unsigned>(held[1].itself) < HERMITE_TILE;
    if (count <= TEAM) {
        meet_share<1, true>(shared, sources, team, held);
    } else if (__any_sync(ALL_LANES, holds_one)) {
        meet_share<HELD, true>(shared, sources, team, held);
    } else {
        meet_share<HELD, false>(shared, sources, team, held);
    }

    /* A warp's two teams swap halves, so that each lane ends with one target's sums. */
    static_assert(HELD == 2, "two teams in a warp");
#pragma unroll
    for (int k = 0; k < HERMITE_SUMS; k++) {
        double kept = team % 2 == 0 ? held[0].sums[k] : held[1].sums[k];
        double given = team % 2 == 0 ? held[1].sums[k] : held[0].sums[k];
        shared.sums[threadIdx.x / WARP][threadIdx.x % WARP][k] =
            kept + __shfl_xor_sync(ALL_LANES, given, TEAM);
    }
    shared.strongest[threadIdx.x / WARP][threadIdx.x % WARP] = max(
        team % 2 == 0 ? held[0].strongest : held[1].strongest,
        __shfl_xor_sync(ALL_LANES, team % 2 == 0 ? held[1].strongest : held[0].strongest, TEAM));
    __syncthreads();

    if (int t = static_cast<int>(threadIdx.x); t < count) {
        uint32_t key = 0;
#pragma unroll
        for (int warp = 0; warp < PAIR_WARPS; warp++) {
            key = max(key, shared.strongest[warp][t]);
        }
        job.strongest[(first + t) * job.tile_count + number] = key;
    }
    for (int at = static_cast<int>(threadIdx.x); at < count * HERMITE_SUMS; at += PAIR_THREADS) {
        int t = at / HERMITE_SUMS;
        int k = at % HERMITE_SUMS;
        double total = shared.sums[0][t][k];
#pragma unroll
        for (int other = 1; other < PAIR_WARPS; other++) {
            total += shared.sums[other][t][k];
        }
        job.partial[((first + t) * job.tile_count + number) * HERMITE_SUMS + k] =
            total * (k == HERMITE_PULLS ? 1 / 3.0 : 1 / (ROOT_3 * ROOT_3 * ROOT_3));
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

__device__ __forceinline__ int64_t highest_of_lanes(int64_t key)
{
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        key = max(key, __shfl_xor_sync(ALL_LANES, key, distance));
    }
    return key;
}

/* For one warp. */
__device__ __forceinline__ int32_t find_neighbour(const HermiteJob &job, int64_t target)
{
    int64_t key = 0;
    for (int64_t tile = threadIdx.x % WARP; tile < job.tile_count; tile += WARP) {
        key = max(key, hermite_wide_key(job.strongest[target * job.tile_count + tile], tile));
    }
    return hermite_key_place(highest_of_lanes(key));
}

/* A block takes one target at a time. Each thread adds one of its sums over every 32nd tile, and
 * then eight threads add up those. Memory bounds the speed. */
__global__
__launch_bounds__(TOTAL_THREADS,
                  RESIDENT_TOTAL_BLOCKS) void totals_kernel(const __grid_constant__ HermiteJob job)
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
        } else if (k / WARP == 1) {
            force->neighbour = find_neighbour(job, t);
            force->binary = -1;
            force->number = static_cast<int32_t>(job.targets[round.first + t].place) + 1;
        }
        __syncthreads();
    }
}

/* For a whole block. */
__device__ __forceinline__ void find_binary(const HermiteJob &job, const HermiteTarget &target,
                                            HermiteForce *force)
{
    __shared__ int64_t keys[SURVEY_THREADS / WARP];
    int64_t key = 0;
    int64_t neighbour = force->neighbour;
#pragma unroll 4
    for (int64_t b = threadIdx.x; b < job.clock->binaries; b += SURVEY_THREADS) {
        key = max(key, hermite_binary_key(&job.binaries[b], &target, neighbour));
    }
    key = highest_of_lanes(key);
    if (threadIdx.x % WARP == 0) {
        keys[threadIdx.x / WARP] = key;
    }
    __syncthreads();
    key = highest_of_lanes(keys[threadIdx.x % (SURVEY_THREADS / WARP)]);
    if (threadIdx.x == 0) {
        force->binary = hermite_key_place(key);
    }
}

/* For a whole block, with a thread for each place of a tile. */
__device__ __forceinline__ void sum_other_tides(const HermiteJob &job, const HermiteTarget &target,
                                                HermiteForce *force)
{
    __shared__ double shares[6][SURVEY_THREADS / WARP];
    double sums[6] = {};
    int64_t neighbour = force->neighbour;
#pragma unroll 4
    for (int64_t number = 0; number < job.tile_count; number++) {
        HermiteTile tile = job.tiles[number];
        int64_t place = number * HERMITE_TILE + threadIdx.x;
        const double *source = hermite_source_values(&job, place);
        bool counts = threadIdx.x < tile.count && place != target.place && place != neighbour;
        double apart[3];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = source[axis * HERMITE_TILE] - target.position[axis];
        }
        double inverse = scaled_inverse_root(
            counts ? dot3(apart, apart) + softening_pair_squared(0, tile.softening) : 1, 1);
        double tide = (counts ? source[6 * HERMITE_TILE] : 0) * inverse * inverse * inverse;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            double along = 3 * tide * inverse * inverse * apart[axis];
            sums[axis] += fma(along, apart[axis], -tide);
            sums[3 + axis] = fma(along, apart[(axis + 1) % 3], sums[3 + axis]);
        }
    }
#pragma unroll
    for (int k = 0; k < 6; k++) {
        double of_warp = sum_over_lanes(sums[k]);
        if (threadIdx.x % WARP == 0) {
            shares[k][threadIdx.x / WARP] = of_warp;
        }
    }
    __syncthreads();
    if (threadIdx.x < 6) {
        double total = 0;
        for (double share : shares[threadIdx.x]) {
            total += share;
        }
        force->other_tides.of[threadIdx.x] = total;
    }
}

/* What only regularised bodies need. A block takes one target at a time, and one multiprocessor's
 * pass over all sources bounds the speed. */
__global__ __launch_bounds__(SURVEY_THREADS,
                             2) void survey_kernel(const __grid_constant__ HermiteJob job)
{
    Range round = hermite_round(&job);
    for (int64_t t = blockIdx.x; job.clock->centres > 0 && t < round.count; t += gridDim.x) {
        HermiteTarget target = job.targets[round.first + t];
        HermiteForce *force = &job.forces[job.rank * job.capacity + t];
        find_binary(job, target, force);
        if (job.partner[job.body_at[target.place]]) {
            sum_other_tides(job, target, force);
        }
        __syncthreads();
    }
}

Status launch_pairs(Stream *stream, const HermiteJob *job)
{
    int processors = stream->device->multiprocessors;
    TRY(launch(stream, "forces and jerks", pairs_kernel, processors * PAIR_BLOCKS, PAIR_THREADS,
               *job));
    auto grid = static_cast<unsigned>(size_min(job->capacity, processors * TOTAL_BLOCKS));
    TRY(launch(stream, "totals", totals_kernel, grid, TOTAL_THREADS, *job));
    grid = static_cast<unsigned>(size_min(job->capacity, 2 * processors));
    return launch(stream, "survey", survey_kernel, grid, SURVEY_THREADS, *job);
}

} // namespace

void cuda_add_hermite_pairs(IntegrateKernels *kernels)
{
    kernels->hermite_pairs = launch_pairs;
}
