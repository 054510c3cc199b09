/* The formulas that build the trees of kernels/forest.h, for one node each. */
#pragma once

#include "kernels/math/expansion.h"

#define LEAST_RADIUS 1e-30F

FORMULA int32_t forest_root(const Forest *forest, int32_t cell)
{
    return cell % forest->kinds * forest->tiles + cell / forest->kinds;
}

/* The first node of an own cell's tree at this level. Cells count from the first own one. */
FORMULA int32_t forest_first_node(const Forest *forest, int level, int32_t cell)
{
    return forest->level_start[level] +
           (int32_t)run_first_slot(forest->starts[cell], cell, level_bits(level));
}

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

FORMULA Multipole node_placed(float softening, int32_t below, int32_t cell, int64_t count,
                              bool is_leaf)
{
    int64_t most = is_leaf ? (int)LEAF : (int)CHILDREN;
    Multipole node = {
        {{0, 0, 0}, 0, 0, softening, below, cell, (int16_t)(count < most ? count : most), is_leaf},
        {0}};
    return node;
}

/* A node with one child is a copy of it, which saves the walks a step. */
FORMULA void forest_level_at(const ForestLevel *job, int64_t slot)
{
    const Forest *forest = &job->forest;
    int level = job->level;
    int bits = level_bits(level);
    int32_t own = (int32_t)run_slot_cell(forest->starts, 1, 0, forest->cells, bits, slot);
    int32_t cell = forest->first_cell + own;
    int32_t index = forest->level_start[level] + (int32_t)slot;
    int64_t number = index - forest_first_node(forest, level, own);
    int64_t first = forest->starts[own] + (number << bits);
    int64_t left = first < forest->starts[own + 1] ? forest->starts[own + 1] - first : 0;

    float softening = forest->softening[cell % forest->kinds];
    Multipole node = node_placed(softening, (int32_t)first, cell, left, true);
    Hull hull = hull_empty();
    if (left > 0 && level == 1) {
        hull = leaf_complete(forest, &node);
    } else if (left > 0) {
        int32_t below = forest_first_node(forest, level - 1, own) + (int32_t)number * CHILDREN;
        int64_t children = ((left - 1) >> level_bits(level - 1)) + 1;
        node = children > 1 ? node_placed(softening, below, cell, children, false)
                            : forest->nodes[below];
        hull = children > 1 ? parent_complete(forest, &node) : forest->hulls[below];
    }
    forest->nodes[index] = node;
    forest->hulls[index] = hull;
    if (level == forest->levels && number == 0) {
        forest->nodes[forest_root(forest, cell)] = node;
        forest->hulls[forest_root(forest, cell)] = hull;
    }
}

FORMULA void crown_level_at(const CrownLevel *job, int64_t i)
{
    const Forest *forest = &job->forest;
    int32_t kind = (int32_t)i / crown_level_parents(job);
    int32_t first = (int32_t)i % crown_level_parents(job) * CHILDREN;
    int64_t index = job->first_child + job->children * forest->kinds + i;
    Multipole node =
        node_placed(forest->softening[kind], job->first_child + kind * job->children + first, -1,
                    job->children - first, false);
    forest->hulls[index] = parent_complete(forest, &node);
    forest->nodes[index] = node;
}

/* From `from` to `to`; returns the square of its length. */
FORMULA float offset_between(const double from[3], const double to[3], float offset[3])
{
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = (float)(to[axis] - from[axis]);
    }
    return offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
}

/* A low estimate of a tree's accelerations: the pull of all roots, smoothed over both radii. Where
 * the pulls cancel, a part of the sum of their sizes stands in. */
FORMULA void forest_gauge_at(const ForestGauge *job, int64_t root)
{
    const float uncancelled = 0.05F;
    const Forest *forest = &job->forest;
    Branch target = forest->nodes[root].branch;
    double net[3] = {0, 0, 0};
    double gross = 0;
    for (int32_t other = 0; target.count > 0 && other < forest_roots(forest); other++) {
        Branch source = forest->nodes[other].branch;
        float toward[3];
        float reach = target.radius + source.radius;
        float squared = offset_between(target.centre, source.centre, toward) + reach * reach +
                        (target.softening + source.softening);
        float inverse = source.mass > 0 && squared > 0 ? 1 / sqrtf(squared) : 0;
        float pull = source.mass * inverse * inverse;
        gross += pull * fmaxf(1 - (target.softening + source.softening) * inverse * inverse, 0);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            net[axis] += pull * (toward[axis] * inverse);
        }
    }
    double size = sqrt(net[0] * net[0] + net[1] * net[1] + net[2] * net[2]);
    forest->tolerances[root] = job->criterion.share * (float)fmax(size, uncancelled * gross);
}
