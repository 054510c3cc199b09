#include "kernels/kernels.h"

#include "base/option.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/table.h"

#include <stdlib.h>

static Simd simd_of_processor(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return __builtin_cpu_supports("avx512f") ? SIMD_AVX512 : SIMD_AVX2;
    }
#endif
    return SIMD_PLAIN;
}

Status kernels_widest_simd(Simd *simd)
{
    static const char *const NAMES[] = {"plain", "avx2", "avx512", NULL};
    static const Option LIMIT = {.type = OPTION_CHOICE, .choices = NAMES};
    int limit = SIMD_AVX512;
    const char *named = getenv("SLABWISE_SIMD");
    if (named) {
        TRY(status_at(option_parse(&LIMIT, named, &limit), "SLABWISE_SIMD"));
    }
    *simd = (Simd)size_min(simd_of_processor(), limit);
    return OK;
}

Kernels kernels_for(const Device *device, Simd simd)
{
#ifdef SLABWISE_CUDA
    if (device->kind == DEVICE_GPU) {
        return cuda_kernels();
    }
#else
    (void)device;
#endif
    return cpu_kernels(simd);
}
