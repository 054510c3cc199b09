/* Finding cells, nodes and groups; and the formulas of kernels/treepm/cells.h. */
#pragma once

#include "kernels/particles/partition_math.h"
#include "kernels/treepm/cells.h"

typedef struct {
    Point point;
    float radius;
} Node;

/* A point is a node of level 0. */
FORMULA Node block_node(const CellBlock *block, int level, int32_t index)
{
    Node node = {(level ? block->nodes : block->points)[index], level ? block->radii[index] : 0};
    return node;
}

/* Without short runs, the first point alone numbers a node. */
FORMULA Node node_at(const CellBlock *block, int level, int32_t first)
{
    return block_node(block, level,
                      level ? block->trees.level_start[level] + (first >> CHILD_BITS * level)
                            : first);
}

typedef struct {
    int tile;
    int x;
    int y;
} ColumnPlace;

FORMULA ColumnPlace own_column_place(const CellMap *cells, int32_t column)
{
    int columns = cells->width * cells->width;
    int32_t place = cells->first_place + column;
    int at = cells->column_at[place % columns];
    ColumnPlace found = {place / columns, at / cells->width, at % cells->width};
    return found;
}

/* As in `origins`, but of the cell at z. */
FORMULA int32_t cell_code(const CellMap *cells, ColumnPlace column, int z)
{
    int at[3] = {column.x, column.y, z};
    int around = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int side = (at[axis] >= cells->width) - (at[axis] < 0);
        at[axis] -= side * cells->width;
        around = 3 * around + side + 1;
    }
    int32_t held = cells->around[column.tile * TILES_AROUND + around];
    return cells->origins[(held * cells->width + at[0]) * cells->width + at[1]] + 2 * at[2];
}

FORMULA bool code_is_of_ghost(int32_t code)
{
    return code & 1;
}

FORMULA const CellBlock *code_block(const CellMap *cells, int32_t code)
{
    return code_is_of_ghost(code) ? &cells->ghosts : &cells->own;
}

/* The cell's start, which those of the next cells along z follow, to the end of its tile. */
FORMULA const int32_t *code_starts(const CellMap *cells, int32_t code)
{
    return code_block(cells, code)->trees.leaves.starts + (code >> 1);
}

typedef struct {
    ColumnPlace column;
    const int32_t *starts; /* of that column's cells */
    int32_t first;
    int count; /* 0 for a slot that holds no group */
} Group;

/* Groups are the runs of a column. */
FORMULA Runs column_runs(const CellMap *cells)
{
    Runs runs = {cells->own.trees.leaves.starts, cells->width, 0, GROUP_BITS, true};
    return runs;
}

FORMULA int64_t group_slot_count(const CellMap *cells)
{
    return (cells->own.trees.count >> GROUP_BITS) + (int64_t)cells->columns;
}

FORMULA Group group_in_slot(const CellMap *cells, int64_t slot)
{
    Runs runs = column_runs(cells);
    Run run = run_in_slot(&runs, 0, cells->columns, slot);
    Group group = {own_column_place(cells, (int32_t)run.cell),
                   runs.starts + run.cell * cells->width, run.first, run.count};
    return group;
}

/* The z of the cell that holds one of the column's points. */
FORMULA int group_depth(const CellMap *cells, const Group *group, int32_t point)
{
    return run_holding(group->starts, cells->width, point);
}

FORMULA void cells_count_at(const CellsCount *job, int64_t i)
{
    const int32_t *starts = job->own.trees.leaves.starts + job->cells[i];
    job->counts[i] = starts[1] - starts[0];
}

FORMULA void cells_pack_at(const CellsPack *job, int64_t i)
{
    int32_t cell = run_holding(job->starts, job->cell_count, (int32_t)i);
    int32_t start = job->own.trees.leaves.starts[job->cells[cell]];
    job->packed[i] = job->own.points[start + (i - job->starts[cell])];
}

FORMULA void integers_pick_at(const IntegersPick *job, int64_t i)
{
    job->picked[i] = job->values[job->indices[i]];
}
