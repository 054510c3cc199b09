/* The state of FMM_SOLVER, for this folder. */
#pragma once

#include "nbody/domain/domain_cells.h"
#include "nbody/gravity/fmm/dominant.h"
#include "nbody/gravity/fmm/few.h"
#include "nbody/gravity/fmm/let.h"
#include "nbody/gravity/gravity.h"

typedef struct {
    SortedParticles *sorted;
    DomainBuilder domain;
    LocalTree local;
    LetExchange let;
    Dominant dominant;
    FewActive few;
    int64_t repeats;
} Fmm;

/* For a store that holds one in `stride` of so many bodies. Call fmm_close afterwards, also if this
 * fails, once the streams are idle. */
Status fmm_open(ParticleStore *store, Gravity gravity, int64_t bodies, int64_t stride, Fmm *fmm);
void fmm_close(Fmm *fmm);

/* Collective. If all positions are finite, it decomposes the domain, sorts and builds the trees. */
Status fmm_build(Fmm *fmm, const ParticleStore *store, Gravity gravity, bool *is_finite);
