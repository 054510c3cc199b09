/* What the CPU's and the GPU's walks of kernels/cells.h share. */
#pragma once

#include "kernels/cells.h"
#include "kernels/math/atomic.h"

/* Nodes of one level cover disjoint runs of equal length, so the first point alone numbers them. */
FORMULA int32_t node_index(const CellBlock *block, int level, int32_t first)
{
    int32_t count = (int32_t)block->count;
    return (count - (count >> CHILD_BITS * (level - 1))) / (CHILDREN - 1) +
           (first >> CHILD_BITS * level);
}

typedef struct {
    Point point;
    float radius;
} Node;

/* A point is a node of level 0. */
FORMULA Node node_at(const CellBlock *block, int level, int32_t first)
{
    int32_t index = level ? node_index(block, level, first) : first;
    Node node = {(level ? block->nodes : block->points)[index], level ? block->radii[index] : 0};
    return node;
}

FORMULA Node node_of_children(const CellBlock *block, int level, int32_t first)
{
    Node children[CHILDREN];
    Centroid centroid = {0, {0, 0, 0}};
    UNROLLED
    for (int c = 0; c < CHILDREN; c++) {
        children[c] = node_at(block, level - 1, first + (c << CHILD_BITS * (level - 1)));
        const Point *child = &children[c].point;
        centroid_add(&centroid, child->mass, child->at[0], child->at[1], child->at[2]);
    }
    Node node = {{{0, 0, 0}, (float)centroid.mass}, 0};
    for (int axis = 0; axis < 3; axis++) {
        node.point.at[axis] = (float)centroid_at(&centroid, axis);
    }
    UNROLLED
    for (int c = 0; c < CHILDREN; c++) {
        float apart[3];
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = children[c].point.at[axis] - node.point.at[axis];
        }
        if (children[c].point.mass > 0) {
            node.radius = radius_with(node.radius, apart, children[c].radius);
        }
    }
    return node;
}

/* The node numbered `i` in its level, if there is one, holds the last point of the i-th run. */
FORMULA void tree_level_at(const TreeLevel *job, int64_t i)
{
    const CellBlock *block = &job->block;
    int32_t size = 1 << CHILD_BITS * job->level;
    int32_t held = (int32_t)i * size + (size - 1);
    int64_t cell = 0;
    for (int64_t high = block->cells; high - cell > 1;) {
        int64_t middle = (cell + high) / 2;
        if (block->starts[middle] - block->origin <= held) {
            cell = middle;
        } else {
            high = middle;
        }
    }
    int32_t start = block->starts[cell] - block->origin;
    int32_t end = block->starts[cell + 1] - block->origin;
    int32_t first = start + ((held - start) & -size);
    if (end - start > CROWDED && end - first >= size) {
        Node node = node_of_children(block, job->level, first);
        block->nodes[node_index(block, job->level, first)] = node.point;
        block->radii[node_index(block, job->level, first)] = node.radius;
    }
}

FORMULA int64_t tree_level_count(const TreeLevel *job)
{
    return job->block.count >> CHILD_BITS * job->level;
}

typedef struct {
    int plane; /* among the own */
    int row;
    const int32_t *starts; /* of its column's cells */
    int32_t first;
    int count; /* not above 0 for a slot that holds no group */
} Group;

/* Groups are the runs of a column. */
FORMULA int64_t group_slots(const ShortRange *job)
{
    return (job->first_point + job->point_count) / GROUP - job->first_point / GROUP +
           (int64_t)job->plane_count * job->side;
}

FORMULA Group group_in_slot(const ShortRange *job, int64_t slot)
{
    int column = job->first_plane * job->side;
    slot += run_first_slot((int32_t)job->first_point, column, GROUP_BITS);
    column = (int)run_slot_cell(job->own.starts, job->side, column,
                                column + job->plane_count * job->side, GROUP_BITS, slot);
    const int32_t *starts = job->own.starts + (int64_t)column * job->side;
    int32_t first =
        starts[0] + GROUP * (int32_t)(slot - run_first_slot(starts[0], column, GROUP_BITS));
    int32_t left = starts[job->side] - first;
    Group group = {column / job->side, column % job->side, starts, first,
                   left < GROUP ? left : (int)GROUP};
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

typedef enum { NODE_OUT_OF_REACH, NODE_WHOLE, NODE_OPENED } NodeFate;

FORMULA NodeFate node_fate(const PairLaw *law, const Bounds *bounds, const Node *node)
{
    float squared = bounds_distance_squared(bounds, node->point.at);
    if (squared >= (1 + node->radius) * (1 + node->radius)) {
        return NODE_OUT_OF_REACH;
    }
    return node->radius * node->radius <= law->opening_squared * squared ? NODE_WHOLE : NODE_OPENED;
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
        block->starts + (int64_t)column * job->side + wrap_index(depth + z, job->side);
    Neighbour neighbour = {
        block, starts[0] - block->origin, starts[1] - starts[0], {(float)x, (float)y, (float)z}};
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

/* A child that is whole comes back in `node`, and one that is opened in `opened`. The cell's last
 * points make up no full node, so they are always opened. */
FORMULA NodeFate family_visit(const PairLaw *law, const Bounds *bounds, const Neighbour *cell,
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
    return node_fate(law, bounds, node);
}

/* `touching` is the mass at the point itself, its own included, which `sum` leaves out. */
FORMULA float short_range_potential(const PairLaw *law, float sum, float touching, float own_mass)
{
    return touching > own_mass ? (touching - own_mass) * law->contact - sum : -sum;
}
