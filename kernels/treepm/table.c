#include "kernels/treepm/table.h"

TreepmKernels treepm_kernels(const Device *device)
{
    TreepmKernels kernels = {0};
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_cell_kernels(&kernels);
        cuda_add_mode_kernels(&kernels);
        cuda_add_short_range_kernel(&kernels);
        cuda_add_mesh_kernels(&kernels);
        cuda_add_fft_kernels(&kernels);
        return kernels;
    }
#endif
    cpu_add_cell_kernels(&kernels);
    cpu_add_mode_kernels(&kernels);
    cpu_add_mesh_kernels(&kernels);
    cpu_add_fft_kernels(&kernels);
    FOR_SIMD(device->simd, cpu_add_short_range, single)(&kernels);
    return kernels;
}
