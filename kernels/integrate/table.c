#include "kernels/integrate/table.h"

IntegrateKernels integrate_kernels(const Device *device)
{
    IntegrateKernels kernels = {0};
    FOR_SIMD(device->simd, cpu_add_radau, double)(&kernels);
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_hermite_kernels(&kernels);
        cuda_add_hermite_pairs(&kernels);
        cuda_add_massless_kernels(&kernels);
        return kernels;
    }
#endif
    cpu_add_massless_kernels(&kernels);
    cpu_add_hermite_kernels(&kernels);
    FOR_SIMD(device->simd, cpu_add_hermite_pairs, double)(&kernels);
    return kernels;
}
