#include "kernels/sparse/table.h"

SparseKernels sparse_kernels(const Device *device)
{
    SparseKernels kernels = {0};
    (void)device;
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_layout_kernels(&kernels);
        cuda_add_sparse_kernels(&kernels);
        cuda_add_krylov_kernels(&kernels);
        return kernels;
    }
#endif
    cpu_add_layout_kernels(&kernels);
    cpu_add_sparse_kernels(&kernels);
    cpu_add_krylov_kernels(&kernels);
    return kernels;
}
