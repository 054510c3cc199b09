/* What the tables of kernels have in common. Each subject's table.h lists its kernels, and gives
 * those of a device. A table is a few pointers, so callers ask for it where they need it.
 *
 * A kernel queues work on a stream and returns. Its arguments are copied, and the pointers in them
 * are device memory. */
#pragma once

#include "device/device.h"

/* For a file that is compiled once for each instruction set; see FOR_VECTOR in vector.h. */
#define DECLARE_FOR_EACH_SIMD(name, precision, Table)                                              \
    void name##_plain_##precision(Table(*kernels)), name##_avx2_##precision(Table(*kernels)),      \
        name##_avx512_##precision(Table(*kernels))

#ifdef __x86_64__
#define FOR_SIMD(simd, name, precision)                                                            \
    ((simd) == SIMD_AVX512 ? name##_avx512_##precision                                             \
     : (simd) == SIMD_AVX2 ? name##_avx2_##precision                                               \
                           : name##_plain_##precision)
#else
#define FOR_SIMD(simd, name, precision) ((void)(simd), name##_plain_##precision)
#endif
