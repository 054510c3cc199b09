/* One warp takes one group, a point for each lane. The lanes look up 32 cells at once. They then
 * judge 32 sources at once, from the sparse cells' points or from four families of a tree, and list
 * in shared memory those that they take. Every lane then applies the list to its own point. That
 * loop's 18 instructions a pair bound the speed. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/short_range_math.h"

static_assert(GROUP == WARP, "a lane for each point");

constexpr int WARPS = 2; /* in a block: few, as their walks differ in length */
constexpr int FAMILIES_AT_ONCE = WARP / CHILDREN;

/* A sparse cell, among those that the lanes have looked up. */
struct __align__(16) SparseCell
{
    float shift[3];
    int32_t skip; /* from the number of a point of theirs to its index in its block */
};

/* The stack's levels fall towards its top, and none has more than one warp's worth. */
struct Shared {
    Point list[2 * WARP];
    SparseCell cells[WARP];
    Family stack[WARP * TREE_LEVELS];
};

template <bool WITH_POTENTIAL, bool BY_TYPE>
struct Walk {
    const PairLaw &law;
    Shared &shared;
    int lane;
    Point target;
    Bounds bounds;
    float acceleration[3];
    float potential;
    float touching;
    int listed;
    int lists; /* applied so far */

    template <int TERMS>
    static __device__ __forceinline__ float polynomial(const float (&terms)[TERMS], float s)
    {
        float sum = terms[TERMS - 1];
#pragma unroll
        for (int k = TERMS - 2; k >= 0; k--) {
            sum = fmaf(sum, s, terms[k]);
        }
        return sum;
    }

    __device__ __forceinline__ void apply_list()
    {
        float own = BY_TYPE ? tagged_softening(&law.tags, target.mass) : 0;
        float listed_here = BY_TYPE ? tagged_softening(&law.tags, shared.list[lane].mass) : 0;
#pragma unroll 16
        for (int k = 0; k < WARP; k++) {
            Point source = shared.list[k];
            float x = source.at[0] - target.at[0];
            float y = source.at[1] - target.at[1];
            float z = source.at[2] - target.at[2];
            float softening =
                BY_TYPE ? own + __shfl_sync(ALL_LANES, listed_here, k) : law.softening_squared;
            float s = fmaf(z, z, fmaf(y, y, fmaf(x, x, softening)));
            float inverse = rsqrtf(s);
            float pull = source.mass * fmaf(inverse * inverse, inverse, -polynomial(law.force, s));
            float depth = source.mass * (inverse - polynomial(law.potential, s));
            if (s < law.reach_squared) {
                acceleration[0] = fmaf(pull, x, acceleration[0]);
                acceleration[1] = fmaf(pull, y, acceleration[1]);
                acceleration[2] = fmaf(pull, z, acceleration[2]);
                if (WITH_POTENTIAL) {
                    bool touches = !BY_TYPE && s == softening;
                    potential += touches ? 0 : depth;
                    touching += touches ? source.mass : 0;
                }
            }
        }
        lists++;
    }

    /* Of the lanes whose vote is true: how many are before this one, and how many in all. */
    __device__ __forceinline__ int rank_among(bool vote, int &count) const
    {
        unsigned votes = __ballot_sync(ALL_LANES, vote);
        count = __popc(votes);
        return __popc(votes & ((1U << lane) - 1));
    }

    __device__ __forceinline__ void offer(Point source, bool is_taken)
    {
        int taken;
        int place = listed + rank_among(is_taken, taken);
        if (is_taken) {
            shared.list[place] = source;
        }
        listed += taken;
        if (listed >= WARP) {
            __syncwarp();
            apply_list();
            __syncwarp();
            listed -= WARP;
            if (lane < listed) {
                shared.list[lane] = shared.list[WARP + lane];
            }
            __syncwarp();
        }
    }

    __device__ __forceinline__ void finish()
    {
        if (listed > 0) {
            if (lane >= listed) {
                shared.list[lane] = Point{};
            }
            __syncwarp();
            apply_list();
        }
    }

    /* Each lane has a cell. Their points are taken as one run. */
    __device__ __forceinline__ void visit_sparse(const CellMap &cells, const Neighbour &cell)
    {
        int count = cell.count > CROWDED ? 0 : cell.count;
        int end = count;
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            int before = __shfl_up_sync(ALL_LANES, end, distance);
            end += lane >= distance ? before : 0;
        }
        unsigned ghosts = __ballot_sync(ALL_LANES, cell.block == &cells.ghosts);
        __syncwarp();
        shared.cells[lane] = {{cell.shift[0], cell.shift[1], cell.shift[2]},
                              cell.start - (end - count)};
        __syncwarp();

