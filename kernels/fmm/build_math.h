/* The upward pass: builds one node from its sources (P2M) or from its children (M2M). */
#pragma once

#include "kernels/fmm/tolerance_math.h"
#include "kernels/particles/centroid.h"

#define LEAST_RADIUS 1e-30F

FORMULA void hull_add(Hull *hull, const double low[3], const double high[3])
{
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        hull->low[axis] = low[axis] < hull->low[axis] ? low[axis] : hull->low[axis];
        hull->high[axis] = high[axis] > hull->high[axis] ? high[axis] : hull->high[axis];
    }
}

FORMULA Hull hull_empty(void)
{
    Hull hull = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    return hull;
}

/* Rounding never takes the centre out of the hull. Without mass it is the hull's middle. */
FORMULA void branch_centre(Branch *branch, const Centroid *centroid, const Hull *hull)
{
    branch->mass = (float)centroid->mass;
    branch->radius = LEAST_RADIUS;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double low = hull->low[axis];
        double high = hull->high[axis];
        double centre = centroid->mass > 0 ? centroid_at(centroid, axis) : low + (high - low) / 2;
        branch->centre[axis] = centre < low ? low : centre > high ? high : centre;
    }
}

FORMULA void branch_hold(Branch *branch, const double at[3], float radius)
{
    float apart[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = (float)(at[axis] - branch->centre[axis]);
    }
    branch->radius = radius_with(branch->radius, apart, radius);
}

/* Widens `branch` to hold what lies below `part`. */
FORMULA void branch_hold_below(const Forest *forest, Branch *branch, const Branch *part)
{
    for (int32_t i = part->below; i < part->below + part->count; i++) {
        if (part->is_leaf) {
            branch_hold(branch, forest->sources[i].at, 0);
        } else if (forest->nodes[i].branch.count > 0) {
            branch_hold(branch, forest->nodes[i].branch.centre, forest->nodes[i].branch.radius);
        }
    }
}

/* These two complete a node that has its place in the tree. */
FORMULA Hull leaf_complete(const Forest *forest, Multipole *node)
{
    const PointMass *sources = forest->sources + node->branch.below;
    Centroid centroid = {0, {0, 0, 0}};
    Hull hull = hull_empty();
    for (int i = 0; i < node->branch.count; i++) {
        PointMass source = sources[i];
        centroid_add(&centroid, source.mass, source.at[0], source.at[1], source.at[2]);
        hull_add(&hull, source.at, source.at);
    }
    branch_centre(&node->branch, &centroid, &hull);
    branch_hold_below(forest, &node->branch, &node->branch);
    for (int i = 0; node->branch.mass > 0 && i < node->branch.count; i++) {
        moments_add_point(node, sources[i].at, (float)sources[i].mass);
    }
    return hull;
}

/* Grandchildren give a tighter radius than children, but a crown does not have them. */
FORMULA Hull parent_complete(const Forest *forest, Multipole *node)
{
    const Multipole *children = forest->nodes + node->branch.below;
    const Hull *hulls = forest->hulls + node->branch.below;
    Centroid centroid = {0, {0, 0, 0}};
    Hull hull = hull_empty();
    for (int c = 0; c < node->branch.count; c++) {
        const Branch *child = &children[c].branch;
        if (child->count > 0) {
            centroid_add(&centroid, child->mass, child->centre[0], child->centre[1],
                         child->centre[2]);
            hull_add(&hull, hulls[c].low, hulls[c].high);
        }
    }
    if (hull.low[0] > hull.high[0]) {
        node->branch.count = 0;
        return hull;
    }
    branch_centre(&node->branch, &centroid, &hull);
    if (node->branch.cell < 0) {
        branch_hold_below(forest, &node->branch, &node->branch);
    }
    for (int c = 0; node->branch.cell >= 0 && c < node->branch.count; c++) {
        branch_hold_below(forest, &node->branch, &children[c].branch);
    }
    for (int c = 0; c < node->branch.count; c++) {
        if (children[c].branch.mass > 0) {
            moments_add_child(node, &children[c]);
        }
    }
    return hull;
}

FORMULA Multipole node_placed(float softening, int32_t below, int32_t cell, int count, bool is_leaf)
{
    Multipole node = {{{0, 0, 0}, 0, 0, softening, below, cell, (int16_t)count, is_leaf}, {0}};
    return node;
}

/* A node with one child is a copy of it, which saves the walks a step. */
FORMULA void multipole_make(const Forest *forest, const TreePlace *place)
{
    int32_t cell = forest->first_cell + (int32_t)place->run.cell;
    bool is_leaf = place->level == 1 || place->parts == 0;
    Multipole node = node_placed(forest->softening[cell % forest->kinds], place->first_part, cell,
                                 place->parts, is_leaf);
    Hull hull = hull_empty();
    if (!is_leaf && place->parts == 1) {
        node = forest->nodes[place->first_part];
        hull = forest->hulls[place->first_part];
    } else if (place->parts > 0) {
        hull = is_leaf ? leaf_complete(forest, &node) : parent_complete(forest, &node);
    }
    forest->nodes[place->node] = node;
    forest->hulls[place->node] = hull;
    if (place->level == forest->trees.levels && place->run.number == 0) {
        forest->nodes[forest_root(forest, cell)] = node;
        forest->hulls[forest_root(forest, cell)] = hull;
    }
}

FORMULA void multipole_level_at(const MultipoleLevel *job, int64_t slot)
{
    TreePlace place = tree_place(&job->forest.trees, job->level, slot);
    multipole_make(&job->forest, &place);
}

FORMULA void crown_level_at(const CrownLevel *job, int64_t i)
{
    const Forest *forest = &job->forest;
    int32_t kind = (int32_t)i / crown_level_parents(job);
    int32_t first = (int32_t)i % crown_level_parents(job) * CHILDREN;
    int64_t index = job->first_child + job->children * forest->kinds + i;
    int32_t left = job->children - first;
    Multipole node =
        node_placed(forest->softening[kind], job->first_child + kind * job->children + first, -1,
                    left < CHILDREN ? left : (int)CHILDREN, false);
    forest->hulls[index] = parent_complete(forest, &node);
    forest->nodes[index] = node;
}
