/* The pair kernel of direct gravity, compiled once for each precision.
 *
 * A block is one warp, and takes one pair of tiles. Each lane keeps HELD bodies of the lower tile
 * in registers. The other tile passes through shared memory 32 bodies at a time, and the lanes
 * rotate through those: at each turn a lane meets a different visitor, and hands the visitor's
 * reaction sum on to the lane that meets it next. So each pair is computed once, in a fixed order,
 * with no barrier between warps. The sums leave by integer atomics.
 *
 * In single precision a pair takes 17 instructions, or 15 where both tiles have one mass each, and
 * the rate of issue bounds the speed. In double it takes 20 operations of the FP64 units. */
#include "kernels/common/inverse_root.cuh"
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/direct/table.h"
}

#include "kernels/common/real.h"

namespace
{

/* Blocks that run together cover this many rows of the table of tile pairs, so that the sums
 * they add to stay in the L2 cache. */
constexpr int BAND = 32;

struct alignas(16) Body {
    Real position[3];
    Real mass;
};

struct Job {
    GroupPair groups[MOST_GROUP_PAIRS];
    int first_band[MOST_GROUP_PAIRS]; /* of each in the grid */
    const Frame *frame;
    int64_t *overflow;
    Cutter cutters[SUM_KINDS];
};

struct Tile {
    const SofteningGroup &group;
    const Real *bodies;
    int64_t *sums;
    int number;
};

/* In the first two, which are nearly all, every place of both tiles takes part. */
enum Meeting { ANY_MASSES, ONE_MASS_EACH, PARTS, ITSELF };

template <int TILE, Meeting MEETING>
__device__ __forceinline__ bool takes_part(const Tile &tile, int i)
{
    return MEETING < PARTS || group_has(&tile.group, static_cast<int64_t>(tile.number) * TILE + i);
}

template <int TILE, Meeting MEETING>
__device__ __forceinline__ Body load_body(const Tile &tile, int i)
{
    if (!takes_part<TILE, MEETING>(tile, i)) {
        return {{static_cast<Real>(direct_far_away(REAL_PRECISION)), 0, 0}, 0};
    }
    const Real *at = tile.bodies + i;
    return {{at[0], at[TILE], at[2 * TILE]}, at[3 * TILE]};
}

template <int TILE, Meeting MEETING>
__device__ __forceinline__ void deposit(const Job &job, const Tile &tile, int i, int component,
                                        Real term)
{
    if (!takes_part<TILE, MEETING>(tile, i)) {
        return;
    }
    int kind = component < 3 ? SUM_ACCELERATION : SUM_POTENTIAL;
    Real limbs[LIMBS];
    if (!cutter_cut(&job.cutters[kind], term, limbs)) {
        raise_atomically(&job.overflow[kind],
                         overflow_make(term, static_cast<int64_t>(tile.number) * TILE + i));
        return;
    }
#pragma unroll
    for (int limb = 0; limb < LIMBS; limb++) {
        if (limb == 0 || limbs[limb] != 0) {
            add_atomically(&tile.sums[(component * LIMBS + limb) * TILE + i],
                           REAL_CALL(llrint)(limbs[limb]));
        }
    }
}

/* One visitor meets the bodies that a lane holds, except number `skipped`. The loops go by
 * operation rather than by body, which lets neighbouring instructions share an operand. */
template <int HELD, int COMPONENTS, Meeting MEETING>
__device__ __forceinline__ void
compute_pairs(const Body (&held)[HELD], const Body &visitor, Real softening_squared, int skipped,
              Real (&sums)[HELD][COMPONENTS], Real (&reaction)[COMPONENTS])
{
    Real apart[3][HELD];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
#pragma unroll
        for (int h = 0; h < HELD; h++) {
            apart[axis][h] = visitor.position[axis] - held[h].position[axis];
        }
    }

    Inverse<Real> inverse[HELD];
#pragma unroll
    for (int h = 0; h < HELD; h++) {
        Real squared = softening_squared;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            squared = fma(apart[axis][h], apart[axis][h], squared);
        }
        inverse[h] = invert(squared);
        if (MEETING == ITSELF && h == skipped) {
            inverse[h] = {};
        }
    }

