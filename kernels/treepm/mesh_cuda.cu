#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/mesh_math.h"

constexpr int THREADS = 256;

static Status heaviest_find(Stream *stream, const HeaviestFind *job)
{
    return launch_each<HeaviestFind, heaviest_find_at>(stream, "heaviest cell", job,
                                                       heaviest_find_count(job));
}

/* Of the patch's points along one axis, those that a column's clouds can touch. */
static __host__ __device__ int column_footprint(const MeshPatch &patch)
{
    return static_cast<int>(patch.points_per_cell) + 2 + 2 * ASSIGN_REACH;
}

/* A block takes a column, and a thread each of its points in turn. They sum the clouds in shared
 * memory, a stretch of z at a time, and then add whole rows to the patch. Atomics bound the speed,
 * and those on shared memory are several times quicker. */
struct Assignment {
    MeshAssign job;
    int stretch;
};

static __global__ void __launch_bounds__(THREADS)
    assign_kernel(const __grid_constant__ Assignment assignment)
{
    extern __shared__ uint32_t sums[];
    const MeshAssign &job = assignment.job;
    const MeshPatch &patch = job.patch;
    int thread = static_cast<int>(threadIdx.x);
    AssignedColumn column = assigned_column(&job, static_cast<int>(blockIdx.x));
    int32_t points = assigned_point_count(&column);
    if (points == 0) {
        return;
    }
    int across = column_footprint(patch);
    int stretch = assignment.stretch;
    float unused[CLOUD];
    int first[3] = {cloud_weights(&patch, 0, column.place.x, -0.5F, unused) - ASSIGN_REACH,
                    cloud_weights(&patch, 1, column.place.y, -0.5F, unused) - ASSIGN_REACH,
                    static_cast<int>(blockIdx.y) * stretch};
    for (int word = thread; word < across * across * stretch; word += THREADS) {
        sums[word] = 0;
    }
    __syncthreads();

    auto scale = static_cast<float>(integers_per_mass(job.heaviest));
    for (int32_t point = thread; point < points; point += THREADS) {
        Cloud cloud = assigned_cloud(&job, &column, point, scale);
        int row = (cloud.first[0] - first[0]) * across + cloud.first[1] - first[1];
#pragma unroll
        for (int z = 0; z < CLOUD; z++) {
            int along = cloud.first[2] - first[2] + z;
            if (along < 0 || along >= stretch) {
                continue;
            }
#pragma unroll
            for (int k = 0; k < CLOUD * CLOUD; k++) {
                atomicAdd(&sums[(row + k / CLOUD * across + k % CLOUD) * stretch + along],
                          cloud_share(&cloud, k / CLOUD, k % CLOUD, z));
            }
        }
    }
    __syncthreads();

    for (int row = thread / WARP; row < across * across; row += THREADS / WARP) {
        MeshWord *words = patch.words + (first[0] + row / across) * patch.pitch[0] +
                          (first[1] + row % across) * patch.pitch[1] + first[2];
        for (int along = thread % WARP; along < stretch; along += WARP) {
            uint32_t sum = sums[row * stretch + along];
            if (sum != 0) {
                atomicAdd(&words[along].mass, sum);
            }
        }
    }
}

static Status mesh_assign(Stream *stream, const MeshAssign *job)
{
    const int most_words = 48 * 1024 / sizeof(uint32_t);
    int rows = column_footprint(job->patch) * column_footprint(job->patch);
    int length = job->patch.brick.count[2];
    int64_t stretches = size_divide_up(length, most_words / rows - 1);
    int stretch = static_cast<int>(size_divide_up(length, stretches)) | 1; /* rows shift banks */
    dim3 blocks(static_cast<unsigned>(assigned_column_count(job)),
                static_cast<unsigned>(stretches));
    return launch(stream, "assign", assign_kernel, blocks, THREADS, Assignment{*job, stretch},
                  sizeof(uint32_t) * static_cast<size_t>(rows * stretch));
}

static Status mesh_contrast(Stream *stream, const MeshContrast *job)
{
    return launch_each<MeshContrast, mesh_contrast_at>(stream, "contrast", job, job->count);
}

/* A warp takes a group at a time, and a lane a point. The cache's rate of loads bounds the speed.
 */
template <typename Arguments, void (*formula)(const Arguments *, const Group *, int32_t)>
static __global__ void __launch_bounds__(THREADS)
    each_point_kernel(const __grid_constant__ Arguments job)
{
    Range slots = group_slots(&job.cells, job.columns);
    int lane = static_cast<int>(threadIdx.x) % WARP;
    int64_t warps = static_cast<int64_t>(gridDim.x) * (THREADS / WARP);
    for (int64_t slot = static_cast<int64_t>(blockIdx.x) * (THREADS / WARP) + threadIdx.x / WARP;
         slot < slots.count; slot += warps) {
        Group group = group_in_slot(&job.cells, job.columns, slots.first + slot);
        if (lane < group.count) {
            formula(&job, &group, group.first + lane);
        }
    }
}

/* The host knows only how many groups all own columns have. */
template <typename Arguments, void (*formula)(const Arguments *, const Group *, int32_t)>
static Status launch_each_point(Stream *stream, const char *name, const Arguments *job)
{
    int64_t slots = size_divide_up(group_slot_count(&job->cells) * job->columns.count,
                                   size_max(job->cells.columns, 1));
    return launch(stream, name, each_point_kernel<Arguments, formula>,
                  static_cast<unsigned>(size_divide_up(slots + slots / 8, THREADS / WARP)), THREADS,
                  *job);
}

static Status mesh_gather(Stream *stream, const MeshGather *job)
{
    return launch_each_point<MeshGather, mesh_gather_at>(stream, "gather", job);
}

static Status coarse_gather(Stream *stream, const CoarseGather *job)
{
    return launch_each_point<CoarseGather, coarse_gather_at>(stream, "coarse gather", job);
}

static Status mesh_restrict(Stream *stream, const MeshRestrict *job)
{
    return launch_each<MeshRestrict, mesh_restrict_at>(stream, "restrict", job,
                                                       mesh_restrict_count(job), 2 * WARP);
}

void cuda_add_mesh_kernels(TreepmKernels *kernels)
{
    kernels->heaviest_find = heaviest_find;
    kernels->mesh_assign = mesh_assign;
    kernels->mesh_contrast = mesh_contrast;
    kernels->mesh_gather = mesh_gather;
    kernels->coarse_gather = coarse_gather;
    kernels->mesh_restrict = mesh_restrict;
}
