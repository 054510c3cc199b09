/* Initial conditions for a cosmological box: a lattice, displaced by second-order Lagrangian
 * perturbation theory (Scoccimarro 1998). A body's index counts the lattice with z fastest. */
#pragma once

#include "nbody/cosmology/spectrum.h"
#include "nbody/system.h"

typedef struct {
    int side; /* of the lattice */
    int64_t seed;
    double box_mpc;
    double least_wave; /* the spectrum must cover these k */
    double most_wave;
    Spectrum spectrum;
} Lcdm;

/* The bodies along a side; refuses a count that is no cube. */
Status lcdm_side(int64_t bodies, int *side);

/* Leaves `spectrum` for the caller to fill. Call lcdm_close afterwards, also if this fails. */
Status lcdm_plan(int64_t bodies, double box_mpc, int64_t seed, Lcdm *lcdm);
void lcdm_close(Lcdm *lcdm);

/* Collective. Fills in system->particles.host, at the epoch's scale factor. */
Status lcdm_make(const Lcdm *lcdm, System *system);

/* What that takes of the host, as a stage, if it has these runs of the bodies. */
void lcdm_count_memory(Memory *counter, const Lcdm *lcdm, Slabs homes);
