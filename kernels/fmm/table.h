/* The kernels of the fast multipole method. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/fmm/fmm.h"

typedef struct {
    Status (*multipole_level)(Stream *stream, const MultipoleLevel *arguments);
    Status (*crown_level)(Stream *stream, const CrownLevel *arguments);
    Status (*forest_gauge)(Stream *stream, const ForestGauge *arguments);
    Status (*forest_walk)(Stream *stream, const ForestWalk *arguments);
    Status (*exports_find)(Stream *stream, const ExportsFind *arguments);
    Status (*exports_pack)(Stream *stream, const ExportsPack *arguments);
    Status (*guests_graft)(Stream *stream, const GuestsGraft *arguments);
} FmmKernels;

FmmKernels fmm_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_forest_kernels(FmmKernels *kernels);
DECLARE_FOR_EACH_SIMD(cpu_add_walk, single, FmmKernels);
void cuda_add_forest_kernels(FmmKernels *kernels);
void cuda_add_walk_kernel(FmmKernels *kernels);

/* Declares that the next kernel reads the own trees and their sources, or also writes the nodes. */
Status cpu_declare_forest(Stream *stream, const Forest *forest, bool writes);
