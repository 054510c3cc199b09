#include "kernels/multigrid/table.h"

MultigridKernels multigrid_kernels(const Device *device)
{
    MultigridKernels kernels = {0};
    (void)device;
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_setup_kernels(&kernels);
        cuda_add_cycle_kernels(&kernels);
        return kernels;
    }
#endif
    cpu_add_setup_kernels(&kernels);
    cpu_add_cycle_kernels(&kernels);
    return kernels;
}
