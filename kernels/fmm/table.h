/* The kernels of the fast multipole method. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/fmm/few.h"
#include "kernels/fmm/let.h"

typedef struct {
    Status (*multipole_level)(Stream *stream, const MultipoleLevel *arguments);
    Status (*top_tree_level)(Stream *stream, const TopTreeLevel *arguments);
    Status (*fmm_tolerances)(Stream *stream, const FmmTolerances *arguments);
    Status (*fmm_walk)(Stream *stream, const FmmWalk *arguments);
    Status (*exports_find)(Stream *stream, const ExportsFind *arguments);
    Status (*exports_mark)(Stream *stream, const ExportsMark *arguments);
    Status (*exports_pack)(Stream *stream, const ExportsPack *arguments);
    Status (*let_graft)(Stream *stream, const LetGraft *arguments);
    Status (*dominant_extract)(Stream *stream, const DominantExtract *arguments);
    Status (*dominant_sum)(Stream *stream, const DominantSum *arguments);
    Status (*few_pack)(Stream *stream, const FewPack *arguments);
    Status (*few_sum)(Stream *stream, const FewSum *arguments);
} FmmKernels;

FmmKernels fmm_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_fmm_kernels(FmmKernels *kernels);
void cpu_add_few_kernels(FmmKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_walk, single, FmmKernels);
void cuda_add_fmm_kernels(FmmKernels *kernels);
void cuda_add_few_kernels(FmmKernels *kernels);
void cuda_add_walk_kernel(FmmKernels *kernels);

/* Declares that the next kernel reads the own trees and their sources, or also writes the nodes. */
Status cpu_declare_fmm(Stream *stream, const FmmTree *fmm, bool writes);
