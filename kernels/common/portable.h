/* What lets one formula compile as C for the CPU and as CUDA for the GPU.
 *
 * Both compilers are told not to fuse multiplies and adds, so a formula rounds exactly as it is
 * written, wherever it is inlined. Only the tree's walks and the benchmarks' own kernels may fuse.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define FORMULA static __host__ __device__ __forceinline__
#define INLINED_FORMULA FORMULA
#else
#define FORMULA static inline
#define INLINED_FORMULA static inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

/* For the short loops of a stencil, which a CPU's compiler would leave as they are. */
#ifdef __CUDACC__
#define ALWAYS_UNROLLED UNROLLED
#define VECTORISED UNROLLED
#elif defined(_OPENMP)
#define ALWAYS_UNROLLED _Pragma("GCC unroll 16")
#define VECTORISED _Pragma("omp simd")
#else
#define ALWAYS_UNROLLED
#define VECTORISED
#endif

FORMULA int64_t bits_of_double(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FORMULA double double_of_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FORMULA double inverse_root(double value)
{
#ifdef __CUDA_ARCH__
    return rsqrt(value);
#else
    return 1 / sqrt(value);
#endif
}

/* a b + c: fused on a GPU, where that is free, and not on a CPU, which may lack it. */
FORMULA double multiply_add(double a, double b, double c)
{
#ifdef __CUDA_ARCH__
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}

FORMULA float multiply_add_single(float a, float b, float c)
{
#ifdef __CUDA_ARCH__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

/* floor(log2 |value|) for a normal number; -1023 for zero; 1024 for infinity and NaN. */
FORMULA int exponent_of(double value)
{
    return (int)((bits_of_double(value) >> 52) & 0x7ff) - 1023;
}

/* For the exponent of a normal number. */
FORMULA double power_of_two(int exponent)
{
    return double_of_bits((int64_t)(exponent + 1023) << 52);
}
