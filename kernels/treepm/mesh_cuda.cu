#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/mesh_math.h"

constexpr int THREADS = 256;
constexpr int MOST_SHARED_WORDS = 48 * 1024 / sizeof(MeshWord);

static Status heaviest_find(Stream *stream, const HeaviestFind *job)
{
    return launch_each<HeaviestFind, heaviest_find_at>(stream, "heaviest cell", job,
                                                       heaviest_find_count(job));
}

/* The first point of a cell's footprint along an axis, from the patch's first. */
static __device__ int footprint_start(const MeshPatch &patch, int axis, int cell, int reach)
{
    float unused[CLOUD];
    return cloud_weights(&patch, axis, cell, -0.5F, unused) - reach;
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
    extern __shared__ int32_t sums[];
    const MeshAssign &job = assignment.job;
    const MeshPatch &patch = job.patch;
    int thread = static_cast<int>(threadIdx.x);
    AssignedColumn column = assigned_column(&job, static_cast<int>(blockIdx.x));
    int32_t points = assigned_point_count(&column);
    if (points == 0) {
        return;
    }
    int across = footprint(patch.points_per_cell, 1, ASSIGN_REACH);
    int stretch = assignment.stretch;
    int first[3] = {footprint_start(patch, 0, column.place.x, ASSIGN_REACH),
                    footprint_start(patch, 1, column.place.y, ASSIGN_REACH),
                    static_cast<int>(blockIdx.y) * stretch};
    for (int word = thread; word < across * across * stretch; word += THREADS) {
        sums[word] = 0;
    }
    __syncthreads();

    float scale = integers_per_mass(job.heaviest);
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
            int32_t sum = sums[row * stretch + along];
            if (sum != 0) {
                atomicAdd(&words[along].mass, sum);
            }
        }
    }
}

static Status mesh_assign(Stream *stream, const MeshAssign *job)
{
    int across = footprint(job->patch.points_per_cell, 1, ASSIGN_REACH);
    int rows = across * across;
    int length = job->patch.brick.count[2];
    int64_t stretches = size_divide_up(length, MOST_SHARED_WORDS / rows - 1);
    int stretch = static_cast<int>(size_divide_up(length, stretches)) | 1; /* rows shift banks */
    dim3 blocks(static_cast<unsigned>(assigned_column_count(job)),
                static_cast<unsigned>(stretches));
    return launch(stream, "assign", assign_kernel, blocks, THREADS, Assignment{*job, stretch},
                  sizeof(int32_t) * static_cast<size_t>(rows * stretch));
}

static Status mesh_contrast(Stream *stream, const MeshContrast *job)
{
    return launch_each<MeshContrast, mesh_contrast_at>(stream, "contrast", job,
                                                       mesh_contrast_count(job));
}

/* A block takes the own cells in a small brick of the tile, and a thread each of their points in
 * turn. A warp's clouds lie in many cache lines, so the block first copies the potential that they
 * reach to shared memory, if that fits. Loads from there bound the speed. */
constexpr int GATHER_ACROSS = 2; /* cells, along x and y */
constexpr int GATHER_COLUMNS = GATHER_ACROSS * GATHER_ACROSS;

struct Gathering {
    MeshGather job;
    int depth;  /* of the brick, in cells */
    int across; /* these two are of its footprint */
    int row_words;
};

static __device__ PatchView stage_potential(const Gathering &gathering, const int corner[3])
{
    extern __shared__ MeshWord staged[];
    const MeshPatch &patch = gathering.job.patch;
    int across = gathering.across;
    int row_words = gathering.row_words;
    PatchView view = {staged, {}, {across * row_words, row_words, 1}};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        view.first[axis] = footprint_start(patch, axis, corner[axis], GATHER_REACH);
    }
    /* A thread keeps its z, and goes along x for each of its y. The footprint may reach past the
     * patch, but no own cloud does. */
    int rows_at_once = THREADS / row_words;
    int z = static_cast<int>(threadIdx.x) % row_words;
    int first_y = static_cast<int>(threadIdx.x) / row_words;
    int first_x = max(-view.first[0], 0);
    int end_x = min(patch.brick.count[0] - view.first[0], across);
    bool takes_part = first_y < rows_at_once && view.first[2] + z < patch.brick.count[2];
    for (int y = first_y; takes_part && y < across; y += rows_at_once) {
        int along = min(max(view.first[1] + y, 0), patch.brick.count[1] - 1);
        const MeshWord *line = patch.words + along * patch.pitch[1] + view.first[2] + z;
#pragma unroll 9
        for (int x = first_x; x < end_x; x++) {
            staged[x * view.pitch[0] + y * row_words + z].value =
                __ldg(&line[(view.first[0] + x) * patch.pitch[0]].value);
        }
    }
    __syncthreads();
    return view;
}

