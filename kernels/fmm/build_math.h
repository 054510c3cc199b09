/* The upward pass: builds one node from its sources (P2M) or from its children (M2M). */
#pragma once

#include "kernels/fmm/tolerance_math.h"
#include "kernels/particles/centroid.h"

#define LEAST_RADIUS 1e-30F

FORMULA void bbox_add(BoundingBox *bbox, const double low[3], const double high[3])
{
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        bbox->low[axis] = low[axis] < bbox->low[axis] ? low[axis] : bbox->low[axis];
        bbox->high[axis] = high[axis] > bbox->high[axis] ? high[axis] : bbox->high[axis];
    }
}

FORMULA void bbox_merge(BoundingBox *bbox, const BoundingBox *other)
{
    bbox_add(bbox, other->low, other->high);
    bbox->widest = other->widest > bbox->widest ? other->widest : bbox->widest;
    bbox->widest_leaf =
        other->widest_leaf > bbox->widest_leaf ? other->widest_leaf : bbox->widest_leaf;
}

FORMULA BoundingBox bbox_empty(void)
{
    BoundingBox bbox = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, 0, 0};
    return bbox;
}

/* Rounding never takes the centre out of the bounding box. Without mass it is the bounding box's
 * middle. */
FORMULA void header_centre(NodeHeader *header, const Centroid *centroid, const BoundingBox *bbox)
{
    header->mass = (float)centroid->mass;
    header->radius = LEAST_RADIUS;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double low = bbox->low[axis];
        double high = bbox->high[axis];
        double centre = centroid->mass > 0 ? centroid_at(centroid, axis) : low + (high - low) / 2;
        header->centre[axis] = centre < low ? low : centre > high ? high : centre;
    }
}

FORMULA void header_hold(NodeHeader *header, const double at[3], float radius)
{
    float apart[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        apart[axis] = (float)(at[axis] - header->centre[axis]);
    }
    header->radius = radius_with(header->radius, apart, radius);
}

/* Widens `header` to hold what lies below `part`. */
FORMULA void header_hold_below(const FmmTree *fmm, NodeHeader *header, const NodeHeader *part)
{
    for (int32_t i = part->below; i < part->below + part->count; i++) {
        if (part->is_leaf) {
            header_hold(header, fmm->sources[i].at, 0);
        } else if (fmm->nodes[i].header.count > 0) {
            header_hold(header, fmm->nodes[i].header.centre, fmm->nodes[i].header.radius);
        }
    }
}

/* These two complete a node that has its place in the tree. */
FORMULA BoundingBox leaf_complete(const FmmTree *fmm, Multipole *node)
{
    const PointMass *sources = fmm->sources + node->header.below;
    Centroid centroid = {0, {0, 0, 0}};
    BoundingBox bbox = bbox_empty();
    for (int i = 0; i < node->header.count; i++) {
        PointMass source = sources[i];
        centroid_add(&centroid, source.mass, source.at[0], source.at[1], source.at[2]);
        bbox_add(&bbox, source.at, source.at);
    }
    header_centre(&node->header, &centroid, &bbox);
    header_hold_below(fmm, &node->header, &node->header);
    for (int i = 0; node->header.mass > 0 && i < node->header.count; i++) {
        p2m(node, sources[i].at, (float)sources[i].mass);
    }
    bbox.widest = bbox.widest_leaf = node->header.radius;
    return bbox;
}

/* Grandchildren give a tighter radius than children, but a top tree does not have them. */
FORMULA BoundingBox parent_complete(const FmmTree *fmm, Multipole *node)
{
    const Multipole *children = fmm->nodes + node->header.below;
    const BoundingBox *bboxes = fmm->bboxes + node->header.below;
    Centroid centroid = {0, {0, 0, 0}};
    BoundingBox bbox = bbox_empty();
    for (int c = 0; c < node->header.count; c++) {
        const NodeHeader *child = &children[c].header;
        if (child->count > 0) {
            centroid_add(&centroid, child->mass, child->centre[0], child->centre[1],
                         child->centre[2]);
            bbox_merge(&bbox, &bboxes[c]);
        }
    }
    if (bbox.low[0] > bbox.high[0]) {
        node->header.count = 0;
        return bbox;
    }
    header_centre(&node->header, &centroid, &bbox);
    if (node->header.cell < 0) {
        header_hold_below(fmm, &node->header, &node->header);
    }
    for (int c = 0; node->header.cell >= 0 && c < node->header.count; c++) {
        header_hold_below(fmm, &node->header, &children[c].header);
    }
    for (int c = 0; c < node->header.count; c++) {
        if (children[c].header.mass > 0) {
            m2m(node, &children[c]);
        }
    }
    bbox.widest = node->header.radius > bbox.widest ? node->header.radius : bbox.widest;
    return bbox;
}

FORMULA Multipole node_placed(float softening, int32_t below, int32_t cell, int count, bool is_leaf)
{
    Multipole node = {{{0, 0, 0}, 0, 0, softening, below, cell, (int16_t)count, is_leaf}, {0}};
    return node;
}

/* A node with one child is a copy of it, which saves the walks a step. */
FORMULA void multipole_make(const FmmTree *fmm, const TreePlace *place)
{
    int32_t cell = fmm->first_cell + (int32_t)place->run.cell;
    bool is_leaf = place->level == 1 || place->parts == 0;
    Multipole node = node_placed(fmm->softening[cell % fmm->kinds], place->first_part, cell,
                                 place->parts, is_leaf);
    BoundingBox bbox = bbox_empty();
    if (!is_leaf && place->parts == 1) {
        node = fmm->nodes[place->first_part];
        bbox = fmm->bboxes[place->first_part];
    } else if (place->parts > 0) {
        bbox = is_leaf ? leaf_complete(fmm, &node) : parent_complete(fmm, &node);
    }
    fmm->nodes[place->node] = node;
    fmm->bboxes[place->node] = bbox;
    if (place->level == fmm->trees.levels && place->run.number == 0) {
        fmm->nodes[fmm_root(fmm, cell)] = node;
        fmm->bboxes[fmm_root(fmm, cell)] = bbox;
    }
}

FORMULA void multipole_level_at(const MultipoleLevel *job, int64_t slot)
{
    TreePlace place = tree_place(&job->fmm.trees, job->level, slot);
    multipole_make(&job->fmm, &place);
}

FORMULA void top_tree_level_at(const TopTreeLevel *job, int64_t i)
{
    const FmmTree *fmm = &job->fmm;
    int32_t kind = (int32_t)i / top_tree_level_parents(job);
    int32_t first = (int32_t)i % top_tree_level_parents(job) * CHILDREN;
    int64_t index = job->first_child + job->children * fmm->kinds + i;
    int32_t left = job->children - first;
    Multipole node =
        node_placed(fmm->softening[kind], job->first_child + kind * job->children + first, -1,
                    left < CHILDREN ? left : (int)CHILDREN, false);
    fmm->bboxes[index] = parent_complete(fmm, &node);
    fmm->nodes[index] = node;
    for (int c = 0; job->first_child == 0 && c < node.header.count; c++) {
        NodeHeader *root = &fmm->nodes[node.header.below + c].header;
        if (!fmm_owns(fmm, root->cell)) {
            root->below = -1;
        }
    }
}
