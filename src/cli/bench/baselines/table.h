/* The kernels that the benchmarks compare with. */
#pragma once

#include "cli/bench/baselines/baselines.h"
#include "kernels/common/table.h"

typedef struct {
    Status (*textbook[PRECISIONS])(Stream *stream, const Textbook *arguments);
    Status (*peak[PRECISIONS])(Stream *stream, const Peak *arguments, double *flops);
    PlainAlgebra plain_algebra;
    PlainGemm plain_gemm;
} BaselineKernels;

BaselineKernels baseline_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_textbook_single(BaselineKernels *kernels);
void cpu_add_textbook_double(BaselineKernels *kernels);
void cpu_add_plain_algebra(BaselineKernels *kernels);
void cpu_add_plain_gemm(BaselineKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_peak, single, BaselineKernels);
DECLARE_FOR_EACH_SIMD(cpu_add_peak, double, BaselineKernels);
void cuda_add_baselines_single(BaselineKernels *kernels);
void cuda_add_baselines_double(BaselineKernels *kernels);
void cuda_add_plain_algebra(BaselineKernels *kernels);
void cuda_add_plain_gemm(BaselineKernels *kernels);
