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

/* Sets a tree's tolerance from a low estimate of its accelerations: that from the monopoles of
 * all roots, softened by both radii. Where those nearly cancel, a twentieth of the sum of their
 * magnitudes takes its place. */
FORMULA void fmm_tolerances_at(const FmmTolerances *job, int64_t root)
{
    const float uncancelled = 0.05F;
    const FmmTree *fmm = &job->fmm;
    NodeHeader target = fmm->nodes[root].header;
    double net[3] = {0, 0, 0};
    double gross = 0;
    for (int32_t other = 0; target.count > 0 && other < fmm_roots(fmm); other++) {
        NodeHeader source = fmm->nodes[other].header;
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
    fmm->tolerances[root] = job->criterion.share * (float)fmax(size, uncancelled * gross);
}