#pragma unroll
    for (int h = 0; h < HELD; h++) {
        Real held_mass = MEETING == ONE_MASS_EACH ? 1 : held[h].mass;
        Real visitor_mass = MEETING == ONE_MASS_EACH ? 1 : visitor.mass;
        Real pull = inverse[h].cubed * visitor_mass;
        Real push = inverse[h].cubed * held_mass;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            sums[h][axis] = fma(pull, apart[axis][h], sums[h][axis]);
        }
#pragma unroll
        for (int axis = 2; axis >= 0; axis--) {
            reaction[axis] = fma(push, apart[axis][h], reaction[axis]);
        }
        if constexpr (COMPONENTS == 4) {
            sums[h][3] = fma(visitor_mass, inverse[h].distance, sums[h][3]);
            reaction[3] = fma(held_mass, inverse[h].distance, reaction[3]);
        }
    }
}

/* `ring` holds 32 visitors twice over, so that lanes rotate through them without a modulo. */
template <int HELD, int COMPONENTS, Meeting MEETING>
__device__ __forceinline__ void run_tile_pair(const Job &job, const Tile &low, const Tile &high,
                                              Body *ring)
{
    constexpr int TILE = HELD * WARP;
    constexpr int TURNS_UNROLLED = MEETING >= PARTS ? 1 : COMPONENTS == 3 ? 4 : 2;
    int lane = static_cast<int>(threadIdx.x);
    auto softening_squared =
        static_cast<Real>(direct_softening_squared(&low.group, &high.group, job.frame));

    Body held[HELD];
    Real sums[HELD][COMPONENTS] = {};
#pragma unroll
    for (int h = 0; h < HELD; h++) {
        held[h] = load_body<TILE, MEETING>(low, h * WARP + lane);
    }

#pragma unroll 1
    for (int group = 0; group < HELD; group++) {
        Body arriving = load_body<TILE, MEETING>(high, group * WARP + lane);
        __syncwarp();
        ring[lane] = ring[lane + WARP] = arriving;
        __syncwarp();

        Real reaction[COMPONENTS] = {};
#pragma unroll TURNS_UNROLLED
        for (int turn = 0; turn < WARP; turn++) {
            Body visitor = ring[lane + turn];
            compute_pairs<HELD, COMPONENTS, MEETING>(held, visitor, softening_squared,
                                                     turn == 0 ? group : -1, sums, reaction);
#pragma unroll
            for (int k = 0; MEETING != ITSELF && k < COMPONENTS; k++) {
                reaction[k] = __shfl_sync(ALL_LANES, reaction[k], lane + 1);
            }
        }

        Real mass = MEETING == ONE_MASS_EACH ? low.bodies[3 * TILE] : 1;
#pragma unroll
        for (int k = 0; MEETING != ITSELF && k < COMPONENTS; k++) {
            deposit<TILE, MEETING>(job, high, group * WARP + lane, k,
                                   (k < 3 ? -mass : mass) * reaction[k]);
        }
    }

    Real mass = MEETING == ONE_MASS_EACH ? high.bodies[3 * TILE] : 1;
#pragma unroll
    for (int h = 0; h < HELD; h++) {
#pragma unroll
        for (int k = 0; k < COMPONENTS; k++) {
            deposit<TILE, MEETING>(job, low, h * WARP + lane, k, mass * sums[h][k]);
        }
    }
}

template <int TILE>
__device__ __forceinline__ bool has_one_mass(const Tile &tile)
{
    const Real *masses = tile.bodies + 3 * TILE;
    bool same = true;
#pragma unroll
    for (int i = 0; i < TILE; i += WARP) {
        same &= masses[i + threadIdx.x] == masses[0];
    }
    return __all_sync(ALL_LANES, same);
}

template <int TILE, int COMPONENTS>
__device__ __forceinline__ Tile tile_of(const SofteningGroup &group, int64_t index)
{
    const TileRun &run = group.run;
    return {group, static_cast<const Real *>(run.bodies) + index * 4 * TILE,
            run.sums + index * COMPONENTS * LIMBS * TILE,
            static_cast<int>(run.tiles.first + index)};
}

/* Blocks to keep on each multiprocessor, which sets the registers that a lane may use. */
constexpr int resident_blocks(int held, int components)
{
    int registers = held * (4 + components) * REAL_BITS / 32;
    return registers <= 56 ? 16 : registers <= (REAL_BITS == 32 ? 112 : 64) ? 12 : 8;
}

