#include "kernels/common/cpu.h"
#include "kernels/treepm/mesh_math.h"
#include "kernels/treepm/table.h"

CPU_EACH(MeshAssign, mesh_assign_at, it->count)
CPU_EACH(MeshContrast, mesh_contrast_at, it->count)
CPU_EACH(MeshGather, mesh_gather_at, it->count)
CPU_EACH(ModesSolve, modes_solve_at, fft_modes(&it->fft))
CPU_EACH(ModesDerive, modes_derive_at, fft_modes(&it->fft))
CPU_EACH(ModesBin, modes_bin_at, fft_modes(&it->fft))

static int64_t patch_points(const MeshPatch *patch)
{
    return patch->planes * patch->side * patch->side;
}

static Access batch_access(const Fft *fft, bool writes)
{
    return (Access){fft->modes, BYTES_OF(Mode, fft_modes(fft)), writes};
}

static Status assign(Stream *stream, const MeshAssign *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         WRITES(job->mass, BYTES_OF(int64_t, patch_points(&job->patch)))};
    return CPU_LAUNCH(stream, "assign", run_mesh_assign_at, job, accesses);
}

static Status contrast(Stream *stream, const MeshContrast *job)
{
    Access accesses[] = {READS(job->mass, BYTES_OF(int64_t, job->count)),
                         WRITES(job->contrast, BYTES_OF(float, job->count))};
    return CPU_LAUNCH(stream, "contrast", run_mesh_contrast_at, job, accesses);
}

static Status gather(Stream *stream, const MeshGather *job)
{
    Access accesses[] = {READS(job->particles, BYTES_OF(Particle, job->count)),
                         READS(job->potential, BYTES_OF(float, patch_points(&job->patch))),
                         WRITES(job->forces, BYTES_OF(Force, job->count))};
    return CPU_LAUNCH(stream, "gather", run_mesh_gather_at, job, accesses);
}

static void run_move(const void *arguments, int threads)
{
    const ModesMove *job = arguments;
    const Fft *fft = &job->fft;
#pragma omp parallel for num_threads(host_threads_for(fft_modes(fft), threads))
    for (int line = 0; line < fft->batch * fft->side; line++) {
        Mode *in_batch = fft->modes + (int64_t)line * fft->width;
        Mode *stored = modes_stored_line(job, line);
        memcpy(job->to_batch ? in_batch : stored, job->to_batch ? stored : in_batch,
               (size_t)fft->width * sizeof(Mode));
    }
}

/* The places never change, and on a CPU the host can read them. */
static Status move(Stream *stream, const ModesMove *job)
{
    int lines = stream->device->kind == DEVICE_CHECK ? job->fft.batch * job->fft.side : 0;
    Access run = {job->store, 0, !job->to_batch};
    for (int line = 0; line < lines; line++) {
        const Mode *stored = modes_stored_line(job, line);
        if ((const char *)stored != (const char *)run.start + run.bytes) {
            TRY(stream_declare(stream, "move modes", &run, 1));
            run = (Access){stored, 0, run.writes};
        }
        run.bytes += BYTES_OF(Mode, job->fft.width);
    }
    Access accesses[] = {run, batch_access(&job->fft, job->to_batch)};
    return CPU_LAUNCH(stream, "move modes", run_move, job, accesses);
}

static Status solve(Stream *stream, const ModesSolve *job)
{
    Access accesses[] = {batch_access(&job->fft, true)};
    return CPU_LAUNCH(stream, "solve modes", run_modes_solve_at, job, accesses);
}

static Status derive(Stream *stream, const ModesDerive *job)
{
    Access accesses[] = {batch_access(&job->fft, true)};
    return CPU_LAUNCH(stream, "derive modes", run_modes_derive_at, job, accesses);
}

static Status bin(Stream *stream, const ModesBin *job)
{
    Access accesses[] = {batch_access(&job->fft, false),
                         WRITES(job->shells, BYTES_OF(Shell, job->fft.side / 2 + 1))};
    return CPU_LAUNCH(stream, "bin modes", run_modes_bin_at, job, accesses);
}

void cpu_add_mesh_kernels(TreepmKernels *kernels)
{
    kernels->mesh_assign = assign;
    kernels->mesh_contrast = contrast;
    kernels->mesh_gather = gather;
    kernels->modes_move = move;
    kernels->modes_solve = solve;
    kernels->modes_derive = derive;
    kernels->modes_bin = bin;
}
