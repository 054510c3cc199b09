/* What the CPU's and the GPU's walks of kernels/treepm/short_range.h share. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/treepm/short_range.h"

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
    int plane; /* among the own */
    int row;
    const int32_t *starts; /* of its column's cells */
    int32_t first;
    int count; /* 0 for a slot that holds no group */
} Group;

/* Groups are the runs of a column. */
FORMULA Runs column_runs(const ShortRange *job)
{
    Runs runs = {job->own.trees.leaves.starts, job->side, 0, GROUP_BITS, true};
    return runs;
}

FORMULA int64_t group_slots(const ShortRange *job)
{
    Runs runs = column_runs(job);
    int64_t columns = (int64_t)job->plane_count * job->side;
    return runs_slot(&runs, columns, job->first_point + job->point_count) -
           runs_slot(&runs, 0, job->first_point);
}

FORMULA Group group_in_slot(const ShortRange *job, int64_t slot)
{
    Runs runs = column_runs(job);
    int low = job->first_plane * job->side;
    Run run = run_in_slot(&runs, low, low + job->plane_count * job->side,
                          runs_slot(&runs, low, job->first_point) + slot);
    int column = (int)run.cell;
    Group group = {column / job->side, column % job->side, runs.starts + run.cell * job->side,
                   run.first, run.count};
    return group;
}

/* The group's points are counted round and round, so that it always has GROUP of them. */
FORMULA int32_t group_member(const Group *group, int member)
{
    return group->first + member % group->count;
}

/* The z of the cell that holds one of the column's points. */
FORMULA int group_depth(const Group *group, int side, int32_t point)
{
    int depth = 0;
    for (int high = side; high - depth > 1;) {
        int middle = (depth + high) / 2;
        if (group->starts[middle] <= point) {
            depth = middle;
        } else {
            high = middle;
        }
    }
    return depth;
}

/* A group's extent, from the middle of its first cell. */
typedef struct {
    float middle[3];
    float half[3];
} Bounds;

FORMULA float bounds_distance_squared(const Bounds *bounds, const float at[3])
{
    float squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        float gap = fabsf(at[axis] - bounds->middle[axis]) - bounds->half[axis];
        gap = gap > 0 ? gap : 0;
        squared += gap * gap;
    }
    return squared;
}

typedef enum { NODE_OUT_OF_REACH, NODE_ACCEPTED, NODE_OPENED } NodeAction;

FORMULA NodeAction node_action(const PairLaw *law, const Bounds *bounds, const Node *node)
{
    float squared = bounds_distance_squared(bounds, node->point.at);
    if (squared >= (1 + node->radius) * (1 + node->radius)) {
        return NODE_OUT_OF_REACH;
    }
    return node->radius * node->radius <= law->opening_squared * squared ? NODE_ACCEPTED
                                                                         : NODE_OPENED;
}

/* One periodic image of a cell near a group. */
typedef struct {
    const CellBlock *block;
    int32_t start;
    int32_t count;
    float shift[3]; /* to its middle */
} Neighbour;

FORMULA int wrap_index(int index, int side)
{
    return index < 0 ? index + side : index >= side ? index - side : index;
}

/* `x` and `y` count from the group's column, and `z` from its first cell, which is at `depth`. */
FORMULA Neighbour neighbour_at(const ShortRange *job, const Group *group, int depth, int x, int y,
                               int z)
{
    int plane = group->plane + x;
    const CellBlock *block = plane < 0             ? &job->before
                             : plane < job->planes ? &job->own
                                                   : &job->after;
    int column =
        (block == &job->own ? plane : 0) * job->side + wrap_index(group->row + y, job->side);
    const int32_t *starts =
        block->trees.leaves.starts + (int64_t)column * job->side + wrap_index(depth + z, job->side);
    Neighbour neighbour = {block,
                           starts[0] - block->trees.leaves.origin,
                           starts[1] - starts[0],
                           {(float)x, (float)y, (float)z}};
    return neighbour;
}

/* `offset` counts from the cell's start. */
FORMULA Node neighbour_node(const Neighbour *cell, int level, int32_t offset)
{
    Node node = node_at(cell->block, level, cell->start + offset);
    for (int axis = 0; axis < 3; axis++) {
        node.point.at[axis] += cell->shift[axis];
    }
    return node;
}

/* A family is the children of one node, in one integer: the offset of their first point, plus the
 * size of one child. */
typedef uint32_t Family;

FORMULA Family family_of_root(int32_t count)
{
    Family size = 1;
    while (size < (Family)(count + CHILDREN - 1) / CHILDREN) {
        size *= CHILDREN;
    }
    return size;
}

/* A child whose monopole is accepted comes back in `node`, and one that is opened in `opened`.
 * The cell's last points make up no full node, so they are always opened. */
FORMULA NodeAction family_visit(const PairLaw *law, const Bounds *bounds, const Neighbour *cell,
                                Family family, int child, Node *node, Family *opened)
{
#ifdef __CUDA_ARCH__
    int level = (__ffs((int)family) - 1) / CHILD_BITS;
#else
    int level = __builtin_ctz(family) / CHILD_BITS;
#endif
    int64_t size = (int64_t)1 << CHILD_BITS * level;
    int64_t offset = family + (child - 1) * size;
    *opened = (Family)(offset + size / CHILDREN);
    if (offset + size > cell->count) {
        return offset < cell->count ? NODE_OPENED : NODE_OUT_OF_REACH;
    }
    *node = neighbour_node(cell, level, (int32_t)offset);
    return node_action(law, bounds, node);
}

/* `touching` is the mass at the point itself, its own included, which `sum` leaves out. */
FORMULA float short_range_potential(const PairLaw *law, float sum, float touching, float own_mass)
{
    return touching > own_mass ? (touching - own_mass) * law->contact - sum : -sum;
}
