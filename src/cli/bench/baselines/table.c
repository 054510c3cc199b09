#include "cli/bench/baselines/table.h"

BaselineKernels baseline_kernels(const Device *device)
{
    BaselineKernels kernels = {0};
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_baselines_single(&kernels);
        cuda_add_baselines_double(&kernels);
        cuda_add_plain_algebra(&kernels);
        cuda_add_plain_gemm(&kernels);
        return kernels;
    }
#endif
    cpu_add_textbook_single(&kernels);
    cpu_add_textbook_double(&kernels);
    cpu_add_plain_algebra(&kernels);
    cpu_add_plain_gemm(&kernels);
    FOR_SIMD(device->simd, cpu_add_peak, single)(&kernels);
    FOR_SIMD(device->simd, cpu_add_peak, double)(&kernels);
    return kernels;
}
