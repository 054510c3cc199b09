/* The arrays of an all-to-all-v that has failed are not freed: MPI may still use them. */
#include "sparse/host_halo.h"

#include <stdlib.h>
#include <string.h>

static Status list_ghosts(const CsrMatrix *csr, HostHalo *halo, int64_t **counts, int32_t **indices)
{
    TRY(ghost_columns_find(csr, &halo->ghosts));
    TRY(ALLOCATE(*counts, halo->world->size));
    TRY(ALLOCATE(*indices, halo->ghosts.count));
    for (Range some = {0}; range_end(some) < halo->ghosts.count;) {
        int owner =
            ghost_columns_of_owner(&halo->ghosts, csr->column_layout, range_end(some), &some);
        int64_t first = slabs_elements(csr->column_layout, owner).first;
        (*counts)[owner] = some.count;
        for (int64_t ghost = some.first; ghost < range_end(some); ghost++) {
            (*indices)[ghost] = (int32_t)(halo->ghosts.columns[ghost] - first);
        }
    }
    return OK;
}

/* Tells each owner which of its elements this rank needs. */
static Status send_requests(HostHalo *halo, const int64_t *counts, int32_t **indices)
{
    World *world = halo->world;
    TRY(all_to_all_plan(world, counts, &halo->to_owners));
    TRY(world_agree(world, ALLOCATE(halo->requested, halo->to_owners.receives.items)));
    AllToAllArray array = {&halo->to_owners, sizeof(int32_t), *indices, halo->requested};
    Status status = all_to_all_on_hosts(world, array);
    if (status) {
        *indices = halo->requested = NULL;
    }
    return status;
}

Status host_halo_create(World *world, const CsrMatrix *csr, HostHalo *halo)
{
    *halo = (HostHalo){world, .own_columns = csr->own_columns};
    int64_t *counts = NULL;
    int32_t *indices = NULL;
    Status status = world_agree(world, list_ghosts(csr, halo, &counts, &indices));
    status = status ? status : send_requests(halo, counts, &indices);
    free(counts);
    free(indices);
    return status;
}

void host_halo_free(HostHalo *halo)
{
    ghost_columns_free(&halo->ghosts);
    all_to_all_free(&halo->to_owners);
    free(halo->requested);
}

Status host_halo_allocate(const HostHalo *halo, double **vector)
{
    return world_agree(halo->world,
                       ALLOCATE(*vector, halo->own_columns.count + halo->ghosts.count));
}

/* One allocation: a value for each ghost, and then one for each requested element. */
static Status allocate_buffers(const HostHalo *halo, double **ghosts, double **requested)
{
    int64_t count = halo->ghosts.count + halo->to_owners.receives.items;
    TRY(world_agree(halo->world, ALLOCATE(*ghosts, count)));
    *requested = *ghosts + halo->ghosts.count;
    return OK;
}

Status host_halo_fill_ghosts(const HostHalo *halo, double *vector)
{
    AllToAll plan = all_to_all_reversed(&halo->to_owners);
    double *ghosts;
    double *requested;
    TRY(allocate_buffers(halo, &ghosts, &requested));
    for (int64_t k = 0; k < plan.sends.items; k++) {
        requested[k] = vector[halo->requested[k]];
    }
    TRY(all_to_all_on_hosts(halo->world,
                            (AllToAllArray){&plan, sizeof(double), requested, ghosts}));
    memcpy(vector + halo->own_columns.count, ghosts, (size_t)BYTES_OF(double, halo->ghosts.count));
    free(ghosts);
    return OK;
}

Status host_halo_reduce_max(const HostHalo *halo, double *vector)
{
    const AllToAll *plan = &halo->to_owners;
    double *ghosts;
    double *requested;
    TRY(allocate_buffers(halo, &ghosts, &requested));
    memcpy(ghosts, vector + halo->own_columns.count, (size_t)BYTES_OF(double, halo->ghosts.count));
    TRY(all_to_all_on_hosts(halo->world, (AllToAllArray){plan, sizeof(double), ghosts, requested}));
    for (int64_t k = 0; k < plan->receives.items; k++) {
        vector[halo->requested[k]] = fmax(vector[halo->requested[k]], requested[k]);
    }
    free(ghosts);
    return OK;
}
