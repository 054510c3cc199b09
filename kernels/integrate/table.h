/* The integrators' own kernels. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/integrate/hermite.h"
#include "kernels/integrate/massless.h"

typedef struct {
    Status (*hermite_begin)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_predict)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_pairs)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_correct)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_advance)(Stream *stream, const HermiteJob *arguments);
    Status (*hermite_export)(Stream *stream, const HermiteJob *arguments);

    void (*radau_advance)(RadauJob *job); /* on the host, whatever the device */
    Status (*massless_cast)(Stream *stream, const MasslessJob *arguments);
    Status (*massless_advance)(Stream *stream, const MasslessJob *arguments);
    Status (*massless_compare)(Stream *stream, const MasslessJob *arguments);
    Status (*massive_place)(Stream *stream, const MasslessJob *arguments);
} IntegrateKernels;

IntegrateKernels integrate_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_hermite_kernels(IntegrateKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_hermite_pairs, double, IntegrateKernels);
DECLARE_FOR_EACH_SIMD(cpu_add_radau, double, IntegrateKernels);
void cpu_add_massless_kernels(IntegrateKernels *kernels);
void cuda_add_massless_kernels(IntegrateKernels *kernels);
void cuda_add_hermite_kernels(IntegrateKernels *kernels);
void cuda_add_hermite_pairs(IntegrateKernels *kernels);
