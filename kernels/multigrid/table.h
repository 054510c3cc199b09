/* The kernels of algebraic multigrid. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/multigrid/cycle.h"
#include "kernels/multigrid/setup.h"

#define SETUP_KERNEL_ENTRY(name, Arguments, weight)                                                \
    Status (*(name))(Stream * stream, const Arguments *arguments, int64_t count, int64_t *tally);

typedef struct {
    EACH_SETUP_KERNEL(SETUP_KERNEL_ENTRY)
    Status (*prefix_sum)(Stream *stream, const PrefixSum *arguments);
    Status (*cycle_vectors)(Stream *stream, const CycleVectors *arguments);
    Status (*cycle_rows)(Stream *stream, const CycleRows *arguments);
} MultigridKernels;

MultigridKernels multigrid_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_setup_kernels(MultigridKernels *kernels);
void cpu_add_cycle_kernels(MultigridKernels *kernels);
void cuda_add_setup_kernels(MultigridKernels *kernels);
void cuda_add_cycle_kernels(MultigridKernels *kernels);
