/* The kernels of TreePM: the short-range trees, the mesh and its transforms. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/treepm/mesh.h"
#include "kernels/treepm/short_range.h"

typedef struct {
    Status (*monopole_level)(Stream *stream, const MonopoleLevel *arguments);
    Status (*short_range)(Stream *stream, const ShortRange *arguments);

    /* Call fft_close afterwards, also if fft_open fails. These two queue nothing. */
    Status (*fft_open)(Fft *fft);
    void (*fft_close)(Fft *fft);
    Status (*fft_run)(Stream *stream, const FftRun *arguments);

    Status (*mesh_assign)(Stream *stream, const MeshAssign *arguments);
    Status (*mesh_contrast)(Stream *stream, const MeshContrast *arguments);
    Status (*mesh_gather)(Stream *stream, const MeshGather *arguments);
    Status (*modes_move)(Stream *stream, const ModesMove *arguments);
    Status (*modes_solve)(Stream *stream, const ModesSolve *arguments);
    Status (*modes_derive)(Stream *stream, const ModesDerive *arguments);
    Status (*modes_bin)(Stream *stream, const ModesBin *arguments);
} TreepmKernels;

TreepmKernels treepm_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_monopole_kernel(TreepmKernels *kernels);
void cpu_add_mesh_kernels(TreepmKernels *kernels);
void cpu_add_fft_kernels(TreepmKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_short_range, single, TreepmKernels);
void cuda_add_monopole_kernel(TreepmKernels *kernels);
void cuda_add_short_range_kernel(TreepmKernels *kernels);
void cuda_add_mesh_kernels(TreepmKernels *kernels);
void cuda_add_fft_kernels(TreepmKernels *kernels);

/* Declares that the next kernel reads a block's trees and points, or also writes the nodes. */
Status cpu_declare_block(Stream *stream, const CellBlock *block, bool writes);
