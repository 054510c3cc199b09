/* The halo of a vector on the hosts, for the few passes over the matrix that they make themselves.
 * Such a vector has the rank's own elements, and then its ghosts. */
#pragma once

#include "sparse/halo.h"

/* Start it zeroed. */
typedef struct {
    World *world;
    Range rows;
    Ghosts ghosts;
    int64_t *ghost_counts; /* for each owner */
    ItemsByRank requests;  /* the own rows that each other rank has as ghosts */
} HostHalo;

/* Collective. Call host_halo_free afterwards, also if this fails. */
Status host_halo_create(World *world, const SparseSlab *slab, HostHalo *halo);
void host_halo_free(HostHalo *halo);

/* Collective. A zeroed vector with room for the ghosts. */
Status host_halo_allocate(const HostHalo *halo, double **vector);

/* Of a column that the slab touches. */
static inline int64_t host_halo_index(const HostHalo *halo, int64_t column)
{
    return range_holds(halo->rows, column)
               ? column - halo->rows.first
               : halo->rows.count + ghosts_number(&halo->ghosts, column);
}

/* Collective. Copies each element to the ranks that have it as a ghost. */
Status host_halo_fill_ghosts(const HostHalo *halo, double *vector);

/* Collective. The other way: each element becomes the largest of itself and its ghosts. */
Status host_halo_reduce_max(const HostHalo *halo, double *vector);
