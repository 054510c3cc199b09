/* The halo exchange between devices: it fetches the elements of x in a slab's ghost columns. */
#pragma once

#include "kernels/sparse/spmv.h"
#include "runtime/memory.h"
#include "sparse/host_halo.h"

/* Start it zeroed. */
typedef struct {
    Runtime *runtime;
    SparseGather gather;
    Exchange *exchange;
} Halo;

/* Not collective. The ghosts will arrive in `ghosts`, on the device. The plan may be freed once
 * this returns. Call halo_destroy afterwards, also if this fails. */
Status halo_create(Memory *memory, const HostHalo *plan, double *ghosts, Halo *halo);
void halo_destroy(Halo *halo);

/* For a rank that sends this many elements. */
void halo_count_memory(Memory *counter, int64_t sent);

/* Collective, and ordered on the compute stream as exchange_begin and exchange_end are. */
Status halo_begin(Halo *halo, const double *vector);
Status halo_end(Halo *halo);
