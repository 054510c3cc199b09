/* cuFFT's transforms, one call for each batch. */
#include "kernels/common/library_cuda.h"
#include "kernels/treepm/table.h"

#include <cufft.h>
#include <stdlib.h>

#define CUFFT_FUNCTIONS(EACH)                                                                      \
    EACH(cufftPlanMany)                                                                            \
    EACH(cufftDestroy)                                                                             \
    EACH(cufftSetStream)                                                                           \
    EACH(cufftExecR2C)                                                                             \
    EACH(cufftExecC2R)                                                                             \
    EACH(cufftExecC2C)

/* Rows have one plan for both directions. */
enum { PLANS = FFT_ROWS_FORWARD + 1 };

typedef struct {
    CUFFT_FUNCTIONS(LIBRARY_MEMBER)
    cufftHandle plans[PLANS];
    int made;
} Cufft;

static Status cufft_status(cufftResult result, const char *call)
{
    return result == CUFFT_SUCCESS        ? OK
           : result == CUFFT_ALLOC_FAILED ? failure("cuFFT: out of memory, in %s", call)
                                          : failure("cuFFT: error %d, in %s", (int)result, call);
}

#define TRY_CUFFT(library, function, ...)                                                          \
    TRY(cufft_status((library)->function(__VA_ARGS__), #function))

static Status load(Cufft *functions)
{
    Library library;
    TRY(library_open("cuFFT", "libcufft", CUFFT_VER_MAJOR, &library));
    CUFFT_FUNCTIONS(LIBRARY_FIND)
    return OK;
}

static Status open_fft(Fft *fft)
{
    TRY(host_allocate(1, sizeof(Cufft), &fft->plans));
    Cufft *cufft = fft->plans;
    TRY(load(cufft));

    int plane[] = {fft->side, fft->side};
    int padded[] = {fft->side, fft->width};
    int reals = fft->side * fft->side;
    int modes = fft->side * fft->width;
    int lines = fft->batch * fft->width;
    TRY_CUFFT(cufft, cufftPlanMany, &cufft->plans[FFT_PLANES_FORWARD], 2, plane, plane, 1, reals,
              padded, 1, modes, CUFFT_R2C, fft->batch);
    cufft->made++;
    TRY_CUFFT(cufft, cufftPlanMany, &cufft->plans[FFT_PLANES_BACKWARD], 2, plane, padded, 1, modes,
              plane, 1, reals, CUFFT_C2R, fft->batch);
    cufft->made++;
    TRY_CUFFT(cufft, cufftPlanMany, &cufft->plans[FFT_ROWS_FORWARD], 1, plane, plane, lines, 1,
              plane, lines, 1, CUFFT_C2C, lines);
    cufft->made++;
    return OK;
}

static void close_fft(Fft *fft)
{
    Cufft *cufft = fft->plans;
    for (int plan = 0; cufft && plan < cufft->made; plan++) {
        (void)cufft->cufftDestroy(cufft->plans[plan]);
    }
    free(cufft);
    fft->plans = NULL;
}

static Status transform(Stream *stream, const FftRun *job)
{
    const Cufft *cufft = job->fft.plans;
    cufftHandle plan = cufft->plans[size_min(job->kind, FFT_ROWS_FORWARD)];
    cufftComplex *modes = (cufftComplex *)job->fft.modes;
    TRY_CUFFT(cufft, cufftSetStream, plan, stream->handle);
    if (job->kind == FFT_PLANES_FORWARD) {
        TRY_CUFFT(cufft, cufftExecR2C, plan, job->fft.real, modes);
    } else if (job->kind == FFT_PLANES_BACKWARD) {
        TRY_CUFFT(cufft, cufftExecC2R, plan, modes, job->fft.real);
    } else {
        TRY_CUFFT(cufft, cufftExecC2C, plan, modes, modes,
                  job->kind == FFT_ROWS_FORWARD ? CUFFT_FORWARD : CUFFT_INVERSE);
    }
    return OK;
}

void cuda_add_fft_kernels(TreepmKernels *kernels)
{
    kernels->fft_open = open_fft;
    kernels->fft_close = close_fft;
    kernels->fft_run = transform;
}
