/* The roots of kernels/fmm/fmm.h, and their tolerances. */
#pragma once

#include "kernels/fmm/expansion.h"

FORMULA int32_t fmm_root(const FmmTree *fmm, int32_t cell)
{
    return cell % fmm->kinds * fmm->domain_cells + cell / fmm->kinds;
}

FORMULA bool fmm_owns(const FmmTree *fmm, int32_t cell)
{
    return cell >= fmm->first_cell && cell - fmm->first_cell < fmm->trees.cells;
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

/* The sum of some pulls, and that of their magnitudes. */
typedef struct {
    double net[3];
    double gross;
} RootPulls;

/* Adds a source's monopole, unless it is a node of a top tree that is too near for that. The pull
 * of a root is softened by both radii, and that of such a node by the target's. */
FORMULA bool pulls_add(RootPulls *pulls, const NodeHeader *target, const NodeHeader *source)
{
    float toward[3];
    float apart = offset_between(target->centre, source->centre, toward);
    float reach = target->radius + source->radius;
    if (source->cell < 0 && source->mass > 0 && apart < 2 * reach * reach) {
        return false;
    }
    reach = source->cell < 0 ? target->radius : reach;
    float softening = target->softening + source->softening;
    float squared = apart + reach * reach + softening;
    float inverse = source->mass > 0 && squared > 0 ? 1 / sqrtf(squared) : 0;
    float pull = source->mass * inverse * inverse;
    pulls->gross += pull * fmaxf(1 - softening * inverse * inverse, 0);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        pulls->net[axis] += pull * (toward[axis] * inverse);
    }
    return true;
}

/* A low estimate of a tree's accelerations, from every `stride`-th node of the starting level. */
FORMULA RootPulls tolerance_pulls(const FmmTolerances *job, int64_t root, int32_t first,
                                  int32_t stride)
{
    const Multipole *nodes = job->fmm.nodes;
    NodeHeader target = nodes[root].header;
    RootPulls pulls = {{0, 0, 0}, 0};
    int32_t stack[CHILDREN * TOP_TREE_LEVELS];
    int depth = 0;
    for (int32_t next = first; target.count > 0 && (depth > 0 || next < job->start.count);) {
        int64_t index = job->start.first + next;
        if (depth > 0) {
            index = stack[--depth];
        } else {
            next += stride;
        }
        NodeHeader source = nodes[index].header;
        for (int c = pulls_add(&pulls, &target, &source) ? 0 : source.count; c > 0; c--) {
            stack[depth++] = source.below + c - 1;
        }
    }
    return pulls;
}

/* Where the pulls of all roots nearly cancel, a twentieth of their magnitudes takes their place. */
FORMULA void tolerance_set(const FmmTolerances *job, int64_t root, RootPulls pulls)
{
    const float uncancelled = 0.05F;
    const double *net = pulls.net;
    double size = sqrt(net[0] * net[0] + net[1] * net[1] + net[2] * net[2]);
    job->fmm.tolerances[root] = job->criterion.share * (float)fmax(size, uncancelled * pulls.gross);
}
