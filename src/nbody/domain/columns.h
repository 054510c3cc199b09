/* Domain decomposition in a periodic box: each rank takes a run of the columns, so as to balance
 * the work last counted. Work is in pairs of the short-range force. */
#pragma once

#include "nbody/domain/column_order.h"
#include "nbody/particles/sorted.h"

enum {
    PARTICLE_WORK = 650, /* what else a particle costs: its sort, its kicks and the meshes */
    USUAL_PAIRS = 450,   /* of a particle whose own have not been counted */
};

typedef struct {
    SortedParticles *sorted;
    ColumnOrder order;
    ColumnCuts columns;
    double tile_overhead;
    int32_t *cuts;     /* each rank's first column, and the end */
    int64_t recuts;    /* how often they have been set */
    int64_t pairs;     /* on all ranks, in the evaluation before the last migration */
    double imbalance;  /* the least that they have given */
    int64_t unchecked; /* migrations since better ones were last sought */

    Counters weights;
    int32_t *slots;  /* these two are on the device */
    int32_t *tables; /* the partition's */
} ColumnDomain;

void columns_count_memory(Memory *memory, CellGrid grid);

/* Several domains may take turns with the same particles. Call columns_destroy afterwards, also if
 * this fails, once the streams are idle. */
Status columns_create(SortedParticles *sorted, CellGrid grid, double tile_overhead,
                      ColumnDomain *domain);
void columns_destroy(ColumnDomain *domain);

static inline Range columns_own(const ColumnDomain *domain)
{
    return domain->columns.own;
}

/* Where kernels add up this rank's pairs, and where they leave each particle's. */
int64_t *columns_work(const ColumnDomain *domain);
int32_t *columns_costs(const ColumnDomain *domain);

/* Collective. Moves the cuts for the next decomposition if that pays, while the particles are as
 * the last one left them. */
Status columns_rebalance(ColumnDomain *domain);

/* Collective. Moves the cuts if that pays, then migrates and sorts the particles; but nothing of
 * that unless all are finite. */
Status columns_decompose(ColumnDomain *domain, bool *is_finite);
