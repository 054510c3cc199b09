/* The roots of kernels/fmm/fmm.h, and their tolerances. */
#pragma once

#include "kernels/fmm/expansion.h"

FORMULA int32_t fmm_root(const FmmTree *fmm, int32_t cell)
{
    return cell % fmm->kinds * fmm->domain_cells + cell / fmm->kinds;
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

/* A low estimate of a tree's accelerations: from the monopoles of every `stride`-th root, softened
 * by both radii. */
FORMULA RootPulls tolerance_pulls(const FmmTree *fmm, int64_t root, int32_t first, int32_t stride)
{
    NodeHeader target = fmm->nodes[root].header;
    RootPulls pulls = {{0, 0, 0}, 0};
    for (int32_t other = first; target.count > 0 && other < fmm_roots(fmm); other += stride) {
        NodeHeader source = fmm->nodes[other].header;
        float toward[3];
        float reach = target.radius + source.radius;
        float squared = offset_between(target.centre, source.centre, toward) + reach * reach +
                        (target.softening + source.softening);
        float inverse = source.mass > 0 && squared > 0 ? 1 / sqrtf(squared) : 0;
        float pull = source.mass * inverse * inverse;
        pulls.gross +=
            pull * fmaxf(1 - (target.softening + source.softening) * inverse * inverse, 0);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            pulls.net[axis] += pull * (toward[axis] * inverse);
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
