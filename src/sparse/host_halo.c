#include "sparse/host_halo.h"

#include <stdlib.h>

static Status list_ghosts(const SparseSlab *slab, HostHalo *halo)
{
    int ranks = halo->world->size;
    TRY(ghosts_find(slab, &halo->ghosts));
    TRY(ghosts_list(&halo->ghosts, slab->slabs, &halo->requests));
    TRY(ALLOCATE(halo->ghost_counts, ranks));
    memcpy(halo->ghost_counts, halo->requests.counts, (size_t)BYTES_OF(int64_t, ranks));
    return OK;
}

Status host_halo_create(World *world, const SparseSlab *slab, HostHalo *halo)
{
    *halo = (HostHalo){world, .rows = slab->rows};
    TRY(world_agree(world, list_ghosts(slab, halo)));
    return all_to_all_items(world, sizeof(int32_t), &halo->requests);
}

void host_halo_free(HostHalo *halo)
{
    ghosts_free(&halo->ghosts);
    free(halo->ghost_counts);
    items_by_rank_free(&halo->requests);
}

Status host_halo_allocate(const HostHalo *halo, double **vector)
{
    return world_agree(halo->world, ALLOCATE(*vector, halo->rows.count + halo->ghosts.count));
}

static Status allocate_parcels(const HostHalo *halo, const int64_t *counts, ItemsByRank *parcels)
{
    TRY(ALLOCATE(parcels->counts, halo->world->size));
    memcpy(parcels->counts, counts, (size_t)BYTES_OF(int64_t, halo->world->size));
    return host_allocate(parcels->total, sizeof(double), &parcels->items);
}

static Status send_elements(const HostHalo *halo, double *vector, ItemsByRank *parcels)
{
    const int32_t *rows = halo->requests.items;
    parcels->total = halo->requests.total;
    TRY(world_agree(halo->world, allocate_parcels(halo, halo->requests.counts, parcels)));
    for (int64_t k = 0; k < parcels->total; k++) {
        ((double *)parcels->items)[k] = vector[rows[k]];
    }
    TRY(all_to_all_items(halo->world, sizeof(double), parcels));
    memcpy(vector + halo->rows.count, parcels->items, (size_t)BYTES_OF(double, parcels->total));
    return OK;
}

Status host_halo_fill_ghosts(const HostHalo *halo, double *vector)
{
    ItemsByRank parcels = {0};
    Status status = send_elements(halo, vector, &parcels);
    items_by_rank_free(&parcels);
    return status;
}

static Status send_ghosts(const HostHalo *halo, double *vector, ItemsByRank *parcels)
{
    const int32_t *rows = halo->requests.items;
    parcels->total = halo->ghosts.count;
    TRY(world_agree(halo->world, allocate_parcels(halo, halo->ghost_counts, parcels)));
    memcpy(parcels->items, vector + halo->rows.count, (size_t)BYTES_OF(double, parcels->total));
    TRY(all_to_all_items(halo->world, sizeof(double), parcels));
    for (int64_t k = 0; k < parcels->total; k++) {
        vector[rows[k]] = fmax(vector[rows[k]], ((const double *)parcels->items)[k]);
    }
    return OK;
}

Status host_halo_reduce_max(const HostHalo *halo, double *vector)
{
    ItemsByRank parcels = {0};
    Status status = send_ghosts(halo, vector, &parcels);
    items_by_rank_free(&parcels);
    return status;
}
