/* The plan of a matrix's halo exchange, and that exchange between hosts, for the few passes over
 * the matrix that they make themselves. A host vector has the rank's own elements, in the column
 * layout, and then its ghosts. */
#pragma once

#include "comm/all_to_all.h"
#include "sparse/ghost_columns.h"

/* Start it zeroed. */
typedef struct {
    World *world;
    Range own_columns;
    GhostColumns ghosts;
    AllToAll to_owners; /* sends the ghosts; its reverse fills them */
    int32_t *requested; /* for each item that it receives, the own element */
} HostHalo;

/* Collective. Call host_halo_free afterwards, also if this fails. */
Status host_halo_create(World *world, const CsrMatrix *csr, HostHalo *halo);
void host_halo_free(HostHalo *halo);

/* Collective. A zeroed vector with room for the ghosts. Free it afterwards. */
Status host_halo_allocate(const HostHalo *halo, double **vector);

/* Where such a vector has a column in which the slab has an entry. */
static inline int64_t host_halo_index(const HostHalo *halo, int64_t column)
{
    return range_holds(halo->own_columns, column)
               ? column - halo->own_columns.first
               : halo->own_columns.count + ghost_columns_number(&halo->ghosts, column);
}

/* Collective. Copies each element to the ranks that have it as a ghost. */
Status host_halo_fill_ghosts(const HostHalo *halo, double *vector);

/* Collective. The reverse: each element becomes the largest of itself and its ghosts. */
Status host_halo_reduce_max(const HostHalo *halo, double *vector);