        int total = __shfl_sync(ALL_LANES, end, WARP - 1);
        for (int first = 0; first < total; first += WARP) {
            int number = min(first + lane, total - 1);
            int holder = 0;
#pragma unroll
            for (int step = WARP / 2; step > 0; step /= 2) {
                holder += __shfl_sync(ALL_LANES, end, holder + step - 1) <= number ? step : 0;
            }
            SparseCell held = shared.cells[holder];
            const Point *points = ghosts >> holder & 1 ? cells.ghosts.points : cells.own.points;
            Point source = points[held.skip + number];
#pragma unroll
            for (int axis = 0; axis < 3; axis++) {
                source.at[axis] += held.shift[axis];
            }
            offer(source, first + lane < total && bounds_distance_squared(&bounds, source.at) < 1);
        }
    }

    __device__ __forceinline__ void visit_tree(const Neighbour &cell)
    {
        if (lane == 0) {
            shared.stack[0] = family_of_root(cell.count);
        }
        for (int top = 1; top > 0;) {
            __syncwarp();
            int below = max(top - FAMILIES_AT_ONCE, 0);
            int own = below + lane / CHILDREN;
            Node node = {};
            Family opened = 0;
            NodeAction action = own < top ? family_visit(&law, &bounds, &cell, shared.stack[own],
                                                         lane % CHILDREN, &node, &opened)
                                          : NODE_OUT_OF_REACH;
            __syncwarp();
            int pushed;
            int place = below + rank_among(action == NODE_OPENED, pushed);
            if (action == NODE_OPENED) {
                shared.stack[place] = opened;
            }
            top = below + pushed;
            offer(node.point, action == NODE_ACCEPTED);
        }
    }
};

static __device__ __forceinline__ Bounds bounds_of_lanes(const Point &point)
{
    Bounds bounds;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float low = point.at[axis];
        float high = low;
#pragma unroll
        for (int half = WARP / 2; half > 0; half /= 2) {
            low = fminf(low, __shfl_xor_sync(ALL_LANES, low, half));
            high = fmaxf(high, __shfl_xor_sync(ALL_LANES, high, half));
        }
        bounds.middle[axis] = (high + low) / 2;
        bounds.half[axis] = (high - low) / 2;
    }
    return bounds;
}

template <bool WITH_POTENTIAL, bool BY_TYPE>
static __global__ void __launch_bounds__(WARPS *WARP)
    short_range_kernel(const __grid_constant__ ShortRange job)
{
    __shared__ Shared shared[WARPS];
    int warp = static_cast<int>(threadIdx.x) / WARP;
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int64_t slot = static_cast<int64_t>(blockIdx.x) * WARPS + warp;
    if (slot >= job.slots.count) {
        return;
    }
    const CellMap &cells = job.cells;
    Group group = group_in_slot(&cells, job.slots.first + slot);
    if (group.count <= 0) {
        return;
    }
    int32_t index = group_member(&group, lane);
    int depth = group_depth(&cells, &group, index);
    Depths depths = {__shfl_sync(ALL_LANES, depth, 0),
                     __shfl_sync(ALL_LANES, depth, group.count - 1)};
    if (job.choice != GROUPS_ALL) {
        bool finds = probe_finds_ghost(&cells, &group, depths, lane % GHOST_PROBES);
        if (static_cast<bool>(__any_sync(ALL_LANES, finds)) != (job.choice == GROUPS_BOUNDARY)) {
            return;
        }
    }
    Point target = cells.own.points[index];
    target.at[2] += static_cast<float>(depth - depths.first);

    Walk<WITH_POTENTIAL, BY_TYPE> walk = {
        job.law, shared[warp], lane, target, bounds_of_lanes(target), {}, 0, 0, 0, 0};
    int neighbours = neighbour_count(depths);
    for (int first = 0; first < neighbours; first += WARP) {
        Neighbour cell =
            neighbour_at(&cells, &group, depths, &walk.bounds, min(first + lane, neighbours - 1));
        cell.count *= first + lane < neighbours;
        unsigned crowded = __ballot_sync(ALL_LANES, cell.count > CROWDED);
        walk.visit_sparse(cells, cell);
        for (; crowded; crowded &= crowded - 1) {
            int number = first + __ffs(static_cast<int>(crowded)) - 1;
            walk.visit_tree(neighbour_at(&cells, &group, depths, &walk.bounds, number));
        }
    }
    walk.finish();

    int64_t pairs = static_cast<int64_t>(walk.lists) * WARP * GROUP;
    if (lane < group.count) {
        short_range_store(
            &job, index, walk.acceleration, walk.potential, walk.touching,
            static_cast<int32_t>(static_cast<float>(pairs) / static_cast<float>(group.count)));
    }
    if (lane == 0) {
        add_atomically(job.work, pairs);
    }
}

static Status short_range(Stream *stream, const ShortRange *job)
{
    void (*const kernels[2][2])(ShortRange) = {
        {short_range_kernel<false, false>, short_range_kernel<false, true>},
        {short_range_kernel<true, false>, short_range_kernel<true, true>}};
    return launch(stream, "short range",
                  kernels[job->with_potential ? 1 : 0][job->law.tags.kinds > 1 ? 1 : 0],
                  static_cast<unsigned>(size_divide_up(job->slots.count, WARPS)), WARPS * WARP,
                  *job);
}

void cuda_add_short_range_kernel(TreepmKernels *kernels)
{
    kernels->short_range = short_range;
}
