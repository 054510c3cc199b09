/* The halo exchange between devices: it fetches the elements of x in a slab's ghost columns, for
 * all vectors of a bundle at once. */
#pragma once

#include "kernels/sparse/spmv.h"
#include "runtime/memory.h"
#include "sparse/host_halo.h"

/* Start it zeroed, and call halo_destroy afterwards, also after a failure. */
typedef struct {
    Runtime *runtime;
    SparseGather gather;               /* `packed` has room for each vector in turn */
    Exchange *exchanges[BUNDLE_LIMIT]; /* for each width */
} Halo;

/* Where the ghosts of a bundle's vectors arrive, on the device. */
typedef struct {
    int width; /* the most */
    double *first;
    int64_t stride;
} HaloTarget;

/* Not collective. The plan may be freed once either returns. The second is for a halo that has its
 * runtime and its gather. */
Status halo_create(Memory *memory, const HostHalo *plan, HaloTarget ghosts, Halo *halo);
Status halo_plan(Halo *halo, const char *name, const AllToAll *from_owners, HaloTarget ghosts);
void halo_destroy(Halo *halo);

/* For a rank that sends this many elements of each vector. */
void halo_count_memory(Memory *counter, int64_t sent, int width);

/* Collective, and ordered on the compute stream as exchange_begin and exchange_end are. */
Status halo_begin(Halo *halo, const double *const *vectors, int width);
Status halo_end(Halo *halo, int width);
