/* The kernels of TreePM: cells and their trees, the meshes and their transforms. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/treepm/mesh.h"
#include "kernels/treepm/modes.h"
#include "kernels/treepm/short_range.h"

typedef struct {
    Status (*monopole_level)(Stream *stream, const MonopoleLevel *arguments);
    Status (*cells_count)(Stream *stream, const CellsCount *arguments);
    Status (*cells_pack)(Stream *stream, const CellsPack *arguments);
    Status (*integers_pick)(Stream *stream, const IntegersPick *arguments);
    Status (*short_range)(Stream *stream, const ShortRange *arguments);

    Status (*heaviest_find)(Stream *stream, const HeaviestFind *arguments);
    Status (*mesh_assign)(Stream *stream, const MeshAssign *arguments);
    Status (*mesh_contrast)(Stream *stream, const MeshContrast *arguments);
    Status (*mesh_gather)(Stream *stream, const MeshGather *arguments);
    Status (*mesh_restrict)(Stream *stream, const MeshRestrict *arguments);
    Status (*coarse_differences)(Stream *stream, const CoarseDifferences *arguments);
    Status (*coarse_gather)(Stream *stream, const CoarseGather *arguments);

    /* Call fft_close afterwards, also if fft_open fails. These two queue nothing. */
    Status (*fft_open)(Fft *fft);
    void (*fft_close)(Fft *fft);
    Status (*fft_run)(Stream *stream, const FftRun *arguments);

    Status (*bricks_copy)(Stream *stream, const BricksCopy *arguments);
    Status (*lines_move)(Stream *stream, const LinesMove *arguments);
    Status (*modes_solve)(Stream *stream, const ModesSolve *arguments);
    Status (*modes_derive)(Stream *stream, const ModesDerive *arguments);
    Status (*modes_bin)(Stream *stream, const ModesBin *arguments);
    Status (*cube_multiply)(Stream *stream, const CubeMultiply *arguments);
} TreepmKernels;

TreepmKernels treepm_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_cell_kernels(TreepmKernels *kernels);
void cpu_add_mesh_kernels(TreepmKernels *kernels);
void cpu_add_mode_kernels(TreepmKernels *kernels);
void cpu_add_fft_kernels(TreepmKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_short_range, single, TreepmKernels);
void cuda_add_cell_kernels(TreepmKernels *kernels);
void cuda_add_short_range_kernel(TreepmKernels *kernels);
void cuda_add_mesh_kernels(TreepmKernels *kernels);
void cuda_add_mode_kernels(TreepmKernels *kernels);
void cuda_add_fft_kernels(TreepmKernels *kernels);

/* Declares that the next kernel reads the map, and the points and trees of its cells. */
Status cpu_declare_cells(Stream *stream, const CellMap *cells, bool with_ghosts);
