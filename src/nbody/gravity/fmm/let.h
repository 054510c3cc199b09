/* The locally essential tree (LET): the parts of other ranks' trees that this rank's walks may
 * need. Each sender picks them, from the bounding boxes and tolerances of the receiver's roots. */
#pragma once

#include "nbody/gravity/fmm/local_tree.h"

enum { LET_NODES, LET_SOURCES, LET_ARRAYS };

typedef struct {
    LocalTree *local;
    Counters counts;
    Buffer exports;
    int64_t *table;   /* on the device: the cuts, and later `offsets` */
    int64_t *leaving; /* for each rank, of one array at a time */
    int64_t *offsets; /* of each rank's nodes and its sources, among those that leave */
    LetPart *parts;   /* of each rank that sends nodes */
    LetPart *parts_on_device;

    AllToAll plans[LET_ARRAYS];
    Buffer out[LET_ARRAYS];
    Buffer in[LET_ARRAYS];
    Exchange *exchange;
    Stream *beside; /* on which it is selected and packed */
} LetExchange;

/* The bytes that a rank is expected to receive. */
double let_expected_bytes(int64_t bodies, int ranks);

/* For a rank with this many cells and nodes of its own. */
void let_count_memory(Memory *memory, int64_t bodies, double own_cells, double own_nodes);

/* Call let_destroy afterwards, also if this fails, once the streams are idle. */
Status let_create(LocalTree *local, LetExchange *let);
void let_destroy(LetExchange *let);

/* Collective, in this order. The first follows local_tree_build. Work that is queued next hides the
 * second, in which the host waits for the counts and swaps them. After the third, the tree has its
 * LET. */
Status let_prepare(LetExchange *let);
Status let_begin(LetExchange *let);
Status let_end(LetExchange *let);