template <bool STAGES>
static __global__ void __launch_bounds__(THREADS, 4)
    gather_kernel(const __grid_constant__ Gathering gathering)
{
    __shared__ const int32_t *starts[GATHER_COLUMNS];
    __shared__ int32_t counts[GATHER_COLUMNS];
    const MeshGather &job = gathering.job;
    int width = job.cells.width;
    int thread = static_cast<int>(threadIdx.x);
    int corner[3] = {static_cast<int>(blockIdx.z) * GATHER_ACROSS,
                     static_cast<int>(blockIdx.y) * GATHER_ACROSS,
                     static_cast<int>(blockIdx.x) * gathering.depth};
    int depth = min(gathering.depth, width - corner[2]);
    int32_t count = 0;
    if (thread < GATHER_COLUMNS) {
        ColumnPlace place = {job.patch.tile, corner[0] + thread / GATHER_ACROSS,
                             corner[1] + thread % GATHER_ACROSS};
        int32_t code = max(place.x, place.y) < width ? cell_code(&job.cells, place, corner[2]) : 1;
        if (!code_is_of_ghost(code)) {
            starts[thread] = code_starts(&job.cells, code);
            count = starts[thread][depth] - starts[thread][0];
        }
        counts[thread] = count;
    }
    if (!__syncthreads_or(count)) {
        return;
    }
    PatchView view = STAGES ? stage_potential(gathering, corner) : whole_patch(&job.patch);
    int column = 0;
    for (int32_t number = thread;; number += THREADS) {
        for (; column < GATHER_COLUMNS && number >= counts[column]; column++) {
            number -= counts[column];
        }
        if (column == GATHER_COLUMNS) {
            return;
        }
        int32_t index = starts[column][0] + number;
        int cell[3] = {corner[0] + column / GATHER_ACROSS, corner[1] + column % GATHER_ACROSS,
                       corner[2] + run_holding(starts[column], depth, index)};
        mesh_gather_one(&job, &view, cell, index);
    }
}

static Status mesh_gather(Stream *stream, const MeshGather *job)
{
    const int own_words = 64; /* the kernel's other shared memory */
    const MeshPatch &patch = job->patch;
    int width = job->cells.width;
    Gathering gathering = {*job, width,
                           footprint(patch.points_per_cell, GATHER_ACROSS, GATHER_REACH), 0};
    int rows = gathering.across * gathering.across;
    bool stages = false;
    for (int parts = 1; parts <= width && !stages; parts++) {
        gathering.depth = static_cast<int>(size_divide_up(width, parts));
        gathering.row_words = footprint(patch.points_per_cell, gathering.depth, GATHER_REACH) | 1;
        stages = rows * gathering.row_words <= MOST_SHARED_WORDS - own_words;
    }
    auto across = static_cast<unsigned>(size_divide_up(width, GATHER_ACROSS));
    dim3 blocks(static_cast<unsigned>(size_divide_up(width, gathering.depth)), across, across);
    return launch(stream, "gather", stages ? gather_kernel<true> : gather_kernel<false>, blocks,
                  THREADS, gathering,
                  stages ? sizeof(MeshWord) * static_cast<size_t>(rows * gathering.row_words) : 0);
}

static Status coarse_differences(Stream *stream, const CoarseDifferences *job)
{
    return launch_each<CoarseDifferences, coarse_differences_at>(
        stream, "coarse differences", job, coarse_field_count(job->tiles, job->width));
}

/* A warp takes a group, and a lane a point. They mostly load the same coarse points, whose number
 * bounds the speed. */
static __global__ void __launch_bounds__(THREADS, 4)
    coarse_gather_kernel(const __grid_constant__ CoarseGather job)
{
    int64_t slot = static_cast<int64_t>(blockIdx.x) * (THREADS / WARP) + threadIdx.x / WARP;
    int lane = static_cast<int>(threadIdx.x) % WARP;
    if (slot < group_slot_count(&job.cells)) {
        Group group = group_in_slot(&job.cells, slot);
        if (lane < group.count) {
            coarse_gather_at(&job, &group, group.first + lane);
        }
    }
}

static Status coarse_gather(Stream *stream, const CoarseGather *job)
{
    int64_t blocks = size_divide_up(group_slot_count(&job->cells), THREADS / WARP);
    return launch(stream, "coarse gather", coarse_gather_kernel, static_cast<unsigned>(blocks),
                  THREADS, *job);
}

/* A row of blocks for each chunk, and a thread for each line. The cache's bandwidth bounds the
 * first axis, and its latency the others. */
static __global__ void __launch_bounds__(THREADS / 2)
    restrict_kernel(const __grid_constant__ MeshRestrict job)
{
    extern __shared__ RestrictWeights weights[];
    auto chunk = static_cast<int>(blockIdx.y);
    for (auto tap = static_cast<int>(threadIdx.x); tap < job.taps; tap += THREADS / 2) {
        weights[tap] = job.weights[chunk * job.taps + tap];
    }
    __syncthreads();
    auto line = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (line < restrict_line_count(&job)) {
        restrict_chunk(&job, line, chunk, weights);
    }
}

static Status mesh_restrict(Stream *stream, const MeshRestrict *job)
{
    dim3 blocks(static_cast<unsigned>(size_divide_up(restrict_line_count(job), THREADS / 2)),
                static_cast<unsigned>(job->chunks));
    return launch(stream, "restrict", restrict_kernel, blocks, THREADS / 2, *job,
                  sizeof(RestrictWeights) * static_cast<size_t>(job->taps));
}

void cuda_add_mesh_kernels(TreepmKernels *kernels)
{
    kernels->heaviest_find = heaviest_find;
    kernels->mesh_assign = mesh_assign;
    kernels->mesh_contrast = mesh_contrast;
    kernels->mesh_gather = mesh_gather;
    kernels->coarse_differences = coarse_differences;
    kernels->coarse_gather = coarse_gather;
    kernels->mesh_restrict = mesh_restrict;
}