__host__ __device__ bool is_triangle(const GroupPair &pair)
{
    return pair.low.members.first == pair.high.members.first;
}

/* A triangle is folded into a rectangle: each tile meets those up to half way round. */
__host__ __device__ int columns_of(const GroupPair &pair)
{
    return static_cast<int>(is_triangle(pair) ? pair.low.run.tiles.count / 2 + 1
                                              : pair.high.run.tiles.count);
}

template <int HELD, int COMPONENTS>
__global__ __launch_bounds__(WARP, resident_blocks(HELD, COMPONENTS)) void pairs_kernel(
    const __grid_constant__ Job job)
{
    constexpr int TILE = HELD * WARP;
    __shared__ Body ring[2 * WARP];

    int band = static_cast<int>(blockIdx.y);
    int which = 0;
#pragma unroll
    for (int later = 1; later < MOST_GROUP_PAIRS; later++) {
        which += band >= job.first_band[later];
    }
    const GroupPair &pair = job.groups[which];
    int rows = static_cast<int>(pair.low.run.tiles.count);
    int row = (band - job.first_band[which]) * BAND + static_cast<int>(blockIdx.x % BAND);
    int column = static_cast<int>(blockIdx.x / BAND);
    if (row >= rows || column >= columns_of(pair)) {
        return;
    }
    bool triangle = is_triangle(pair);
    if (triangle) {
        if (2 * column == rows && row >= column) {
            return;
        }
        int other = (row + column) % rows;
        column = max(row, other);
        row = min(row, other);
    }

    Tile low = tile_of<TILE, COMPONENTS>(pair.low, row);
    Tile high = tile_of<TILE, COMPONENTS>(pair.high, column);
    if (triangle && row == column) {
        run_tile_pair<HELD, COMPONENTS, ITSELF>(job, low, high, ring);
    } else if (!group_fills_tile(&pair.low, low.number, TILE) ||
               !group_fills_tile(&pair.high, high.number, TILE)) {
        run_tile_pair<HELD, COMPONENTS, PARTS>(job, low, high, ring);
    } else if (has_one_mass<TILE>(low) && has_one_mass<TILE>(high)) {
        run_tile_pair<HELD, COMPONENTS, ONE_MASS_EACH>(job, low, high, ring);
    } else {
        run_tile_pair<HELD, COMPONENTS, ANY_MASSES>(job, low, high, ring);
    }
}

template <int HELD>
Status launch_tiles(Stream *stream, const DirectPairs *pairs)
{
    Job job = {{}, {}, pairs->frame, pairs->overflow, {}};
    for (int kind = 0; kind < SUM_KINDS; kind++) {
        job.cutters[kind] = cutter_make(&pairs->layout.fixed[kind]);
    }
    dim3 blocks(0, 0);
    for (int at = 0; at < MOST_GROUP_PAIRS; at++) {
        job.first_band[at] = static_cast<int>(blocks.y);
        if (at < pairs->count) {
            const GroupPair &pair = job.groups[at] = pairs->groups[at];
            blocks.x = max(blocks.x, static_cast<unsigned>(BAND * columns_of(pair)));
            blocks.y += static_cast<unsigned>(size_divide_up(pair.low.run.tiles.count, BAND));
        }
    }
    auto kernel = pairs->layout.components == 4 ? pairs_kernel<HELD, 4> : pairs_kernel<HELD, 3>;
    return launch(stream, "pairs", kernel, blocks, WARP, job);
}

Status launch_pairs(Stream *stream, const DirectPairs *pairs)
{
    switch (pairs->layout.tile) {
    case 32:
        return launch_tiles<1>(stream, pairs);
    case 128:
        return launch_tiles<4>(stream, pairs);
    case 256:
        return launch_tiles<8>(stream, pairs);
#if REAL_BITS == 32
    case 512:
        return launch_tiles<16>(stream, pairs);
#endif
    default:
        return failure("no pair kernel for tiles of %d", static_cast<int>(pairs->layout.tile));
    }
}

} // namespace

void FOR_REAL(cuda_add_pairs)(DirectKernels *kernels)
{
    kernels->direct_pairs[REAL_PRECISION] = launch_pairs;
}
