/* The kernels of one back end. Each call queues work on a stream and returns; its arguments are
 * copied, and the pointers in them are device memory. The families' headers describe them. */
#pragma once

#include "device/device.h"
#include "kernels/baseline.h"
#include "kernels/bodies.h"
#include "kernels/direct.h"
#include "kernels/emulation.h"
#include "kernels/krylov.h"
#include "kernels/lessons.h"
#include "kernels/matrix.h"

typedef struct {
    const char *name; /* of the instruction set */

    Status (*leapfrog)(Stream *stream, const Leapfrog *arguments);
    Status (*invariants)(Stream *stream, const Invariants *arguments);

    Status (*frame_sample)(Stream *stream, const FrameSample *arguments);
    Status (*frame_fit)(Stream *stream, const FrameFit *arguments);
    Status (*direct_pack)(Stream *stream, const DirectPack *arguments);
    Status (*direct_pairs[PRECISIONS])(Stream *stream, const DirectPairs *arguments);
    Status (*direct_add)(Stream *stream, const DirectAdd *arguments);
    Status (*direct_unpack)(Stream *stream, const DirectUnpack *arguments);

    /* Call blas_close afterwards, also if blas_open fails. These two queue nothing. */
    Status (*blas_open)(Device *device, Blas *blas);
    void (*blas_close)(Blas *blas);

    Status (*matrix_random[PRECISIONS])(Stream *stream, const MatrixRandom *arguments);
    Status (*matrix_pack[PRECISIONS])(Stream *stream, const MatrixPack *arguments);
    Status (*matrix_checksum[PRECISIONS])(Stream *stream, const MatrixChecksum *arguments);
    Status (*matrix_fold[PRECISIONS])(Stream *stream, const MatrixFold *arguments);
    Status (*matrix_multiply)(Stream *stream, const MatrixMultiply *arguments);

    Status (*survey[PRECISIONS])(Stream *stream, const Survey *arguments);
    Status (*split[PRECISIONS])(Stream *stream, const Split *arguments);
    Status (*residue_multiply)(Stream *stream, const ResidueMultiply *arguments);
    Status (*rebuild[PRECISIONS])(Stream *stream, const Rebuild *arguments);

    Status (*sparse_gather)(Stream *stream, const SparseGather *arguments);
    Status (*sparse_pieces)(Stream *stream, const SparsePieces *arguments);
    Status (*sparse_rows)(Stream *stream, const SparseRows *arguments);
    Status (*sweep)(Stream *stream, const Sweep *arguments);
    Status (*gram_schmidt)(Stream *stream, const GramSchmidt *arguments);
    Status (*decide)(Stream *stream, const Decision *arguments);

    Status (*matrix_multiply_whole)(Stream *stream, const MatrixMultiply *arguments);
    Status (*textbook[PRECISIONS])(Stream *stream, const Textbook *arguments);
    Status (*peak[PRECISIONS])(Stream *stream, const Peak *arguments, double *flops);
    PlainAlgebra plain_algebra;
    CpuLessons cpu_lessons; /* a back end fills in its own of these two */
    GpuLessons gpu_lessons;
} Kernels;

typedef enum { SIMD_PLAIN, SIMD_AVX2, SIMD_AVX512 } Simd;

/* The widest that this processor has, or the narrower one that SLABWISE_SIMD names. */
Status kernels_widest_simd(Simd *simd);

/* `simd` matters on the CPU only. */
Kernels kernels_for(const Device *device, Simd simd);
