/* Builds one node of a short-range tree. */
#pragma once

#include "kernels/particles/centroid.h"
#include "kernels/treepm/cells_math.h"

FORMULA int mean_tag(const TagTable *tags, const Node parts[CHILDREN], float mass)
{
    float mean = 0;
    UNROLLED
    for (int p = 0; p < CHILDREN; p++) {
        mean += parts[p].point.mass / mass * tagged_softening(tags, parts[p].point.mass);
    }
    return tag_nearest(tags, mean);
}

FORMULA void monopole_make(const CellBlock *block, const TagTable *tags, const TreePlace *place)
{
    const Runs *leaves = &block->trees.leaves;
    int32_t held = runs_start(leaves, place->run.cell + 1) - runs_start(leaves, place->run.cell);
    if (place->parts == 0 || held <= CROWDED) {
        return;
    }
    Node parts[CHILDREN];
    Centroid centroid = {0, {0, 0, 0}};
    UNROLLED
    for (int p = 0; p < CHILDREN; p++) {
        parts[p] = block_node(block, place->level - 1, place->first_part + p);
        const Point *part = &parts[p].point;
        centroid_add(&centroid, part->mass, part->at[0], part->at[1], part->at[2]);
    }
    Node node = {{{0, 0, 0}, (float)centroid.mass}, 0};
    for (int axis = 0; axis < 3; axis++) {
        node.point.at[axis] = (float)centroid_at(&centroid, axis);
    }
    UNROLLED
    for (int p = 0; p < CHILDREN; p++) {
        float apart[3];
        for (int axis = 0; axis < 3; axis++) {
            apart[axis] = parts[p].point.at[axis] - node.point.at[axis];
        }
        if (parts[p].point.mass > 0) {
            node.radius = radius_with(node.radius, apart, parts[p].radius);
        }
    }
    if (tags->kinds > 1) {
        node.point.mass = mass_with_tag(node.point.mass, mean_tag(tags, parts, node.point.mass));
    }
    block->nodes[place->node] = node.point;
    block->radii[place->node] = node.radius;
}

FORMULA void monopole_level_at(const MonopoleLevel *job, int64_t slot)
{
    TreePlace place = tree_place(&job->block.trees, job->level, slot);
    monopole_make(&job->block, &job->tags, &place);
}
