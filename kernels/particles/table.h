/* The kernels that move, sort and measure particles. */
#pragma once

#include "kernels/common/table.h"
#include "kernels/particles/active.h"
#include "kernels/particles/box_sort.h"
#include "kernels/particles/input_order.h"
#include "kernels/particles/invariants.h"
#include "kernels/particles/subgrids.h"

typedef struct {
    Status (*kick_drift)(Stream *stream, const ArraysKickDrift *arguments);
    Status (*invariants)(Stream *stream, const Invariants *arguments);

    Status (*particles_advance)(Stream *stream, const ParticlesAdvance *arguments);
    Status (*particles_invariants)(Stream *stream, const ParticlesInvariants *arguments);
    Status (*particles_find)(Stream *stream, const ParticlesFind *arguments);
    Status (*histogram_top)(Stream *stream, const HistogramTop *arguments);
    Status (*subgrids_start)(Stream *stream, const SubgridsStart *arguments);
    Status (*particles_count)(Stream *stream, const ParticlesCount *arguments);
    Status (*segments_find)(Stream *stream, const SegmentsFind *arguments);
    Status (*entries_number)(Stream *stream, const EntriesNumber *arguments);
    Status (*particles_key)(Stream *stream, const ParticlesKey *arguments);
    Status (*sort_keys)(Stream *stream, const SortKeys *arguments);
    Status (*particles_permute)(Stream *stream, const ParticlesPermute *arguments);
    Status (*cells_find)(Stream *stream, const CellsFind *arguments);

    Status (*box_weigh)(Stream *stream, const BoxWeigh *arguments);
    Status (*box_key)(Stream *stream, const BoxKey *arguments);
    Status (*box_rekey)(Stream *stream, const BoxRekey *arguments);
    Status (*box_break_ties)(Stream *stream, const BoxBreakTies *arguments);
    Status (*box_permute)(Stream *stream, const BoxPermute *arguments);
    Status (*scan)(Stream *stream, const Scan *arguments);

    Status (*particles_survey)(Stream *stream, const ParticlesDemand *arguments);
    Status (*particles_split)(Stream *stream, const ParticlesDemand *arguments); /* and swap */
    Status (*arrays_survey)(Stream *stream, const ArraysDemand *arguments);
    Status (*arrays_split)(Stream *stream, const ArraysDemand *arguments);
    Status (*masses_mark)(Stream *stream, const MassesMark *arguments);
    Status (*marks_list)(Stream *stream, const MarksList *arguments);
    Status (*arrays_pick)(Stream *stream, const ArraysPick *arguments);

    Status (*particles_bin)(Stream *stream, const ParticlesBin *arguments);
    Status (*records_pick)(Stream *stream, const RecordsPick *arguments);
    Status (*records_order)(Stream *stream, const RecordsOrder *arguments);
    Status (*arrays_checksum)(Stream *stream, const ArraysChecksum *arguments);
} ParticleKernels;

ParticleKernels particle_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
void cpu_add_particle_kernels(ParticleKernels *kernels);
void cpu_add_box_sort_kernels(ParticleKernels *kernels);
void cpu_add_active_kernels(ParticleKernels *kernels);
void cpu_add_input_order_kernels(ParticleKernels *kernels);
void cpu_add_sort_kernels(ParticleKernels *kernels);
void cpu_add_invariant_kernels(ParticleKernels *kernels);
void cuda_add_particle_kernels(ParticleKernels *kernels);
void cuda_add_box_sort_kernels(ParticleKernels *kernels);
void cuda_add_active_kernels(ParticleKernels *kernels);
void cuda_add_input_order_kernels(ParticleKernels *kernels);
void cuda_add_sort_kernels(ParticleKernels *kernels);
void cuda_add_invariant_kernels(ParticleKernels *kernels);

/* Declares that the next kernel fills the buckets. */
Status cpu_declare_buckets(Stream *stream, const Buckets *buckets, int64_t parts);
