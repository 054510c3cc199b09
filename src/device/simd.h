/* The instruction sets that the CPU's kernels are compiled for. */
#pragma once

typedef enum { SIMD_PLAIN, SIMD_AVX2, SIMD_AVX512 } Simd;

/* The widest that this processor has. */
static inline Simd simd_of_processor(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return __builtin_cpu_supports("avx512f") ? SIMD_AVX512 : SIMD_AVX2;
    }
#endif
    return SIMD_PLAIN;
}

static inline const char *simd_title(Simd simd)
{
    return simd == SIMD_AVX512 ? "AVX-512" : simd == SIMD_AVX2 ? "AVX2" : "plain";
}
