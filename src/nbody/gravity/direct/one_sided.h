/* One-sided summation: the ranks all-gather some of the bodies as sources, and each sums their
 * force on all bodies of its own slab, in double. That costs sources times bodies. */
#pragma once

#include "kernels/direct/one_sided.h"
#include "nbody/gravity/gravity.h"

typedef struct {
    int64_t *before;  /* the sources before each rank's, and all of them */
    int64_t *offsets; /* the same within one piece */
    double least_mass;
    Buffer chosen; /* on the device: where in the slab the own sources are */
    Source *piece;
    int64_t *fault;
    int64_t *fault_on_host;
} OneSided;

/* The sources are the bodies of at least this mass. Its arrays belong to the store's
 * memory: 4 bytes for each own body and 8 for each own source, and a buffer of bounded size. */
Status one_sided_create(ParticleStore *store, double least_mass, OneSided *one_sided);

/* Collective. Finds the sources among the active bodies. */
Status one_sided_plan(ParticleStore *store, OneSided *one_sided);

/* Collective. Sets the store's forces, or adds to them, and waits until that is done. */
Status one_sided_evaluate(OneSided *one_sided, ParticleStore *store, Gravity gravity,
                          bool with_potential, bool adds, ForceOutcome *outcome);
