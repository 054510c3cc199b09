/* The FMM's share of the dominant bodies of masses.h; see kernels/fmm/dominant.h. Without any,
 * these calls do nothing. */
#pragma once

#include "kernels/fmm/dominant.h"
#include "nbody/particles/store.h"

typedef struct {
    SortedParticles *sorted;
    int count;
    double least_mass;
    int64_t *indices; /* these two are on the device */
    PairSource *bodies;
    Counters not_finite;
} Dominant;

/* Its arrays are of a bounded size, and belong to the particles' memory. */
Status dominant_create(SortedParticles *sorted, const MassSurvey *masses, Dominant *dominant);

/* Collective. Between the sort and the building of the trees. */
Status dominant_extract(Dominant *dominant);

/* Collective. After the walks. It waits, and clears `*is_finite` if a force is not. */
Status dominant_add_forces(Dominant *dominant, bool *is_finite);
