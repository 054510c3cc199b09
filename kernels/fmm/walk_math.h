/* The decisions of the dual tree walk, which the CPU, the GPU and the selection of the LET
 * share.
 *
 * A target goes through its parent's interaction list. It takes an M2L from each source that the
 * opening criterion accepts. Of the rest it opens those that are larger than itself, and defers
 * the others to its children. A leaf has no children, so it opens all, and takes P2P from the
 * leaves. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/fmm/tolerance_math.h"

/* A leaf more than this many times as wide as a source may take M2P from it, at each of its
 * points. So a leaf that straddles a void costs no more than a walk for each point would. */
#define M2P_RATIO 2.0F

/* What an expansion costs, in pairs. */
enum { EXPANSION_COST = 12 };

/* It accepts more readily with a larger `squared` or `softening`, and with a smaller target.
 * Nodes that overlap are never accepted, so none takes an M2L from itself. */
FORMULA bool criterion_allows(const OpeningCriterion *criterion, float tolerance,
                              const NodeHeader *source, float radius, float squared,
                              float softening)
{
    float reach = radius + source->radius;
    float softened = squared + softening + source->softening;
    float angle = reach * reach / softened;
    float crowd = radius > source->radius ? radius / source->radius : 1;
    return reach * reach < criterion->widest * squared &&
           (angle <= criterion->narrowest ||
            source->mass * (crowd * angle) * (crowd * angle) <= tolerance * softened * (1 - angle));
}

FORMULA const Multipole *fmm_node(const FmmTree *fmm, int32_t index)
{
    int32_t own = trees_end(&fmm->trees);
    return index < own ? fmm->nodes + index : fmm->let_nodes + (index - own);
}

FORMULA const PointMass *fmm_sources(const FmmTree *fmm, int32_t index)
{
    return index < fmm->trees.count ? fmm->sources + index
                                    : fmm->let_sources + (index - fmm->trees.count);
}

typedef struct {
    NodeHeader header;
    int32_t index;
    int32_t parent; /* -1 for a root */
    int32_t domain_cell;
    float tolerance;
} Target;

/* An unused slot gives a header with a count of 0. */
FORMULA Target target_in_slot(const FmmWalk *job, int64_t slot)
{
    const FmmTree *fmm = &job->fmm;
    int32_t index = fmm->trees.level_start[job->level] + (int32_t)slot;
    NodeHeader header = fmm->nodes[index].header;
    Target target = {header, index, -1, header.cell / fmm->kinds,
                     fmm->tolerances[fmm_root(fmm, header.cell)]};
    if (job->level < fmm->trees.levels) {
        int32_t own = header.cell - fmm->first_cell;
        target.parent = trees_first_node(&fmm->trees, job->level + 1, own) +
                        (index - trees_first_node(&fmm->trees, job->level, own)) / CHILDREN;
    }
    return target;
}

FORMULA LocalExpansion *local_expansion_of(const FmmWalk *job, int32_t node)
{
    return job->local_expansions + (node - job->fmm.trees.level_start[2]);
}

/* A root's sources: one for each kind, and -1 after those. */
FORMULA int32_t first_source(const FmmWalk *job, const Target *target, int kind)
{
    const FmmTree *fmm = &job->fmm;
    if (kind >= fmm->kinds) {
        return -1;
    }
    return job->pass == PASS_OWN_CELL ? kind * fmm->domain_cells + target->domain_cell
                                      : fmm->tops + kind;
}

typedef enum {
    INTERACTION_NONE,
    INTERACTION_M2L,
    INTERACTION_M2P,
    INTERACTION_P2P,
    INTERACTION_OPENED,
    INTERACTION_DEFERRED
} Interaction;

FORMULA bool allows_at_points(const FmmWalk *job, const Target *leaf, const NodeHeader *source)
{
    const PointMass *points = job->fmm.sources + leaf->header.below;
    float nearest = INFINITY;
    for (int i = 0; i < leaf->header.count; i++) {
        float apart[3];
        nearest = fminf(nearest, offset_between(source->centre, points[i].at, apart));
    }
    return criterion_allows(&job->criterion, leaf->tolerance, source, 0, nearest,
                            leaf->header.softening);
}

/* A leaf sums its own pairs apart from the walk. */
FORMULA bool leaf_meets_itself(const FmmWalk *job, const NodeHeader *leaf)
{
    return job->pass == PASS_OWN_CELL && leaf->mass > 0;
}

FORMULA Interaction choose_interaction(const FmmWalk *job, const Target *target, bool is_leaf,
                                       int32_t index, const NodeHeader *source)
{
    const FmmTree *fmm = &job->fmm;
    bool is_done = job->pass == PASS_OTHER_CELLS && index < fmm_roots(fmm) &&
                   index % fmm->domain_cells == target->domain_cell;
    if (source->mass == 0 || is_done) {
        return INTERACTION_NONE;
    }
    float apart[3];
    float radius = target->header.radius;
    if (criterion_allows(&job->criterion, target->tolerance, source, radius,
                         offset_between(source->centre, target->header.centre, apart),
                         target->header.softening)) {
        return INTERACTION_M2L;
    }
    if (!is_leaf && (source->is_leaf || source->radius <= radius)) {
        return INTERACTION_DEFERRED;
    }
    if (is_leaf && radius > M2P_RATIO * source->radius && allows_at_points(job, target, source)) {
        return INTERACTION_M2P;
    }
    if (source->below < 0) {
        add_atomically(&job->counts[WALK_UNSENT], 1);
        return INTERACTION_NONE;
    }
    if (!source->is_leaf) {
        return INTERACTION_OPENED;
    }
    return source->below == target->header.below ? INTERACTION_NONE : INTERACTION_P2P;
}

