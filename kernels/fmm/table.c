#include "kernels/fmm/table.h"

FmmKernels fmm_kernels(const Device *device)
{
    FmmKernels kernels = {0};
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_fmm_kernels(&kernels);
        cuda_add_few_kernels(&kernels);
        cuda_add_walk_kernel(&kernels);
        return kernels;
    }
#endif
    cpu_add_fmm_kernels(&kernels);
    cpu_add_few_kernels(&kernels);
    FOR_SIMD(device->simd, cpu_add_walk, single)(&kernels);
    return kernels;
}
