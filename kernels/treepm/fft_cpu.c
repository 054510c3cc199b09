/* FFTW's transforms. A plan is for one line, or for one plane or row of a cube, so the threads
 * change no bit. It is estimated, never measured: a measured plan could differ from rank to rank.
 */
#include "kernels/common/cpu.h"
#include "kernels/treepm/table.h"

#include <fftw3.h>
#include <stdlib.h>

/* Each has the backward plan, and then the forward one. */
typedef struct {
    fftwf_plan lines[2]; /* of a cube, those along x through two rows, which keeps them aligned */
    fftwf_plan planes[2];
} Plans;

static Status open_fft(Fft *fft)
{
    TRY(host_allocate(1, sizeof(Plans), &fft->plans));
    Plans *plans = fft->plans;
    fftwf_complex *modes = (fftwf_complex *)fft->modes;
    int side = fft->side;
    int lines = fft->lines ? 1 : 2 * row_modes(side);
    int stride = fft->lines ? 1 : side * row_modes(side);
    unsigned flags = FFTW_ESTIMATE | (side % 2 ? FFTW_UNALIGNED : 0);
    for (int is_forward = 0; is_forward < 2; is_forward++) {
        plans->lines[is_forward] =
            fftwf_plan_many_dft(1, &side, lines, modes, NULL, stride, 1, modes, NULL, stride, 1,
                                is_forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    }
    if (!fft->lines) {
        plans->planes[0] = fftwf_plan_dft_c2r_2d(side, side, modes, (float *)modes, flags);
        plans->planes[1] = fftwf_plan_dft_r2c_2d(side, side, (float *)modes, modes, flags);
    }
    bool has_all = plans->lines[0] && plans->lines[1] &&
                   (fft->lines || (plans->planes[0] && plans->planes[1]));
    return has_all ? OK : failure("FFTW has no plan for a mesh of %d", side);
}

static void close_fft(Fft *fft)
{
    Plans *plans = fft->plans;
    for (int is_forward = 0; plans && is_forward < 2; is_forward++) {
        fftwf_destroy_plan(plans->lines[is_forward]);
        fftwf_destroy_plan(plans->planes[is_forward]);
    }
    free(plans);
    fft->plans = NULL;
}

static void transform_lines(const FftRun *job, int count, int apart, int threads)
{
    const Plans *plans = job->fft.plans;
#pragma omp parallel for num_threads(threads)
    for (int64_t line = 0; line < count; line++) {
        fftwf_complex *modes = (fftwf_complex *)job->fft.modes + line * apart;
        fftwf_execute_dft(plans->lines[job->is_forward], modes, modes);
    }
}

static void transform_planes(const FftRun *job, int threads)
{
    const Plans *plans = job->fft.plans;
    int side = job->fft.side;
#pragma omp parallel for num_threads(threads)
    for (int64_t x = 0; x < side; x++) {
        fftwf_complex *modes = (fftwf_complex *)job->fft.modes + x * side * row_modes(side);
        if (job->is_forward) {
            fftwf_execute_dft_r2c(plans->planes[1], (float *)modes, modes);
        } else {
            fftwf_execute_dft_c2r(plans->planes[0], modes, (float *)modes);
        }
    }
}

static void run_fft(const void *arguments, int threads)
{
    const FftRun *job = arguments;
    int side = job->fft.side;
    if (job->fft.lines) {
        transform_lines(job, job->lines, side,
                        host_threads_for((int64_t)job->lines * side, threads));
    } else if (job->is_forward) {
        transform_planes(job, threads);
        transform_lines(job, side / 2, 2 * row_modes(side), threads);
    } else {
        transform_lines(job, side / 2, 2 * row_modes(side), threads);
        transform_planes(job, threads);
    }
}

static Status transform(Stream *stream, const FftRun *job)
{
    Access accesses[] = {WRITES(job->fft.modes, BYTES_OF(Mode, fft_modes(&job->fft)))};
    return CPU_LAUNCH(stream, "fft", run_fft, job, accesses);
}

void cpu_add_fft_kernels(TreepmKernels *kernels)
{
    kernels->fft_open = open_fft;
    kernels->fft_close = close_fft;
    kernels->fft_run = transform;
}
