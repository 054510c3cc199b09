/* The decisions of a walk of kernels/fmm/fmm.h, which the CPU, the GPU and a sender share.
 *
 * A target goes through the sources that its parent left. It expands those that the criterion
 * allows. Of the rest it opens those that are larger than itself, and leaves the others to its
 * children. A leaf has none, so it opens all, and sums the leaves pair by pair. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/fmm/tolerance_math.h"

/* A leaf more than this many times as wide as a source may expand it at each of its points. So one
 * that straddles a void costs no more than its points' own walks. */
#define DWARFING 2.0F

/* What an expansion costs, in pairs. */
enum { EXPANSION_COST = 12 };

/* Easier with a larger `squared` or `softening`, and with a smaller target. Nodes that overlap
 * never pass, so none meets itself. */
FORMULA bool criterion_allows(const Criterion *criterion, float tolerance, const Branch *source,
                              float radius, float squared, float softening)
{
    float reach = radius + source->radius;
    float softened = squared + softening + source->softening;
    float angle = reach * reach / softened;
    float crowd = radius > source->radius ? radius / source->radius : 1;
    return reach * reach < criterion->widest * squared &&
           (angle <= criterion->narrowest ||
            source->mass * (crowd * angle) * (crowd * angle) <= tolerance * softened * (1 - angle));
}

FORMULA const Multipole *forest_node(const Forest *forest, int32_t index)
{
    int32_t own = trees_end(&forest->trees);
    return index < own ? forest->nodes + index : forest->guest_nodes + (index - own);
}

FORMULA const PointMass *forest_sources(const Forest *forest, int32_t index)
{
    return index < forest->trees.count ? forest->sources + index
                                       : forest->guest_sources + (index - forest->trees.count);
}

typedef struct {
    Branch branch;
    int32_t index;
    int32_t parent; /* -1 for a root */
    int32_t tile;
    float tolerance;
} Target;

/* An unused slot gives a branch with a count of 0. */
FORMULA Target target_in_slot(const ForestWalk *job, int64_t slot)
{
    const Forest *forest = &job->forest;
    int32_t index = forest->trees.level_start[job->level] + (int32_t)slot;
    Branch branch = forest->nodes[index].branch;
    Target target = {branch, index, -1, branch.cell / forest->kinds,
                     forest->tolerances[forest_root(forest, branch.cell)]};
    if (job->level < forest->trees.levels) {
        int32_t own = branch.cell - forest->first_cell;
        target.parent = trees_first_node(&forest->trees, job->level + 1, own) +
                        (index - trees_first_node(&forest->trees, job->level, own)) / CHILDREN;
    }
    return target;
}

FORMULA Legacy *legacy_of(const ForestWalk *job, int32_t node)
{
    return job->legacies + (node - job->forest.trees.level_start[2]);
}

/* A root's sources: one for each kind, and -1 after those. */
FORMULA int32_t first_source(const ForestWalk *job, const Target *target, int kind)
{
    const Forest *forest = &job->forest;
    if (kind >= forest->kinds) {
        return -1;
    }
    return job->pass == PASS_OWN_TILE ? kind * forest->tiles + target->tile : forest->tops + kind;
}

typedef enum { FATE_NONE, FATE_FAR, FATE_AT_POINTS, FATE_NEAR, FATE_OPENED, FATE_LEFT } Fate;

FORMULA bool allows_at_points(const ForestWalk *job, const Target *leaf, const Branch *source)
{
    const PointMass *points = job->forest.sources + leaf->branch.below;
    float nearest = INFINITY;
    for (int i = 0; i < leaf->branch.count; i++) {
        float apart[3];
        nearest = fminf(nearest, offset_between(source->centre, points[i].at, apart));
    }
    return criterion_allows(&job->criterion, leaf->tolerance, source, 0, nearest,
                            leaf->branch.softening);
}

