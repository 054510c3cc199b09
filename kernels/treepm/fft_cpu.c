/* FFTW's transforms. A plan is for one plane or one row, so the threads change no bit. It is
 * estimated, never measured: a measured plan could differ from rank to rank. */
#include "kernels/common/cpu.h"
#include "kernels/treepm/table.h"

#include <fftw3.h>
#include <stdlib.h>

static Status open_fft(Fft *fft)
{
    TRY(host_allocate(FFT_KINDS, sizeof(fftwf_plan), &fft->plans));
    fftwf_plan *plans = fft->plans;
    fftwf_complex *modes = (fftwf_complex *)fft->modes;
    int plane[] = {fft->side, fft->side};
    int padded[] = {fft->side, fft->width};
    int stride = fft->batch * fft->width;
    unsigned flags = FFTW_ESTIMATE | (fft->side % 4 ? FFTW_UNALIGNED : 0);
    plans[FFT_PLANES_FORWARD] =
        fftwf_plan_many_dft_r2c(2, plane, 1, fft->real, plane, 1, 0, modes, padded, 1, 0, flags);
    plans[FFT_PLANES_BACKWARD] =
        fftwf_plan_many_dft_c2r(2, plane, 1, modes, padded, 1, 0, fft->real, plane, 1, 0, flags);
    for (FftKind kind = FFT_ROWS_FORWARD; kind <= FFT_ROWS_BACKWARD; kind++) {
        plans[kind] = fftwf_plan_many_dft(
            1, plane, fft->side / 2 + 1, modes, NULL, stride, 1, modes, NULL, stride, 1,
            kind == FFT_ROWS_FORWARD ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    for (FftKind kind = 0; kind < FFT_KINDS; kind++) {
        if (!plans[kind]) {
            return failure("FFTW has no plan for a mesh of %d", fft->side);
        }
    }
    return OK;
}

static void close_fft(Fft *fft)
{
    fftwf_plan *plans = fft->plans;
    for (FftKind kind = 0; plans && kind < FFT_KINDS; kind++) {
        if (plans[kind]) {
            fftwf_destroy_plan(plans[kind]);
        }
    }
    free(plans);
    fft->plans = NULL;
}

static void run_fft(const void *arguments, int threads)
{
    const FftRun *job = arguments;
    const Fft *fft = &job->fft;
    fftwf_plan plan = ((fftwf_plan *)fft->plans)[job->kind];
#pragma omp parallel for num_threads(host_threads_for(fft_reals(fft), threads))
    for (int64_t part = 0; part < fft->batch; part++) {
        float *real = fft->real + part * fft->side * fft->side;
        fftwf_complex *plane = (fftwf_complex *)fft->modes + part * fft->side * fft->width;
        fftwf_complex *row = (fftwf_complex *)fft->modes + part * fft->width;
        if (job->kind == FFT_PLANES_FORWARD) {
            fftwf_execute_dft_r2c(plan, real, plane);
        } else if (job->kind == FFT_PLANES_BACKWARD) {
            fftwf_execute_dft_c2r(plan, plane, real);
        } else {
            fftwf_execute_dft(plan, row, row);
        }
    }
}

static Status transform(Stream *stream, const FftRun *job)
{
    Access accesses[] = {WRITES(job->fft.real, BYTES_OF(float, fft_reals(&job->fft))),
                         WRITES(job->fft.modes, BYTES_OF(Mode, fft_modes(&job->fft)))};
    return CPU_LAUNCH(stream, "fft", run_fft, job, accesses);
}

void cpu_add_fft_kernels(TreepmKernels *kernels)
{
    kernels->fft_open = open_fft;
    kernels->fft_close = close_fft;
    kernels->fft_run = transform;
}
