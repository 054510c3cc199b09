/* The kernels that select, pack and link a locally essential tree (LET).
 *
 * What one rank sends another is a *part*: one message of whole blocks. Its first node only gives
 * the number of the others, in `below`. Those follow, and the sources start at the next block. A
 * root is among them only if it may be opened, and then has the complement of its `cell`. */
#pragma once

#include "kernels/fmm/fmm.h"

#include <assert.h>

enum { BLOCK_NODES = 2, BLOCK_SOURCES = 7, BLOCK_BYTES = BLOCK_NODES * sizeof(Multipole) };

static_assert(BLOCK_BYTES == BLOCK_SOURCES * sizeof(PointMass), "a block holds either kind");

FORMULA int64_t part_node_blocks(int64_t nodes)
{
    return nodes / BLOCK_NODES + 1;
}

static inline int64_t part_blocks(int64_t nodes, int64_t sources)
{
    return nodes > 0 ? part_node_blocks(nodes) + (sources + BLOCK_SOURCES - 1) / BLOCK_SOURCES : 0;
}

/* A node that a peer may need. */
typedef struct {
    int32_t node;
    int32_t peer;
    int32_t place;     /* among the part's nodes; -1 for a root that is not sent */
    int32_t below;     /* the same of its first child or source; -1 if the peer cannot need them */
    uint64_t reaching; /* of 64 runs of the peer's domain cells, those that may open its parent */
} Export;

/* Selects each peer's part, a level at a time. The list starts with each own root for each peer.
 * Each generation adds the children of the nodes that the peer may open. Those past the capacity
 * are only counted. */
typedef struct {
    FmmTree fmm;
    OpeningCriterion criterion;
    int rank;
    int peers;
    const int64_t *cuts;  /* of all ranks, which are the peers; or NULL, and then */
    const int64_t *marks; /* there is one peer, which opens the nodes that have a mark */
    int generation;
    int64_t capacity;
    Export *exports;
    int64_t *counts; /* added to: each peer's nodes and its sources, then each generation's
                      * additions */
} ExportsFind;

static inline int exports_count_size(int peers)
{
    return 2 * peers + TREE_LEVELS;
}

/* Where a peer's part goes. */
typedef struct {
    int64_t first_block; /* -1 if it is left out */
    int64_t nodes;
} PartPlace;

/* A list of exports, for the two kernels that read one. */
typedef struct {
    FmmTree fmm;
    int64_t count;
    const Export *exports;
    int peers;
    const PartPlace *places;
} ExportList;

/* Marks the nodes that any peer may open whose part is left out. */
typedef struct {
    ExportList list;
    int64_t *marks; /* of each node */
} ExportsMark;

enum { EXPORT_LANES = 8 };

typedef struct {
    ExportList list;
    Range blocks; /* that the parts take up */
    void *packed;
} ExportsPack;

/* Renumbers some consecutive parts of the LET, and links other ranks' roots to them. */
typedef struct {
    FmmTree fmm;
    int part_count;
    const int64_t *first_blocks; /* of each part; one may be empty */
    Range blocks;
    Multipole *nodes; /* the LET's */
} LetGraft;
