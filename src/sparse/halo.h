/* The elements of a vector that a rank's rows need from other ranks, and the plan that fetches
 * them. */
#pragma once

#include "comm/all_to_all.h"
#include "kernels/sparse/spmv.h"
#include "runtime/runtime.h"
#include "sparse/sparse_slab.h"

/* The other ranks' columns that a slab touches, numbered in ascending order: a bit for each column
 * between the lowest and the highest. Call ghosts_free afterwards, also if ghosts_find fails. */
typedef struct {
    Range span;
    uint64_t *bits;
    int32_t *before; /* the ghosts before each word of bits */
    int64_t count;
} Ghosts;

Status ghosts_find(const SparseSlab *slab, Ghosts *ghosts);
void ghosts_free(Ghosts *ghosts);

/* Each ghost for its owner, as an int32_t that counts from the owner's first row. */
Status ghosts_list(const Ghosts *ghosts, Slabs slabs, ItemsByRank *requests);

static inline int32_t ghosts_number(const Ghosts *ghosts, int64_t column)
{
    uint64_t at = (uint64_t)(column - ghosts->span.first);
    uint64_t lower = ghosts->bits[at / 64] & (((uint64_t)1 << at % 64) - 1);
    return ghosts->before[at / 64] + __builtin_popcountll(lower);
}

/* Start it zeroed. */
typedef struct {
    Runtime *runtime;
    SparseGather gather;
    Exchange *exchange;
} Halo;

/* Collective. The ghosts will arrive in `arrivals`, on the device. Call halo_destroy afterwards,
 * also if this fails. */
Status halo_create(Runtime *runtime, const SparseSlab *slab, const Ghosts *ghosts, double *arrivals,
                   Halo *halo);
void halo_destroy(Halo *halo);

/* Collective, and ordered on the compute stream as exchange_begin and exchange_end are. */
Status halo_begin(Halo *halo, const double *vector);
Status halo_end(Halo *halo);
