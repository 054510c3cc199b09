/* The locally essential tree (LET): the parts of other ranks' trees that this rank's walks may
 * need. Each sender picks them, from the bounding boxes and tolerances of the receiver's roots. A
 * rank that can open none of another's roots gets no message from it.
 *
 * Nearly all ranks may open a wide cell in a system's outskirts, and each needs little of it. Its
 * owner then makes one *common part* for them, which goes to everyone in an all-gather-v. */
#pragma once

#include "nbody/gravity/fmm/exports.h"

/* When a rank makes a common part: if more than `most_small` of its peers need at most
 * `small_blocks` each. None is sent if all ranks' together pass `most_blocks`. */
typedef struct {
    int most_small;
    int64_t small_blocks;
    int64_t most_blocks;
} CommonRule;

extern const CommonRule USUAL_COMMON_RULE;

static inline bool common_rule_applies(CommonRule rule, int ranks)
{
    return ranks - 1 > rule.most_small;
}

static inline bool common_rule_covers(CommonRule rule, int64_t blocks)
{
    return blocks > 0 && blocks <= rule.small_blocks;
}

typedef struct {
    LocalTree *local;
    Stream *beside; /* on which it is selected and packed */
    Buffer out;
    Buffer in; /* the common parts, then this rank's own */

    Exports exports;
    int64_t *cuts;         /* on the device */
    int64_t *leaving;      /* blocks for each rank */
    int64_t *first_blocks; /* of each part that arrives */
    int64_t *first_blocks_on_device;
    AllToAll plan;
    Exchange *exchange;

    CommonRule rule;
    Exports common;
    Buffer marks;
    int64_t *common_offsets; /* of each rank's common part, and the end */
    int64_t *common_offsets_on_device;
} LetExchange;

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
