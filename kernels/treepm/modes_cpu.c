#include "kernels/common/cpu.h"
#include "kernels/treepm/modes_math.h"
#include "kernels/treepm/table.h"

CPU_EACH(ModesSolve, modes_solve_at, batch_modes(&it->batch))
CPU_EACH(ModesDerive, modes_derive_at, batch_modes(&it->batch))
CPU_EACH(ModesBin, modes_bin_at, batch_modes(&it->batch))

static void copy_brick(const BricksCopy *job, const BrickCopy *copy, int threads)
{
    int length = copy->count[2];
    bool adds = job->adds;
    bool negates = copy->negates;
#pragma omp parallel for collapse(2)                                                               \
    num_threads(host_threads_for((int64_t)copy->count[0] * copy->count[1] * length / 8, threads))
    for (int x = 0; x < copy->count[0]; x++) {
        for (int y = 0; y < copy->count[1]; y++) {
            uint32_t *target = brick_row(job, copy, job->target, x, y);
            const uint32_t *source = brick_row(job, copy, !job->target, x, y);
            for (int z = 0; z < length; z++) {
                uint32_t word = negates ? 0 - source[z] : source[z];
                target[z] = adds ? target[z] + word : word;
            }
        }
    }
}

static void run_bricks_copy(const void *arguments, int threads)
{
    const BricksCopy *job = arguments;
    for (int64_t k = 0; k < job->count; k++) {
        copy_brick(job, &job->copies[k], threads);
    }
}

/* The copies change only while the streams are idle, and on a CPU the host can read them. */
static Status bricks_copy(Stream *stream, const BricksCopy *job)
{
    for (int64_t k = 0; stream->device->kind == DEVICE_CHECK && k < 2 * job->count; k++) {
        const BrickCopy *copy = &job->copies[k / 2];
        int array = (int)(k % 2);
        const uint32_t *first = brick_row(job, copy, array, 0, 0);
        const uint32_t *last = brick_row(job, copy, array, copy->count[0] - 1, copy->count[1] - 1);
        Access access = {first, BYTES_OF(uint32_t, last + copy->count[2] - first),
                         array == job->target};
        TRY(stream_declare(stream, "copy bricks", &access, 1));
    }
    return stream_submit(stream, run_bricks_copy, job, sizeof *job);
}

/* A few lines at a time share each of the pencil's cache lines. */
static void run_lines_move(const void *arguments, int threads)
{
    enum { TOGETHER = 8 };
    LinesMove job = *(const LinesMove *)arguments;
    int side = job.batch.fft.side;
#pragma omp parallel for firstprivate(job)                                                         \
    num_threads(host_threads_for(batch_modes(&job.batch), threads))
    for (int first = 0; first < job.batch.count; first += TOGETHER) {
        int count = (int)size_min(TOGETHER, job.batch.count - first);
        Mode *stored[TOGETHER];
        for (int k = 0; k < count; k++) {
            stored[k] = line_start(&job.batch, first + k);
        }
        for (int along = 0; along < side; along++) {
            for (int k = 0; k < count; k++) {
                line_move(&job, stored[k], job.batch.fft.modes + (int64_t)(first + k) * side,
                          along);
            }
        }
    }
}

static Access batch_access(const LineBatch *batch, bool writes)
{
    return (Access){batch->fft.modes, BYTES_OF(Mode, batch_modes(batch)), writes};
}

static Status lines_move(Stream *stream, const LinesMove *job)
{
    const Pencil *pencil = &job->batch.pencil;
    const int *count = pencil->brick.count;
    int64_t modes =
        (count[0] - 1) * pencil->pitch[0] + (count[1] - 1) * pencil->pitch[1] + count[2];
    Access accesses[] = {{pencil->modes, BYTES_OF(Mode, modes), !job->to_batch},
                         batch_access(&job->batch, job->to_batch)};
    return CPU_LAUNCH(stream, "move lines", run_lines_move, job, accesses);
}

static Status solve(Stream *stream, const ModesSolve *job)
{
    Access accesses[] = {batch_access(&job->batch, true)};
    return CPU_LAUNCH(stream, "solve modes", run_modes_solve_at, job, accesses);
}

static Status derive(Stream *stream, const ModesDerive *job)
{
    Access accesses[] = {batch_access(&job->batch, true)};
    return CPU_LAUNCH(stream, "derive modes", run_modes_derive_at, job, accesses);
}

static Status bin(Stream *stream, const ModesBin *job)
{
    Access accesses[] = {batch_access(&job->batch, false),
                         WRITES(job->shells, BYTES_OF(Shell, row_modes(job->batch.fft.side)))};
    return CPU_LAUNCH(stream, "bin modes", run_modes_bin_at, job, accesses);
}

static void run_multiply(const void *arguments, int threads)
{
    const CubeMultiply *job = arguments;
    int side = job->fft.side;
#pragma omp parallel for num_threads(threads)
    for (int row = 0; row < side * side; row++) {
        const float *factors = octant_row(job, row / side, row % side);
        Mode *modes = job->fft.modes + (int64_t)row * row_modes(side);
        for (int z = 0; z < row_modes(side); z++) {
            modes[z] = mode_times(modes[z], factors[z]);
        }
    }
}

static Status multiply(Stream *stream, const CubeMultiply *job)
{
    Access accesses[] = {WRITES(job->fft.modes, BYTES_OF(Mode, fft_modes(&job->fft)))};
    return CPU_LAUNCH(stream, "multiply modes", run_multiply, job, accesses);
}

void cpu_add_mode_kernels(TreepmKernels *kernels)
{
    kernels->bricks_copy = bricks_copy;
    kernels->lines_move = lines_move;
    kernels->modes_solve = solve;
    kernels->modes_derive = derive;
    kernels->modes_bin = bin;
    kernels->cube_multiply = multiply;
}