/* A leaf sums its own pairs apart from the walk. */
FORMULA Fate source_fate(const ForestWalk *job, const Target *target, bool is_leaf, int32_t index,
                         const Branch *source)
{
    const Forest *forest = &job->forest;
    bool is_done = job->pass == PASS_OTHER_TILES && index < forest_roots(forest) &&
                   index % forest->tiles == target->tile;
    if (source->mass == 0 || is_done) {
        return FATE_NONE;
    }
    float apart[3];
    float radius = target->branch.radius;
    if (criterion_allows(&job->criterion, target->tolerance, source, radius,
                         offset_between(source->centre, target->branch.centre, apart),
                         target->branch.softening)) {
        return FATE_FAR;
    }
    if (!is_leaf && (source->is_leaf || source->radius <= radius)) {
        return FATE_LEFT;
    }
    if (is_leaf && radius > DWARFING * source->radius && allows_at_points(job, target, source)) {
        return FATE_AT_POINTS;
    }
    if (source->below < 0) {
        add_atomically(&job->counts[WALK_UNSENT], 1);
        return FATE_NONE;
    }
    if (!source->is_leaf) {
        return FATE_OPENED;
    }
    return source->below == target->branch.below ? FATE_NONE : FATE_NEAR;
}

/* Whether any target in a root's hull could open the source. One that does is at most DWARFING
 * times as wide, or else has judged it from one of its points. */
FORMULA bool root_may_open(const Forest *forest, const Criterion *criterion, int32_t root,
                           const Branch *source)
{
    const float rounding = 1.02F;
    const Hull *hull = &forest->hulls[root];
    float squared = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        double x = source->centre[axis];
        float gap = (float)fmax(fmax(hull->low[axis] - x, x - hull->high[axis]), 0.0);
        squared += gap * gap;
    }
    const Branch *target = &forest->nodes[root].branch;
    return target->count > 0 &&
           !criterion_allows(criterion, forest->tolerances[root], source, DWARFING * source->radius,
                             squared / rounding, target->softening / rounding);
}

/* -1 if there is none left. */
FORMULA int32_t chunk_take(const ForestWalk *job)
{
    int64_t chunk = add_atomically(&job->counts[WALK_CHUNKS + job->pass], 1);
    if (chunk >= job->chunk_capacity) {
        add_atomically(&job->counts[WALK_SHORT_OF_CHUNKS], 1);
        return -1;
    }
    return (int32_t)chunk;
}

/* A leaf first sums its pairs in single precision. If a pair turns out to be too close for that, or
 * a size is extreme, it starts again with care, in double: a leaf may be a billion times as wide as
 * its closest pair. */
FORMULA bool leaf_is_extreme(const Branch *leaf)
{
    return leaf->radius > 1e8F;
}

FORMULA bool leaf_needs_care(const Branch *leaf, float closest_squared)
{
    float least = fmaxf(leaf->radius / 128, 1e-8F);
    return leaf_is_extreme(leaf) || closest_squared < least * least;
}

/* Adds a run of sources, but for the target itself. `field` is as for leaf_deliver. */
FORMULA void pairs_add_carefully(const PointMass *target, const PointMass *sources, int count,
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

/* A few that are far too faint spoil the 99th percentile, and many that are a little the median. An
 * exact zero has no error to speak of. */
FORMULA int force_doubt(const Criterion *criterion, float tolerance, const Force *force)
{
    const float *a = force->acceleration;
    float fitting = criterion->first_share * sqrtf(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]);
    return fitting == 0              ? 0
           : 6 * fitting < tolerance ? (int)MOST_DOUBT
                                     : 1.5F * fitting < tolerance;
}

/* `field` is the potential's size, then the acceleration. */
FORMULA void leaf_deliver(const ForestWalk *job, const Target *leaf, int number,
                          const float field[4], int64_t cost)
{
    int32_t point = leaf->branch.below + number;
    const int64_t most = 1 << 28;
    Force force = {{0, 0, 0}, 0};
    int32_t cost_before = 0;
    if (job->pass == PASS_OTHER_TILES) {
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
    int doubt = force_doubt(&job->criterion, leaf->tolerance, &force);
    if (doubt > 0 && job->pass == PASS_OTHER_TILES) {
        add_atomically(&job->counts[WALK_DOUBT], doubt);
    }
    job->forces[point] = force;
    job->costs[point] = cost_before + (int32_t)(cost < most ? cost : most);
}
