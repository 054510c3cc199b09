/* One warp takes one group, a point for each lane. The lanes judge 32 sources at once, from a
 * sparse cell's points or from four families of a tree, and list in shared memory those that they
 * take. Every lane then applies the list to its own point. That loop's 18 instructions a pair bound
 * the speed. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/short_range_math.h"

static_assert(GROUP == WARP, "a lane for each point");

constexpr int WARPS = 2; /* in a block: few, as their walks differ in length */
constexpr int FAMILIES_AT_ONCE = WARP / CHILDREN;

/* The stack's levels fall towards its top, and none has more than one warp's worth. */
struct Shared {
    Point list[2 * WARP];
    Family stack[WARP * TREE_LEVELS];
};

template <bool WITH_POTENTIAL>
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
#pragma unroll 16
        for (int k = 0; k < WARP; k++) {
            Point source = shared.list[k];
            float x = source.at[0] - target.at[0];
            float y = source.at[1] - target.at[1];
            float z = source.at[2] - target.at[2];
            float s = fmaf(z, z, fmaf(y, y, fmaf(x, x, law.softening_squared)));
            float inverse = rsqrtf(s);
            float pull = source.mass * fmaf(inverse * inverse, inverse, -polynomial(law.force, s));
            float depth = source.mass * (inverse - polynomial(law.potential, s));
            if (s < law.reach_squared) {
                acceleration[0] = fmaf(pull, x, acceleration[0]);
                acceleration[1] = fmaf(pull, y, acceleration[1]);
                acceleration[2] = fmaf(pull, z, acceleration[2]);
                if (WITH_POTENTIAL) {
                    bool touches = s == law.softening_squared;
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

    __device__ __forceinline__ void visit_points(const Neighbour &cell)
    {
        for (int first = 0; first < cell.count; first += WARP) {
            bool exists = first + lane < cell.count;
            Point source = neighbour_node(&cell, 0, exists ? first + lane : 0).point;
            offer(source, exists && bounds_distance_squared(&bounds, source.at) < 1);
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

template <bool WITH_POTENTIAL>
static __global__ void __launch_bounds__(WARPS *WARP)
    short_range_kernel(const __grid_constant__ ShortRange job)
{
    __shared__ Shared shared[WARPS];
    int warp = static_cast<int>(threadIdx.x) / WARP;
    int lane = static_cast<int>(threadIdx.x) % WARP;
    Group group = group_in_slot(&job, static_cast<int64_t>(blockIdx.x) * WARPS + warp);
    if (group.count <= 0) {
        return;
    }
    int32_t index = group_member(&group, lane);
    int own_depth = group_depth(&group, job.side, index);
    int depth = __shfl_sync(ALL_LANES, own_depth, 0);
    int span = __shfl_sync(ALL_LANES, own_depth, group.count - 1) - depth;
    Point target = job.own.points[index];
    target.at[2] += static_cast<float>(own_depth - depth);

    Walk<WITH_POTENTIAL> walk = {
        job.law, shared[warp], lane, target, bounds_of_lanes(target), {}, 0, 0, 0, 0};
    for (int column = 0; column < 9; column++) {
        for (int z = -1; z <= span + 1; z++) {
            Neighbour cell = neighbour_at(&job, &group, depth, column / 3 - 1, column % 3 - 1, z);
            if (cell.count > CROWDED) {
                walk.visit_tree(cell);
            } else {
                walk.visit_points(cell);
            }
        }
    }
    walk.finish();

    if (lane < group.count) {
        job.forces[index] = {
            {walk.acceleration[0], walk.acceleration[1], walk.acceleration[2]},
            short_range_potential(&job.law, walk.potential, walk.touching, target.mass)};
    }
    if (lane == 0) {
        add_atomically(&job.work[group.plane], static_cast<int64_t>(walk.lists) * WARP * GROUP);
    }
}

static Status short_range(Stream *stream, const ShortRange *job)
{
    return launch(stream, "short range",
                  job->with_potential ? short_range_kernel<true> : short_range_kernel<false>,
                  static_cast<unsigned>(size_divide_up(group_slots(job), WARPS)), WARPS * WARP,
                  *job);
}

void cuda_add_short_range_kernel(TreepmKernels *kernels)
{
    kernels->short_range = short_range;
}
