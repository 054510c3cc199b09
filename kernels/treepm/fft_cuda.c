/* cuFFT's transforms. It takes a whole batch, however few of its lines matter. */
#include "kernels/common/library_cuda.h"
#include "kernels/treepm/table.h"

#include <cufft.h>
#include <stdlib.h>

#define CUFFT_FUNCTIONS(EACH)                                                                      \
    EACH(cufftPlan1d)                                                                              \
    EACH(cufftPlan3d)                                                                              \
    EACH(cufftDestroy)                                                                             \
    EACH(cufftSetStream)                                                                           \
    EACH(cufftExecR2C)                                                                             \
    EACH(cufftExecC2R)                                                                             \
    EACH(cufftExecC2C)

typedef struct {
    CUFFT_FUNCTIONS(LIBRARY_MEMBER)
    cufftHandle plans[2]; /* forward and backward; lines have one for both */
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

    int side = fft->side;
    if (fft->lines) {
        TRY_CUFFT(cufft, cufftPlan1d, &cufft->plans[0], side, CUFFT_C2C, fft->lines);
        cufft->made++;
        return OK;
    }
    for (; cufft->made < 2; cufft->made++) {
        TRY_CUFFT(cufft, cufftPlan3d, &cufft->plans[cufft->made], side, side, side,
                  cufft->made == 0 ? CUFFT_R2C : CUFFT_C2R);
    }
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
    cufftHandle plan = cufft->plans[!job->fft.lines && !job->is_forward];
    cufftComplex *modes = (cufftComplex *)job->fft.modes;
    TRY_CUFFT(cufft, cufftSetStream, plan, stream->handle);
    if (job->fft.lines) {
        TRY_CUFFT(cufft, cufftExecC2C, plan, modes, modes,
                  job->is_forward ? CUFFT_FORWARD : CUFFT_INVERSE);
    } else if (job->is_forward) {
        TRY_CUFFT(cufft, cufftExecR2C, plan, (cufftReal *)modes, modes);
    } else {
        TRY_CUFFT(cufft, cufftExecC2R, plan, modes, (cufftReal *)modes);
    }
    return OK;
}

void cuda_add_fft_kernels(TreepmKernels *kernels)
{
    kernels->fft_open = open_fft;
    kernels->fft_close = close_fft;
    kernels->fft_run = transform;
}
