/* The lessons on a GPU. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "cli/bench/lessons/table.h"
}

/* Its size is set by each launch. */
extern __shared__ float4 staged[];

namespace
{

/* A thread takes four floats, in one load of each vector. */
__device__ void add_at(const VectorAdd *add, int64_t quad)
{
    if (4 * quad + 4 <= add->count) {
        float4 a = reinterpret_cast<const float4 *>(add->a)[quad];
        float4 b = reinterpret_cast<const float4 *>(add->b)[quad];
        reinterpret_cast<float4 *>(add->sum)[quad] = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
        return;
    }
    for (int64_t i = 4 * quad; i < add->count; i++) {
        add->sum[i] = add->a[i] + add->b[i];
    }
}

Status add(Stream *stream, const VectorAdd *add)
{
    return launch_each<VectorAdd, add_at>(stream, "add", add, size_divide_up(add->count, 4));
}

__device__ void stir_at(const Stir *stir, int64_t i)
{
    stir->target[i] = stir_word(stir->source[i], stir->rounds);
}

Status stir(Stream *stream, const Stir *stir)
{
    return launch_each<Stir, stir_at>(stream, "stir", stir, stir->count);
}

__device__ void attract(float4 own, float4 other, float softening_squared, float3 &sum)
{
    float3 apart = {other.x - own.x, other.y - own.y, other.z - own.z};
    float inverse =
        rsqrtf(softening_squared + apart.x * apart.x + apart.y * apart.y + apart.z * apart.z);
    float weight = other.w * inverse * inverse * inverse;
    sum = {sum.x + weight * apart.x, sum.y + weight * apart.y, sum.z + weight * apart.z};
}

template <bool BACKWARDS>
__device__ void attract_all(float4 own, const float4 *sources, int count, float softening_squared,
                            float3 &sum)
{
#pragma unroll 8
    for (int j = 0; j < count; j++) {
        attract(own, sources[BACKWARDS ? count - 1 - j : j], softening_squared, sum);
    }
}

/* One thread for each target. The block goes through the sources a block's worth at a time, where
 * they lie or in a copy in shared memory. The rate of issue bounds the speed. */
template <bool SHARED>
__global__ void __launch_bounds__(1024) gravity_kernel(const GravityLesson lesson)
{
    const Textbook &problem = lesson.problem;
    const auto *bodies = static_cast<const float4 *>(problem.bodies);
    auto softening_squared = static_cast<float>(problem.softening * problem.softening);
    int64_t target = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    float4 own = bodies[min(target, problem.targets - 1)];
    unsigned chooser = lesson.branching == BRANCH_BY_THREAD ? threadIdx.x : threadIdx.x / WARP;
    bool backwards = lesson.branching != BRANCH_NEVER && chooser % 2 == 1;

    float3 sum = {0, 0, 0};
    for (int64_t first = 0; first < problem.count; first += lesson.block) {
        auto count =
            static_cast<int>(min(problem.count - first, static_cast<int64_t>(lesson.block)));
        if (SHARED) {
            __syncthreads();
            staged[threadIdx.x] = bodies[min(first + threadIdx.x, problem.count - 1)];
            __syncthreads();
        }
        const float4 *sources = SHARED ? staged : bodies + first;
        if (backwards) {
            attract_all<true>(own, sources, count, softening_squared, sum);
        } else {
            attract_all<false>(own, sources, count, softening_squared, sum);
        }
    }
    if (target < problem.targets) {
        static_cast<float3 *>(problem.acceleration)[target] = sum;
    }
}

Status gravity(Stream *stream, const GravityLesson *lesson)
{
    auto blocks = static_cast<unsigned>(size_divide_up(lesson->problem.targets, lesson->block));
    bool shared = lesson->uses_shared_memory;
    return launch(stream, "gravity", shared ? gravity_kernel<true> : gravity_kernel<false>, blocks,
                  lesson->block, *lesson, shared ? lesson->block * sizeof(float4) : 0);
}

} // namespace

void cuda_add_lessons(LessonKernels *kernels)
{
    kernels->gpu_lessons = {add, stir, gravity};
}