/* Whether any target in a bounding box could open the source. A leaf that does is at most M2P_RATIO
 * times as wide, or else has judged it from one of its points. Any other target opens only a parent
 * that is wider than itself. */
FORMULA bool targets_may_open(const OpeningCriterion *criterion, const BoundingBox *bbox,
                              float tolerance, float softening, const NodeHeader *source)
{
    const float rounding = 1.02F;
    float squared = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double x = source->centre[axis];
        double below = bbox->low[axis] - x;
        double above = x - bbox->high[axis];
        float gap = (float)(below > 0 ? below : above > 0 ? above : 0);
        squared += gap * gap;
    }
    float leaf = M2P_RATIO * source->radius;
    float parent = source->is_leaf ? 0 : source->radius;
    leaf = leaf < bbox->widest_leaf ? leaf : bbox->widest_leaf;
    parent = parent < bbox->widest ? parent : bbox->widest;
    return bbox->widest > 0 &&
           !criterion_allows(criterion, tolerance, source, leaf > parent ? leaf : parent,
                             squared / rounding, softening / rounding);
}

/* -1 if there is none left. */
FORMULA int32_t chunk_take(const FmmWalk *job)
{
    int64_t chunk = add_atomically(&job->counts[WALK_CHUNKS + job->pass], 1);
    if (chunk >= job->chunk_capacity) {
        add_atomically(&job->counts[WALK_SHORT_OF_CHUNKS], 1);
        return -1;
    }
    return (int32_t)chunk;
}

/* A leaf first takes its P2P in single precision. A leaf may be a billion times as wide as its
 * closest pair, so if a pair turns out to be too close, or a size is extreme, it starts again in
 * double. */
FORMULA bool leaf_is_extreme(const NodeHeader *leaf)
{
    return leaf->radius > 1e8F;
}

FORMULA bool leaf_needs_double(const NodeHeader *leaf, float closest_squared)
{
    float least = fmaxf(leaf->radius / 128, 1e-8F);
    return leaf_is_extreme(leaf) || closest_squared < least * least;
}

/* Adds a run of sources, but for the target itself. `field` is as for leaf_store_force. */
FORMULA void p2p_in_double(const PointMass *target, const PointMass *sources, int count,
                           double softening, double field[4])
{
    for (const PointMass *source = sources; source < sources + count; source++) {
        double x = source->at[0] - target->at[0];
        double y = source->at[1] - target->at[1];
        double z = source->at[2] - target->at[2];
        double inverse = source == target ? 0 : 1 / sqrt(x * x + y * y + z * z + softening);
        double pull = source->mass * inverse * inverse * inverse;
        field[0] += source->mass * inverse;
        field[1] += pull * x;
        field[2] += pull * y;
        field[3] += pull * z;
    }
}

/* A particle's share of WALK_MISJUDGED. A few accelerations far below the estimate would spoil
 * the 99th percentile of the errors, so each counts for much. It takes many slightly below it to
 * spoil the median. An exact zero has no relative error. */
FORMULA int force_misjudged(const OpeningCriterion *criterion, float tolerance, const Force *force)
{
    const float *a = force->acceleration;
    float fitting = criterion->first_share * sqrtf(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]);
    return fitting == 0              ? 0
           : 6 * fitting < tolerance ? (int)MOST_MISJUDGED
                                     : 1.5F * fitting < tolerance;
}

/* `field` is the potential's size, then the acceleration. */
FORMULA void leaf_store_force(const FmmWalk *job, const Target *leaf, int number,
                              const float field[4], int64_t cost)
{
    int32_t point = leaf->header.below + number;
    const int64_t most = 1 << 28;
    Force force = {{0, 0, 0}, 0};
    int32_t cost_before = 0;
    if (job->pass == PASS_OTHER_CELLS) {
        force = job->forces[point];
        cost_before = job->costs[point];
    }
    force.potential -= field[0];
    float total = force.potential;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        force.acceleration[axis] += field[1 + axis];
        total += force.acceleration[axis];
    }
    if (!isfinite(total)) {
        add_atomically(&job->counts[WALK_NOT_FINITE], 1);
    }
    int misjudged = force_misjudged(&job->criterion, leaf->tolerance, &force);
    if (misjudged > 0 && job->pass == PASS_OTHER_CELLS) {
        add_atomically(&job->counts[WALK_MISJUDGED], misjudged);
    }
    job->forces[point] = force;
    job->costs[point] = cost_before + (int32_t)(cost < most ? cost : most);
}
