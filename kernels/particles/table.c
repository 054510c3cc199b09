#include "kernels/particles/table.h"

ParticleKernels particle_kernels(const Device *device)
{
    ParticleKernels kernels = {0};
    (void)device;
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_particle_kernels(&kernels);
        cuda_add_box_sort_kernels(&kernels);
        cuda_add_active_kernels(&kernels);
        cuda_add_input_order_kernels(&kernels);
        cuda_add_sort_kernels(&kernels);
        cuda_add_invariant_kernels(&kernels);
        return kernels;
    }
#endif
    cpu_add_particle_kernels(&kernels);
    cpu_add_box_sort_kernels(&kernels);
    cpu_add_active_kernels(&kernels);
    cpu_add_input_order_kernels(&kernels);
    cpu_add_sort_kernels(&kernels);
    cpu_add_invariant_kernels(&kernels);
    return kernels;
}
