#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/modes_math.h"

constexpr int WARPS = 8; /* in a block */

/* Some blocks for each copy, and a warp for each row. Memory bounds the speed. */
static __global__ void bricks_kernel(const __grid_constant__ BricksCopy job)
{
    const BrickCopy *copy = &job.copies[blockIdx.x];
    int across = copy->count[1];
    int rows = copy->count[0] * across;
    int length = copy->count[2];
    for (auto row = static_cast<int>(blockIdx.y * WARPS + threadIdx.x / WARP); row < rows;
         row += static_cast<int>(gridDim.y) * WARPS) {
        uint32_t *target = brick_row(&job, copy, job.target, row / across, row % across);
        const uint32_t *source = brick_row(&job, copy, 1 - job.target, row / across, row % across);
        for (int z = static_cast<int>(threadIdx.x) % WARP; z < length; z += WARP) {
            uint32_t word = copy->negates ? 0 - source[z] : source[z];
            if (job.adds) {
                atomicAdd(&target[z], word);
            } else {
                target[z] = word;
            }
        }
    }
}

static Status bricks_copy(Stream *stream, const BricksCopy *job)
{
    const int64_t enough_blocks = 2048;
    int64_t each = size_min(size_divide_up(job->most_rows, WARPS),
                            size_divide_up(enough_blocks, size_max(job->count, 1)));
    return launch(stream, "copy bricks", bricks_kernel,
                  dim3(static_cast<unsigned>(job->count), static_cast<unsigned>(each)),
                  WARPS * WARP, *job);
}

static Status lines_move(Stream *stream, const LinesMove *job)
{
    return launch_each<LinesMove, lines_move_at>(stream, "move lines", job,
                                                 batch_modes(&job->batch));
}

static Status modes_solve(Stream *stream, const ModesSolve *job)
{
    return launch_each<ModesSolve, modes_solve_at>(stream, "solve modes", job,
                                                   batch_modes(&job->batch));
}

static Status modes_derive(Stream *stream, const ModesDerive *job)
{
    return launch_each<ModesDerive, modes_derive_at>(stream, "derive modes", job,
                                                     batch_modes(&job->batch));
}

static Status modes_bin(Stream *stream, const ModesBin *job)
{
    return launch_each<ModesBin, modes_bin_at>(stream, "bin modes", job, batch_modes(&job->batch));
}

/* A row of blocks for each x, and a warp for each y. The cache's bandwidth bounds the speed. */
static __global__ void multiply_kernel(const __grid_constant__ CubeMultiply job)
{
    int side = job.fft.side;
    auto x = static_cast<int>(blockIdx.y);
    auto y = static_cast<int>(blockIdx.x * WARPS + threadIdx.x / WARP);
    if (y >= side) {
        return;
    }
    const float *__restrict__ factors = octant_row(&job, x, y);
    Mode *__restrict__ modes = job.fft.modes + static_cast<int64_t>(x * side + y) * row_modes(side);
#pragma unroll 3
    for (int z = static_cast<int>(threadIdx.x) % WARP; z < row_modes(side); z += WARP) {
        modes[z] = mode_times(modes[z], factors[z]);
    }
}

static Status cube_multiply(Stream *stream, const CubeMultiply *job)
{
    dim3 blocks(static_cast<unsigned>(size_divide_up(job->fft.side, WARPS)),
                static_cast<unsigned>(job->fft.side));
    return launch(stream, "multiply modes", multiply_kernel, blocks, WARPS * WARP, *job);
}

void cuda_add_mode_kernels(TreepmKernels *kernels)
{
    kernels->bricks_copy = bricks_copy;
    kernels->lines_move = lines_move;
    kernels->modes_solve = modes_solve;
    kernels->modes_derive = modes_derive;
    kernels->modes_bin = modes_bin;
    kernels->cube_multiply = cube_multiply;
}
