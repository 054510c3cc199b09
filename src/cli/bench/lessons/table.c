#include "cli/bench/lessons/table.h"

LessonKernels lesson_kernels(const Device *device)
{
    LessonKernels kernels = {0};
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        cuda_add_lessons(&kernels);
        return kernels;
    }
#endif
    FOR_SIMD(device->simd, cpu_add_lessons, single)(&kernels);
    return kernels;
}
