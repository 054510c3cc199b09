#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/treepm/table.h"
}

#include "kernels/treepm/mesh_math.h"

static Status mesh_assign(Stream *stream, const MeshAssign *job)
{
    return launch_each<MeshAssign, mesh_assign_at>(stream, "assign", job, job->count);
}

static Status mesh_contrast(Stream *stream, const MeshContrast *job)
{
    return launch_each<MeshContrast, mesh_contrast_at>(stream, "contrast", job, job->count);
}

static Status mesh_gather(Stream *stream, const MeshGather *job)
{
    return launch_each<MeshGather, mesh_gather_at>(stream, "gather", job, job->count);
}

static Status modes_move(Stream *stream, const ModesMove *job)
{
    return launch_each<ModesMove, modes_move_at>(stream, "move modes", job, fft_modes(&job->fft));
}

static Status modes_solve(Stream *stream, const ModesSolve *job)
{
    return launch_each<ModesSolve, modes_solve_at>(stream, "solve modes", job,
                                                   fft_modes(&job->fft));
}

static Status modes_derive(Stream *stream, const ModesDerive *job)
{
    return launch_each<ModesDerive, modes_derive_at>(stream, "derive modes", job,
                                                     fft_modes(&job->fft));
}

static Status modes_bin(Stream *stream, const ModesBin *job)
{
    return launch_each<ModesBin, modes_bin_at>(stream, "bin modes", job, fft_modes(&job->fft));
}

void cuda_add_mesh_kernels(TreepmKernels *kernels)
{
    kernels->mesh_assign = mesh_assign;
    kernels->mesh_contrast = mesh_contrast;
    kernels->mesh_gather = mesh_gather;
    kernels->modes_move = modes_move;
    kernels->modes_solve = modes_solve;
    kernels->modes_derive = modes_derive;
    kernels->modes_bin = modes_bin;
}
