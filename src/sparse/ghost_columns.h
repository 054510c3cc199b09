/* A slab's ghost columns: those in which it has entries, and which other ranks own. They are
 * numbered in ascending order. Nothing here is collective. */
#pragma once

#include "sparse/csr.h"

/* A bitmap over the columns from the slab's lowest to its highest. */
typedef struct {
    Range span;
    uint64_t *bits;
    int32_t *before; /* the ghosts before each word of bits */
    int64_t count;
} GhostColumns;

/* Call ghost_columns_free afterwards, also if this fails. */
Status ghost_columns_find(const CsrMatrix *csr, GhostColumns *ghosts);
void ghost_columns_free(GhostColumns *ghosts);

/* Adds each owner's number of ghosts to `counts`. Unless `indices` is NULL, it gets each ghost's
 * place among its owner's columns. */
void ghost_columns_by_owner(const GhostColumns *ghosts, Slabs column_layout, int64_t *counts,
                            int32_t *indices);

static inline int32_t ghost_columns_number(const GhostColumns *ghosts, int64_t column)
{
    uint64_t at = (uint64_t)(column - ghosts->span.first);
    uint64_t lower = ghosts->bits[at / 64] & (((uint64_t)1 << at % 64) - 1);
    return ghosts->before[at / 64] + __builtin_popcountll(lower);
}
