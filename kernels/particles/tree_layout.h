/* Trees without pointers, in a box and in open space. A cell's points lie along a Hilbert curve, so
 * each run of them is compact. A node is such a run, counted from the cell's start, and eight nodes
 * make one of the next level. So a cell's tree depends on nothing but its own points, its depth on
 * nothing but their number, and it is built a level at a time.
 *
 * This file says where nodes lie; the FMM and TreePM fill them. */
#pragma once

#include "kernels/common/portable.h"

#include <stdbool.h>

/* Consecutive cells, each cut into runs of 2^bits points. Their slots need no scan: the slot of a
 * cell's first run follows from its start, with one more for each cell if short runs count. */
typedef struct {
    const int32_t *starts; /* of each cell, and the end */
    int stride;            /* between those */
    int32_t origin;        /* the start that means the first point */
    int bits;
    bool has_short_runs; /* a cell's last points make a run, even if they do not fill it */
} Runs;

typedef struct {
    int64_t cell;
    int32_t number; /* in its cell */
    int32_t first;
    int32_t count; /* 0 in a slot that holds no run */
} Run;

FORMULA int32_t runs_start(const Runs *runs, int64_t cell)
{
    return runs->starts[cell * runs->stride] - runs->origin;
}

/* Of the run that starts at point `first` of this cell. */
FORMULA int64_t runs_slot(const Runs *runs, int64_t cell, int64_t first)
{
    return (first >> runs->bits) + (runs->has_short_runs ? cell : 0);
}

FORMULA int64_t runs_first_slot(const Runs *runs, int64_t cell)
{
    return runs_slot(runs, cell, runs_start(runs, cell));
}

/* The slot is one of those of the cells in [low, high). */
FORMULA Run run_in_slot(const Runs *runs, int64_t low, int64_t high, int64_t slot)
{
    while (high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (runs_first_slot(runs, middle) <= slot) {
            low = middle;
        } else {
            high = middle;
        }
    }
    int64_t size = (int64_t)1 << runs->bits;
    int64_t number = slot - runs_first_slot(runs, low);
    int64_t first = runs_start(runs, low) + number * size;
    int64_t left = runs_start(runs, low + 1) - first;
    int64_t count = left >= size ? size : left > 0 && runs->has_short_runs ? left : 0;
    Run run = {low, (int32_t)number, (int32_t)first, (int32_t)count};
    return run;
}

enum {
    CHILD_BITS = 3,
    CHILDREN = 1 << CHILD_BITS,
    TREE_LEVELS = 11, /* enough for 2^31 points in a cell */
};

/* The trees of consecutive cells. Their nodes lie level by level, from the leaves at level 1. */
typedef struct {
    Runs leaves;
    int64_t cells;
    int32_t count; /* of the points */
    int levels;    /* of every tree */
    int32_t level_start[TREE_LEVELS + 2];
} Trees;

FORMULA Runs trees_runs(const Trees *trees, int level)
{
    Runs runs = trees->leaves;
    runs.bits += CHILD_BITS * (level - 1);
    return runs;
}

/* Sets the levels, for cells of up to `fullest` points. */
static inline void trees_lay_out(Trees *trees, int32_t first_node, int64_t fullest)
{
    trees->level_start[1] = first_node;
    for (trees->levels = 1;; trees->levels++) {
        Runs runs = trees_runs(trees, trees->levels);
        trees->level_start[trees->levels + 1] =
            trees->level_start[trees->levels] +
            (int32_t)runs_slot(&runs, trees->cells, trees->count);
        if (fullest <= (int64_t)1 << runs.bits) {
            return;
        }
    }
}

FORMULA int32_t trees_slots(const Trees *trees, int level)
{
    return trees->level_start[level + 1] - trees->level_start[level];
}

/* One past the last node. */
FORMULA int32_t trees_end(const Trees *trees)
{
    return trees->level_start[trees->levels + 1];
}

FORMULA int32_t trees_first_node(const Trees *trees, int level, int64_t cell)
{
    Runs runs = trees_runs(trees, level);
    return trees->level_start[level] + (int32_t)runs_first_slot(&runs, cell);
}

/* A node's place in its tree. Its parts are its children, or at level 1 its points. */
typedef struct {
    Run run;
    int level;
    int32_t node;
    int32_t first_part;
    int parts; /* 0 in a slot that holds no node */
} TreePlace;

FORMULA TreePlace tree_place(const Trees *trees, int level, int64_t slot)
{
    Runs runs = trees_runs(trees, level);
    Run run = run_in_slot(&runs, 0, trees->cells, slot);
    TreePlace place = {run, level, trees->level_start[level] + (int32_t)slot, run.first, run.count};
    if (level > 1 && run.count > 0) {
        place.first_part = trees_first_node(trees, level - 1, run.cell) + run.number * CHILDREN;
        place.parts = ((run.count - 1) >> (runs.bits - CHILD_BITS)) + 1;
    }
    return place;
}
