/* The integrators' own kernels. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/integrate/hermite.h"

typedef struct {
    Status (*hermite_begin)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_predict)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_pairs)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_correct)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_advance)(Stream *stream, const HermiteJob *arguments);
} IntegrateKernels;

IntegrateKernels integrate_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_hermite_kernels(IntegrateKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_hermite_pairs, double, IntegrateKernels);
void cuda_add_hermite_kernels(IntegrateKernels *kernels);
