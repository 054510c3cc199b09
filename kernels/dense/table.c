#include "kernels/dense/table.h"

DenseKernels dense_kernels(const Device *device)
{
    DenseKernels kernels = {0};
    (void)device;
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_blas_kernels(&kernels);
        cuda_add_matrix_single(&kernels);
        cuda_add_matrix_double(&kernels);
        cuda_add_ozaki_single(&kernels);
        cuda_add_ozaki_double(&kernels);
        return kernels;
    }
#endif
    cpu_add_blas_kernels(&kernels);
    cpu_add_matrix_single(&kernels);
    cpu_add_matrix_double(&kernels);
    cpu_add_ozaki_single(&kernels);
    cpu_add_ozaki_double(&kernels);
    return kernels;
}
