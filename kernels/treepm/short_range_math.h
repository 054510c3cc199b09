/* What the CPU's and the GPU's walks of kernels/treepm/short_range.h share. */
#pragma once

#include "kernels/treepm/cells_math.h"
#include "kernels/treepm/short_range.h"

/* The group's points are counted round and round, so that it always has GROUP of them. */
FORMULA int32_t group_member(const Group *group, int member)
{
    return group->first + member % group->count;
}

/* The cells that a group's points lie in, along its column. */
typedef struct {
    int first;
    int last;
} Depths;

enum { COLUMNS_AROUND = 9, GHOST_PROBES = 3 * COLUMNS_AROUND };

/* `z` counts from the tile's first cell. */
FORMULA int32_t neighbour_code(const CellMap *cells, const Group *group, int column, int z)
{
    ColumnPlace place = {group->column.tile, group->column.x + column / 3 - 1,
                         group->column.y + column % 3 - 1};
    return cell_code(cells, place, z);
}

/* A group is at the boundary if any of GHOST_PROBES finds a ghost. */
FORMULA bool probe_finds_ghost(const CellMap *cells, const Group *group, Depths depths, int probe)
{
    int z = probe % 3 == 0 ? depths.first - 1 : depths.last + probe % 3 - 1;
    return code_is_of_ghost(neighbour_code(cells, group, probe / 3, z));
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
    return node->radius * node->radius <= law->opening_squared * squared + law->core_squared
               ? NODE_ACCEPTED
               : NODE_OPENED;
}

/* One periodic image of a cell near a group. */
typedef struct {
    const CellBlock *block;
    int32_t start;
    int32_t count;
    float shift[3]; /* to its middle */
} Neighbour;

FORMULA int neighbour_count(Depths depths)
{
    return COLUMNS_AROUND * (depths.last - depths.first + 3);
}

/* One that is out of reach has no points. */
FORMULA Neighbour neighbour_at(const CellMap *cells, const Group *group, Depths depths,
                               const Bounds *bounds, int number)
{
    int in_column = depths.last - depths.first + 3;
    int column = number / in_column;
    int apart[3] = {column / 3 - 1, column % 3 - 1, number % in_column - 1};
    int32_t code = neighbour_code(cells, group, column, depths.first + apart[2]);
    const CellBlock *block = code_block(cells, code);
    const int32_t *starts = code_starts(cells, code);
    Neighbour neighbour = {block,
                           starts[0] - block->trees.leaves.origin,
                           starts[1] - starts[0],
                           {(float)apart[0], (float)apart[1], (float)apart[2]}};
    Bounds widened = *bounds;
    for (int axis = 0; axis < 3; axis++) {
        widened.half[axis] += 0.5F;
    }
    neighbour.count *= bounds_distance_squared(&widened, neighbour.shift) < 1;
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

/* The potential of a unit mass at a point of its own softening. */
FORMULA float contact_potential(const PairLaw *law, float mass)
{
    if (law->tags.kinds < 2) {
        return law->contact;
    }
    float s = 2 * tagged_softening(&law->tags, mass);
    float far = 0;
    for (int k = SPLIT_TERMS; k >= 0; k--) {
        far = far * s + law->potential[k];
    }
    return far - 1 / sqrtf(s);
}

/* `touching` is the mass at the point itself, which `sum` leaves out. That includes its own, unless
 * a node stood for it. With softening by type, `sum` leaves nothing out. */
FORMULA void short_range_store(const ShortRange *job, int32_t index, const float acceleration[3],
                               float sum, float touching, int32_t pairs)
{
    float mass = job->cells.own.points[index].mass;
    float others = touching - mass;
    bool counts = others > 0 || (others < 0 && job->law.contact > -INFINITY);
    Force force = job->forces[index];
    for (int axis = 0; axis < 3; axis++) {
        force.acceleration[axis] += acceleration[axis];
    }
    force.potential += counts ? others * contact_potential(&job->law, mass) - sum : -sum;
    job->forces[index] = force;
    job->costs[index] = pairs;
    if (job->pulls) {
        const float *a = acceleration;
        job->pulls[index] = sqrtf(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]);
    }
}
