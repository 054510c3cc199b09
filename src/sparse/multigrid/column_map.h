/* A matrix's columns on one rank: its own, its ghosts, and the plan that fetches those. See
 * kernels/multigrid/device_csr.h for their numbers. */
#pragma once

#include "kernels/multigrid/prolongator_math.h"
#include "sparse/halo.h"
#include "sparse/multigrid/setup.h"

/* Start it zeroed, and call column_map_free afterwards, also after a failure. It may be moved. */
typedef struct {
    Partition partition;
    GhostColumns ghosts;
    ColumnNumbers numbers; /* for kernels */
    AllToAll from_owners;  /* it receives at the ghosts' local columns */
    SparseGather gather;   /* packs what it sends */
    Memory memory;
} ColumnMap;

/* Notes a column in which the rank has an entry. Not collective. */
Status column_map_add(ColumnMap *map, int64_t column);
Status column_map_add_entries(ColumnMap *map, const GlobalEntry *entries, int64_t count);

/* Completes a map that has its partition and its ghosts, unless `status` is a failure. */
Status column_map_plan(const Setup *setup, Status status, ColumnMap *map);
void column_map_free(ColumnMap *map);

/* The numbers for formulas that run on the host. */
ColumnNumbers column_map_on_host(const ColumnMap *map);

/* The local columns, from the lowest ghost to the highest. */
static inline Range column_map_span(const ColumnMap *map)
{
    return (Range){-map->numbers.below, map->partition.own.count + map->numbers.ghost_count};
}

/* Takes vectors of 8-byte elements for a span of local columns. The pointer is to the first one's
 * column 0. */
void take_with_margins(Memory *memory, Range span, int64_t vectors, void *pointer);

/* A lasting exchange that fills such vectors' ghosts. The map must outlive it. Only several
 * vectors take `memory`. Not collective. */
Status column_map_halo(const ColumnMap *map, Memory *memory, const char *name, HaloTarget vectors,
                       Halo *halo);

/* Fills them once. */
Status column_map_fill(const Setup *setup, const ColumnMap *map, void *vector);

/* A copy of vectors that have only the own elements, with their ghosts. */
Status column_map_spread(const Setup *setup, Memory *memory, const ColumnMap *map, VectorSet own,
                         VectorSet *copy);
